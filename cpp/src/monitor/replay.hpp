// Recorded tracks through the engine, on several threads.
//
// Tracks do not affect each other, so each thread takes a block of them and plays their points side
// by side, as if they were all in view at once.
#pragma once

#include <functional>

#include "monitor/engine.hpp"

namespace offpath {

struct Recording {
  std::span<const int64_t> offsets;  // track i has the rows from offsets[i] up to offsets[i + 1]
  const double* t;
  const double* xy;
  std::function<std::string(size_t)> id;  // asked for only to word an error
};

struct ReplayOptions {
  double false_alarm_rate = 0;  // 0 for the model's
  size_t jobs = 1;
  bool peaks = false;        // keep each piece's peak evidence
  bool trace = false;        // keep every tick
  bool explain = false;      // keep only the pieces that alerted, with how they came to
  bool every_point = false;  // see Engine
};

// One stretch of a track between timeouts.
struct Piece {
  size_t track = 0;
  Summary summary;
  std::vector<float> peaks;     // by channel
  std::vector<Tick> ticks;      // the last is the track's last point
  std::vector<double> times;    // by tick: of the point that brought it
  std::vector<float> evidence;  // by tick and channel
  std::vector<float> weighed;   // by tick: what Judge::explain gives
  std::vector<Summary> alerts;
};

// The pieces of all tracks, in order of track and then of time. A failing plugin stops it.
std::vector<Piece> replay(const Model& model, const Recording& recording,
                          const ReplayOptions& options);

}  // namespace offpath
