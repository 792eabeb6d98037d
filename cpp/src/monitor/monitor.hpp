// One camera's live tracks: ids, timeouts and limits around the engine.
//
// Events come in the order of the rows that caused them, however the rows are cut into calls.
// A monitor belongs to one thread at a time.
#pragma once

#include "monitor/engine.hpp"
#include "monitor/event.hpp"

namespace offpath {

struct Row {
  std::string_view id;
  double t;
  Position position;
};

struct MonitorOptions {
  double false_alarm_rate = 0;  // 0 for the model's
  double timeout = 0;           // 0 for the model's
  size_t most_tracks = 10'000;  // rows of further tracks are refused
  bool survive_faults = true;   // a failing plugin gives a fault event, or else throws
};

struct Counters {
  uint64_t points = 0, tracks = 0, live = 0, alerts = 0, faults = 0;
  uint64_t late = 0;     // rows no later than their track's last
  uint64_t refused = 0;  // rows of new tracks while the monitor was full

  void operator+=(const Counters& other) {
    points += other.points, tracks += other.tracks, live += other.live, alerts += other.alerts;
    faults += other.faults, late += other.late, refused += other.refused;
  }
};

class Monitor final : private Listener {
 public:
  explicit Monitor(std::shared_ptr<const Model> model, const MonitorOptions& options = {});

  // Throws InputError, having changed nothing, if a number is not finite or an id is empty or
  // longer than kLongestId.
  void update(std::span<const Row> rows);
  void end(std::span<const std::string_view> ids);  // unknown ids are ignored
  void expire(double now);                          // ends the tracks that have timed out by then
  void flush();                                     // ends all tracks

  // Events gather until they are cleared. They point into the model.
  std::span<const Event> events() const { return events_; }
  void clear_events() { events_.clear(); }

  // The live tracks, the longest silent first. Valid until the next call.
  struct Status : Engine::Status {
    std::span<const std::string_view> ids;
  };
  Status status();

  double false_alarm_rate() const { return engine_.judge().false_alarm_rate; }
  void set_false_alarm_rate(double rate);
  double timeout() const { return engine_.timeout(); }
  void set_timeout(double timeout);
  void set_most_tracks(size_t count);  // tracks already live stay
  Counters counters() const;
  const Model& model() const { return *model_; }

 private:
  struct Live {
    size_t hash;
    Track* track;
    double seen;                  // the time of its latest row
    uint64_t run;                 // the last run of rows that it was in
    Live *older, *newer, *chain;  // by arrival, and within a hash bucket
    TrackId id;                   // last, so that a short one shares a cache line with the rest
  };

  void on_alert(Track& track, const Summary& summary) override;
  void on_end(Track& track, const Summary& summary) override;
  void on_fault(Track& track, const std::string& message) override;
  Event& emit(EventType type, Track& track, const Summary& summary);

  Live* find(std::string_view id) const;
  Live* open(std::string_view id);
  void unlink(Live& live);
  void append(Live& live);
  void retire(Live& live);
  bool overdue(double now);
  void push_run();
  void finish_retired();
  void order_events(size_t first);

  std::shared_ptr<const Model> model_;
  MonitorOptions options_;
  Engine engine_;
  Counters counters_;

  std::vector<std::unique_ptr<Live>> all_;
  std::vector<Live*> buckets_;
  Live *oldest_ = nullptr, *newest_ = nullptr, *spare_ = nullptr;
  Live* expected_ = nullptr;  // trackers list their tracks in much the same order in every frame
  double stranded_since_ = kNever;

  uint64_t run_number_ = 1;
  std::vector<Observation> run_;  // rows of different tracks, not yet pushed
  std::vector<Observation> pushed_;
  std::vector<Track*> tracks_;
  std::vector<std::string_view> ids_;
  std::vector<Event> events_;
};

}  // namespace offpath
