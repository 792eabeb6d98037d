// Recorded tracks through the engine, on several threads.
//
// Once the context stage has run, tracks do not affect each other. So each thread takes a block of
// them and plays their points side by side, as if they were all in view at once.
#pragma once

#include <functional>

#include "monitor/engine.hpp"

namespace offpath {

// Track i has the rows from offsets[i] up to offsets[i + 1], in time order. A column that the input
// lacks is null.
struct TrackTable {
  std::span<const int64_t> offsets;
  const double *t, *xy, *boxes, *confidence, *clock;
  const int32_t* classes;  // indices into `class_names`
  std::vector<std::string> class_names;
  const Surroundings* surroundings;
  std::function<std::string(size_t)> id;  // asked for only to word an error

  size_t tracks() const { return offsets.size() - 1; }
};

struct OfflineOptions {
  double false_alarm_rate = 0;  // 0 for the model's
  size_t jobs = 1;
  ClassFilter classes = {};
  bool peaks = false;        // keep each piece's peak evidence
  bool trace = false;        // keep every tick
  bool explain = false;      // keep only the pieces that alerted, with how they came to
  bool every_point = false;  // see Engine
};

// One stretch of a track between timeouts.
struct Piece {
  size_t track = 0;
  Summary summary;
  std::vector<float> peaks;       // by channel
  std::vector<Tick> ticks;        // the last is the track's last point
  std::vector<Context> contexts;  // by tick, if the table was swept
  std::vector<double> times;      // by tick: of the point that brought it
  std::vector<float> evidence;    // by tick and channel
  std::vector<float> weighed;     // by tick: what Judge::explain gives
  std::vector<Summary> alerts;
};

struct OfflineRun {
  std::unique_ptr<ClassBook> classes;  // which the summaries point into
  std::vector<Piece> pieces;           // in order of track, and then of time
  uint64_t late = 0, artefacts = 0;    // see Engine
};

// A failing plugin stops it.
OfflineRun run_offline(const Model& model, const TrackTable& table, const OfflineOptions& options);

// The context stage over a whole table, which gives each row's surroundings.
void sweep(const Model& model, const TrackTable& table, const ClassFilter& filter,
           Surroundings* out);

// Each track's class when all its rows have voted, as an index into `class_names`.
void vote(const TrackTable& table, int32_t* out);

}  // namespace offpath
