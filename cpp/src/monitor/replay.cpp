#include "monitor/replay.hpp"

#include <utility>

#include "error.hpp"
#include "parallel.hpp"

namespace offpath {
namespace {

// Few enough tracks for their states to stay in cache, unless each call costs a trip to Python.
constexpr size_t kBlock = 32, kPythonBlock = 1024;

class Player final : Listener {
 public:
  Player(const Model& model, const Recording& recording, const ReplayOptions& options)
      : model_(model), recording_(recording), options_(options), engine_(model, *this) {
    if (options.false_alarm_rate != 0)
      engine_.judge().false_alarm_rate = checked_rate(options.false_alarm_rate);
    engine_.every_point = options.every_point;
  }

  std::vector<Piece> play(size_t first, size_t last) {
    open_.assign(last - first, Piece());
    playing_.clear();
    for (size_t index = first; index < last; ++index) {
      if (recording_.offsets[index] == recording_.offsets[index + 1]) continue;
      Track* track = playing_.emplace_back(engine_.pool().take());
      open_[index - first].track = index;
      track->owner = &open_[index - first];
      track->row = recording_.offsets[index];
    }
    while (!playing_.empty()) step();
    std::ranges::stable_sort(ended_, {}, &Piece::track);
    return std::move(ended_);
  }

 private:
  static Piece& piece(Track& track) { return *static_cast<Piece*>(track.owner); }

  void step() {
    frame_.clear(), finished_.clear();
    size_t remaining = 0;
    for (Track* track : playing_) {
      const size_t row = track->row++;
      frame_.push_back(
          {track, recording_.t[row], {recording_.xy[2 * row], recording_.xy[2 * row + 1]}});
      if (int64_t(track->row) == recording_.offsets[piece(*track).track + 1]) {
        finished_.push_back(track);
      } else {
        playing_[remaining++] = track;
      }
    }
    playing_.resize(remaining);
    engine_.push(frame_);
    engine_.finish(finished_);
    for (Track* track : finished_) engine_.pool().give_back(track);
  }

  void on_tick(Track& track, Phase phase, const Tick& tick, const Evidence* evidence) override {
    Piece& p = piece(track);
    if (options_.explain) {
      p.times.push_back(track.end_t);
      engine_.judge().explain(track, evidence, p.weighed);
    }
    if (!options_.trace) return;
    if (phase == Phase::kStart) p.ticks.clear(), p.times.clear(), p.evidence.clear();
    p.ticks.push_back(tick);
    p.times.push_back(track.end_t);
    for (const Evidence& e : std::span(evidence, model_.channels)) p.evidence.push_back(e.value);
  }

  void on_alert(Track& track, const Summary& alert) override {
    if (options_.explain) piece(track).alerts.push_back(alert);
  }

  void on_end(Track& track, const Summary& summary) override {
    if (options_.explain && piece(track).alerts.empty()) {
      piece(track).times.clear(), piece(track).weighed.clear();
      return;
    }
    Piece& done = ended_.emplace_back(std::move(piece(track)));
    done.summary = summary;
    if (!options_.peaks) return;
    for (const Watch& watch : engine_.pool().watches(track))
      done.peaks.push_back(watch.worst.evidence);
  }

  void on_fault(Track& track, const std::string& message) override {
    throw PluginError(blame(recording_.id(piece(track).track), message));
  }

  const Model& model_;
  const Recording& recording_;
  const ReplayOptions& options_;
  Engine engine_;
  std::vector<Piece> open_, ended_;
  std::vector<Track*> playing_, finished_;
  std::vector<Observation> frame_;
};

}  // namespace

std::vector<Piece> replay(const Model& model, const Recording& recording,
                          const ReplayOptions& options) {
  const size_t tracks = recording.offsets.size() - 1;
  // A Python plugin need not be safe to call from several threads.
  const size_t jobs = model.runs_python ? 1 : std::clamp<size_t>(options.jobs, 1, 1024);
  const size_t block =
      model.runs_python ? kPythonBlock : std::clamp<size_t>(tracks / (4 * jobs), 1, kBlock);
  std::vector<std::vector<Piece>> blocks((tracks + block - 1) / block);
  std::vector<std::unique_ptr<Player>> players(jobs);
  parallel_for(blocks.size(), jobs, [&](size_t task, size_t worker) {
    if (!players[worker]) players[worker] = std::make_unique<Player>(model, recording, options);
    blocks[task] = players[worker]->play(task * block, std::min(tracks, (task + 1) * block));
  });
  std::vector<Piece> pieces;
  pieces.reserve(tracks);
  for (auto& done : blocks) {
    std::ranges::move(done, std::back_inserter(pieces));
    done = std::vector<Piece>();
  }
  return pieces;
}

}  // namespace offpath
