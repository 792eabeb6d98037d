// CSV in, JSON Lines out: all of `offpath-run`, and of `offpath watch` on rows, but the pipes.
//
// Each camera that the rows name gets a monitor of its own, so their ids and clocks stay apart.
#pragma once

#include "monitor/monitor.hpp"
#include "stream/clock.hpp"
#include "stream/json_lines.hpp"
#include "stream/row_parser.hpp"

namespace offpath {

inline constexpr size_t kMostCameras = 1000;

struct WatchOptions {
  MonitorOptions monitor;
  std::string camera;  // the only one to watch, and the name for rows that name none
  double fps = 0;      // 0 for the model's
  std::optional<Anchor> anchor;
  std::map<std::string, std::string> columns;  // by role, over the model's own mapping
  std::vector<std::string> object_classes;     // the only ones to watch; empty for the model's
};

class CsvWatch final : private RowListener {
 public:
  CsvWatch(std::shared_ptr<const Model> model, const WatchOptions& options);

  void feed(std::string_view bytes);  // throws InputError if there is no usable header
  // The input has been awaited for this many more seconds, in which a silent camera's tracks may
  // time out. Time spent on anything else must not be counted: rows may have been waiting.
  void wait(double seconds);
  void flush();   // ends all tracks, and leaves a half-read line alone
  void finish();  // the input has ended; throws InputError if none of it could be read

  // Both gather until the caller clears them.
  std::string events;  // JSON Lines
  std::string notes;   // lines for a log; past the first hundred, only a sample

  Counters counters() const;
  uint64_t malformed() const { return parser_.malformed; }
  // Rows of other cameras or classes of object, and untracked detections.
  uint64_t skipped() const { return skipped_ + parser_.untracked; }

 private:
  struct Camera {
    std::string name;
    Monitor monitor;
    StreamClock clock;
  };

  void on_row(const StreamRow& row) override;
  void on_malformed(uint64_t line, const std::string& problem) override;
  bool wanted(const StreamRow& row) const;
  Camera* camera_named(std::string_view name, uint64_t line);
  void push_rows();
  void write_events(Camera& camera);
  void note(uint64_t line, std::string_view text);

  std::shared_ptr<const Model> model_;
  MonitorOptions options_;
  StreamSettings settings_;
  CoordinateFrame frame_;
  StreamClock new_clock_;
  double waited_ = 0;  // seconds
  RowParser parser_;
  JsonLines writer_;
  std::map<std::string_view, std::unique_ptr<Camera>> cameras_;
  uint64_t skipped_ = 0, refused_ = 0;

  Camera* current_ = nullptr;  // whose rows are waiting
  std::vector<Row> rows_;
  std::string ids_;  // their ids; it never outgrows its first capacity
};

}  // namespace offpath
