#include "stream/csv_watch.hpp"

#include <bit>

#include "error.hpp"
#include "stream/text.hpp"

namespace offpath {
namespace {

constexpr size_t kIdBytes = 4096;  // of the rows that go to a monitor at once
constexpr size_t kRowsAtOnce = 512;

// Whether the nth problem of a kind is logged. A broken source must not fill the disk.
bool worth_a_note(uint64_t nth) { return nth <= 100 || std::has_single_bit(nth); }

StreamSettings settings_for(const Model& model, const WatchOptions& options) {
  StreamSettings settings(model.file->root());
  for (const auto& [role, name] : options.columns) settings.columns[role] = name;
  if (!options.camera.empty()) settings.camera = options.camera;
  if (!options.object_classes.empty()) settings.object_classes = options.object_classes;
  settings.frames_first = options.fps != 0;
  return settings;
}

}  // namespace

CsvWatch::CsvWatch(std::shared_ptr<const Model> model, const WatchOptions& options)
    : model_(std::move(model)),
      options_(options.monitor),
      settings_(settings_for(*model_, options)),
      frame_(model_->frame),
      new_clock_(frame_.time_unit, model_->file->root().number("frame/step", 0)),
      parser_(settings_, *this),
      writer_(*model_) {
  if (options.fps != 0 && !(options.fps > 1e-30 && options.fps < 1e30))
    throw InputError("fps is a number of frames a second, above 0.");
  if (options.fps != 0 && frame_.time_unit != "frames") frame_.fps = options.fps;
  frame_.anchor = options.anchor.value_or(frame_.anchor);
  Monitor(model_, options_);  // bad options are refused now, and not at the first row
  ids_.reserve(kIdBytes);
}

void CsvWatch::feed(std::string_view bytes) {
  parser_.feed(bytes);
  push_rows();
}

void CsvWatch::wait(double seconds) {
  waited_ += seconds;
  for (auto& [name, camera] : cameras_) {
    const auto t = camera->clock.in_silence(waited_);
    if (!t) continue;
    camera->monitor.expire(*t);
    write_events(*camera);
  }
}

void CsvWatch::flush() {
  push_rows();
  for (auto& [name, camera] : cameras_) {
    camera->monitor.flush();
    write_events(*camera);
  }
}

void CsvWatch::finish() {
  parser_.finish();
  flush();
  if (parser_.rows == 0 && malformed() > 0) throw InputError("not one row could be read.");
  if (parser_.rows > 0 && cameras_.empty())
    notes += "no row was of the camera and the classes of object that are watched.\n";
  if (malformed() > 0) notes += "malformed rows left out: " + std::to_string(malformed()) + "\n";
}

Counters CsvWatch::counters() const {
  Counters total;
  total.refused = refused_;
  for (const auto& [name, camera] : cameras_) total += camera->monitor.counters();
  return total;
}

bool CsvWatch::wanted(const StreamRow& row) const {
  if (!settings_.camera.empty() && !row.camera.empty() && row.camera != settings_.camera)
    return false;
  return settings_.object_classes.empty() || row.object_class.empty() ||
         std::ranges::any_of(settings_.object_classes, [&](const std::string& name) {
           return std::ranges::equal(name, row.object_class, {}, lower, lower);
         });
}

void CsvWatch::on_row(const StreamRow& row) {
  if (!wanted(row)) return void(++skipped_);
  const std::string_view name = row.camera.empty() ? settings_.camera : row.camera;
  const bool same = current_ && current_->name == name;
  if (!same || rows_.size() == kRowsAtOnce || ids_.size() + row.id.size() > kIdBytes) push_rows();
  if (!same && !(current_ = camera_named(name, row.line))) return;
  const double* p = row.place;
  ids_ += row.id;
  rows_.push_back(
      {std::string_view(ids_).substr(ids_.size() - row.id.size()),
       row.frame_number ? frame_.time_of_frame(row.time) : row.time,
       row.box ? anchor_point(p[0], p[1], p[2], p[3], frame_.anchor) : Position{p[0], p[1]}});
}

CsvWatch::Camera* CsvWatch::camera_named(std::string_view name, uint64_t line) {
  if (const auto known = cameras_.find(name); known != cameras_.end()) return known->second.get();
  if (cameras_.size() == kMostCameras) {
    if (worth_a_note(++refused_))
      note(line, "the camera " + in_quotes(name) + " is refused, past the limit of 1,000 cameras.");
    return nullptr;
  }
  if (cameras_.size() == 1) {
    note(line, "rows come from several cameras (" + in_quotes(cameras_.begin()->first) + ", " +
                   in_quotes(name) +
                   "). Each is watched apart, but all with this one scene's model. Choose one with "
                   "--camera NAME.");
  }
  std::unique_ptr<Camera> camera(
      new Camera{std::string(name), Monitor(model_, options_), new_clock_});
  const std::string_view key = camera->name;
  return cameras_.emplace(key, std::move(camera)).first->second.get();
}

void CsvWatch::push_rows() {
  if (rows_.empty()) return;
  Monitor& monitor = current_->monitor;
  const uint64_t refused = monitor.counters().refused;
  monitor.update(rows_);
  current_->clock.hear(rows_.back().t, waited_);
  rows_.clear(), ids_.clear();
  write_events(*current_);
  if (const uint64_t now = monitor.counters().refused;
      std::bit_width(now) > std::bit_width(refused)) {
    notes += "rows refused so far, past the limit of " + std::to_string(options_.most_tracks) +
             " live tracks: " + std::to_string(now) + ". --max-tracks raises it.\n";
  }
}

void CsvWatch::write_events(Camera& camera) {
  for (const Event& event : camera.monitor.events()) writer_.append(event, camera.name, events);
  camera.monitor.clear_events();
}

void CsvWatch::on_malformed(uint64_t line, const std::string& problem) {
  if (!worth_a_note(malformed())) return;
  const std::string count = " (malformed rows so far: " + std::to_string(malformed()) + ")";
  note(line, malformed() < 100 ? problem : problem + count);
}

void CsvWatch::note(uint64_t line, std::string_view text) {
  notes.append("line ").append(std::to_string(line)).append(": ").append(text).append("\n");
}

}  // namespace offpath
