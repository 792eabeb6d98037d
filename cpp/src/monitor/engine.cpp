#include "monitor/engine.hpp"

#include <cmath>
#include <cstring>

#include "error.hpp"
#include "rows/timestamps.hpp"

namespace offpath {
namespace {

constexpr double kLongestGap = 1e9;  // ticks, whatever the timeout: ages must stay finite as floats

bool finite(const Evidence& evidence) { return std::isfinite(evidence.value); }
bool finite(const Cleaned& point) { return std::abs(point.x) + std::abs(point.y) < 1e6f; }
bool finite(float probability) { return std::isfinite(probability); }

bool is_reported(const Track& track) { return !track.closed && (!track.muted || track.alerts > 0); }

}  // namespace

Context context_of(const Row& row, int32_t learned_class, Surroundings around) {
  const auto narrow = [](double value) { return float(std::clamp(value, -1e30, 1e30)); };
  const Box& box = row.box;
  return {std::isnan(row.clock) ? clock_time(row.t) : row.clock,
          narrow(box.left),
          narrow(box.top),
          narrow(box.right),
          narrow(box.bottom),
          narrow(row.confidence),
          learned_class,
          around.in_view,
          around.object,
          {around.stays[0], around.stays[1], around.stays[2]}};
}

Engine::Engine(const Model& model, const ClassBook& classes, Listener& listener)
    : model_(model), classes_(classes), listener_(listener), pool_(model), judge_(model, pool_) {
  set_timeout(model.frame.timeout);
}

void Engine::set_timeout(double timeout) {
  timeout_ = std::min(timeout, kLongestGap * model_.frame.tick);
}

void Engine::fail(Track& track, const Seat& seat, const std::string& how) {
  track.failed |= seat.bit;
  if (!track.muted) listener_.on_fault(track, "\"" + seat.name + "\" " + how);
}

// Runs a component on the staged tracks, apart from those that it has failed on. Track i's `width`
// results are at out[i * stride], and stay as they are if it fails. A call that throws PluginError
// has changed no state, so it is repeated a track at a time to find which is to blame.
template <class Out, class Call>
void Engine::call(const Seat& seat, size_t width, Out* out, size_t stride, Call&& invoke) {
  healthy_.clear(), states_.clear(), healthy_ticks_.clear();
  results_.resize((staged_.size() * width * sizeof(Out) + 7) / 8);
  Out* results = reinterpret_cast<Out*>(results_.data());
  for (size_t i = 0; i < staged_.size(); ++i) {
    if (staged_[i]->failed & seat.bit) continue;
    for (size_t k = 0; k < width; ++k) results[healthy_.size() * width + k] = out[i * stride + k];
    healthy_.push_back(i);
    states_.push_back(pool_.state(*staged_[i], seat));
  }
  if (healthy_.empty()) return;
  const Tick* ticks = ticks_.data();
  if (healthy_.size() < staged_.size()) {
    for (size_t i : healthy_) healthy_ticks_.push_back(ticks_[i]);
    ticks = healthy_ticks_.data();
  }
  if (contexts_.size() < healthy_.size()) contexts_.resize(healthy_.size(), kBlankContext);
  for (size_t j = 0; model_.needs_context && j < healthy_.size(); ++j)
    contexts_[j] = staged_[healthy_[j]]->context;

  try {
    invoke(Batch{healthy_.size(), states_.data(), ticks, contexts_.data()}, results);
  } catch (const PluginError& together) {
    bool blamed = false;
    for (size_t j = 0; j < healthy_.size() && healthy_.size() > 1; ++j) {
      try {
        invoke(Batch{1, &states_[j], ticks + j, &contexts_[j]}, results + j * width);
      } catch (const PluginError& alone) {
        blamed = true;
        fail(*staged_[healthy_[j]], seat, alone.what());
      }
    }
    for (size_t j = 0; j < healthy_.size() && !blamed; ++j)
      fail(*staged_[healthy_[j]], seat, together.what());
  }

  for (size_t j = 0; j < healthy_.size(); ++j) {
    Track& track = *staged_[healthy_[j]];
    const Out* mine = results + j * width;
    if (track.failed & seat.bit) continue;
    if (std::all_of(mine, mine + width, [](const Out& result) { return finite(result); })) {
      for (size_t k = 0; k < width; ++k) out[healthy_[j] * stride + k] = mine[k];
    } else {
      fail(track, seat, "returned NaN or infinity");
    }
  }
}

void Engine::push(std::span<const Observation> points) {
  stale_.clear();
  for (const Observation& point : points) {
    const Track& track = *point.track;
    if (!track.started) continue;
    const bool broken = std::abs(point.t - track.end_t) > timeout_;
    const bool rewound = track.closed && point.t < track.end_t;
    const bool woken = track.dormant && classes_.watched(point.object_class);
    if (broken || rewound || woken) stale_.push_back(point.track);
  }
  finish(stale_);

  arrived_.clear();
  for (const Observation& point : points) late += !admit(point);
  pending_.swap(arrived_);
  take_pending();
}

// False if the point is dropped.
bool Engine::admit(const Observation& point) {
  Track& track = *point.track;
  const Sample sample = {point.t, model_.frame.to_scene(point.position), point.context,
                         point.position};
  const bool spreads = model_.engine.spread_repeated_times;
  bool waits = false;
  if (!track.started) {
    pool_.clear(track);
    track.started = true;
    track.start_t = track.origin_t = point.t;
    track.spreader->start(sample, model_.frame.step);
  } else if (point.t < track.end_t || (point.t == track.end_t && !spreads)) {
    return false;
  } else if (spreads && !track.dormant && track.spreader->holds(sample)) {
    if (!track.spreader->hold(sample)) return false;
    waits = true;
  }
  track.end_t = point.t;
  track.position = point.position;
  track.object_class = point.object_class;
  track.muted = !classes_.watched(point.object_class);
  track.closed = false;
  if (waits) return true;

  if (track.spreader->waiting()) release_waiting(track, point.t);
  track.spreader->pass(sample);
  track.context = point.context;
  track.dormant |= track.muted && track.points == kUndecidedPoints && track.alerts == 0;
  if (track.dormant) return true;
  const double age = (point.t - track.origin_t) / model_.frame.tick;
  arrived_.push_back({&track, point.t, age, sample.point, {point.t, point.position}});
  return true;
}

void Engine::release_waiting(Track& track, double next_t) {
  const auto [samples, delay] = track.spreader->release(next_t);
  track.origin_t += delay;
  for (const Sample& sample : samples) {
    const double age = (sample.t - track.origin_t) / model_.frame.tick;
    track.context = sample.context;
    pending_.assign(1, {&track, sample.t, age, sample.point, {sample.t, sample.position}});
    if (age > track.kept_age) take_pending();
  }
  pending_.clear();
  track.spreader->clear();
}

void Engine::take_pending() {
  deferred_.clear();
  while (!pending_.empty()) {
    for (size_t step = 0; step < model_.preprocessors.size(); ++step) clean(step);
    start_new_tracks();
    tick_until_caught_up();
    // Of one track's deferred points, the one that has come through more steps is the earlier.
    size_t furthest = 0;
    for (const Pending& p : deferred_) furthest = std::max(furthest, p.step);
    const auto is_next = [furthest](const Pending& p) { return p.step == furthest; };
    std::ranges::copy_if(deferred_, std::back_inserter(pending_), is_next);
    std::erase_if(deferred_, is_next);
  }
}

void Engine::clean(size_t step) {
  const Seated<Preprocessor>& seated = model_.preprocessors[step];
  const auto time_of = [&](const Pending& p) {
    return (p.sighting.t - p.track->start_t) / model_.frame.tick;
  };
  staged_.clear(), ticks_.clear(), cleaned_.clear();
  for (const Pending& p : pending_) {
    if (p.step > step) continue;
    const Track& track = *p.track;
    const Point from = track.points ? track.kept : p.point;
    const float dt = track.points ? std::max(float(p.age - track.kept_age), 1e-9f) : 0;
    staged_.push_back(p.track);
    ticks_.push_back({p.point.x, p.point.y, p.point.x - from.x, p.point.y - from.y, dt, dt,
                      float(p.age), track.points});
    cleaned_.push_back({p.point.x, p.point.y, Fate::kKeep, 0, time_of(p)});
  }
  call(seated, 1, cleaned_.data(), 1,
       [&](const Batch& batch, Cleaned* out) { seated.component->apply(batch, out); });

  const Cleaned* result = cleaned_.data();
  size_t kept = 0;
  splitting_.clear();
  for (Pending p : pending_) {
    if (p.step <= step) {
      const auto [x, y, fate, found, time] = *result++;
      artefacts += found;
      if (fate != Fate::kKeep && !(p.track->unkept_t > p.track->last_kept.t))
        p.track->unkept_t = p.sighting.t;
      if (fate == Fate::kSplit) {
        splitting_.push_back(p);
        continue;
      }
      const double age = p.age + (time - time_of(p));
      Held& held = p.track->held;
      if (fate == Fate::kHold) held = {age, {x, y}, &seated, p.sighting};
      if ((fate == Fate::kDrop || fate == Fate::kHold) && p.track->points) continue;
      if (fate == Fate::kRecall && held.by == &seated) {
        deferred_.push_back({p.track, p.t, p.age, p.point, p.sighting, p.fate, step});
        p = {p.track, p.t, held.age, held.point, held.sighting};
        held = {};
      } else {
        p.point = {x, y};
        p.age = age;
        if (fate == Fate::kRestart) p.fate = fate;
      }
    }
    pending_[kept++] = p;
  }
  pending_.resize(kept);
  for (const Pending& p : splitting_) split(p);
}

// Ends a track's piece at its last kept point, and presents this one again as the next's first.
void Engine::split(Pending point) {
  Track& track = *point.track;
  const Track whole = track;
  track.end_t = whole.last_kept.t;
  track.position = whole.last_kept.position;
  track.context = whole.kept_context;
  if (is_reported(track)) {
    tell_ends({&point.track, 1});
  } else {
    listener_.on_withdrawn(track);
  }
  pool_.clear(track);
  track.started = true;
  track.start_t = std::min(whole.unkept_t, whole.end_t);
  track.end_t = whole.end_t;
  track.position = whole.position;
  track.object_class = whole.object_class;
  track.muted = whole.muted;
  track.context = whole.context;
  std::erase_if(deferred_, [&](const Pending& p) { return p.track == &track; });
  deferred_.push_back({&track, point.t, 0, point.point, point.sighting});
}

void Engine::stage(Track& track, double age, Point point) {
  const Point step = {point.x - track.ticked.x, point.y - track.ticked.y};
  staged_.push_back(&track);
  ticks_.push_back({point.x, point.y, step.x, step.y, float(std::max(0.0, age - track.tick_age)),
                    track.gap, float(age), track.ticks});
  track.ticks += track.ticks < UINT32_MAX;
  track.ticked = point;
  track.tick_age = age;
  track.heading.x += model_.engine.heading_weight * (step.x - track.heading.x);
  track.heading.y += model_.engine.heading_weight * (step.y - track.heading.y);
  const Point away = {point.x - track.first.x, point.y - track.first.y};
  track.reach_squared = std::max(track.reach_squared, away.x * away.x + away.y * away.y);
}

void Engine::start_new_tracks() {
  staged_.clear(), ticks_.clear();
  for (Pending& p : pending_) {
    Track& track = *p.track;
    if (track.points == 0 || p.fate == Fate::kRestart) {
      pool_.forget(track);
      track.origin_t = p.t;
      track.held = {};
      track.first = track.kept = track.ticked = p.point;
      p.age = track.kept_age = track.tick_age = 0;
      track.gap = track.reach_squared = 0;
      track.heading = {};
      track.ticks = 0;
      stage(track, 0, p.point);
    }
    track.points += track.points < UINT32_MAX;
  }
  run(Phase::kStart);
}

void Engine::tick_until_caught_up() {
  const double most_catch_up = model_.engine.most_catch_up, slack = model_.engine.slack;
  for (Pending& p : pending_) {
    p.track->gap = float(p.age - p.track->kept_age);
    const double behind = p.age - p.track->tick_age;
    if (behind > most_catch_up) p.stride = std::ceil(behind / most_catch_up);
  }
  while (!pending_.empty()) {
    staged_.clear(), ticks_.clear();
    size_t waiting = 0;
    for (const Pending& p : pending_) {
      Track& track = *p.track;
      const double due = every_point ? p.age : track.tick_age + p.stride;
      if (due > track.tick_age && due <= p.age + slack) {
        const float along =
            float(std::clamp((due - track.kept_age) / (p.age - track.kept_age), 0.0, 1.0));
        stage(track, due,
              {track.kept.x + along * (p.point.x - track.kept.x),
               track.kept.y + along * (p.point.y - track.kept.y)});
        if (due + p.stride <= p.age + slack) {
          pending_[waiting++] = p;
          continue;
        }
      }
      track.kept = p.point;
      track.kept_age = p.age;
      track.last_kept = p.sighting;
      if (model_.needs_context) track.kept_context = track.context;
    }
    pending_.resize(waiting);
    run(Phase::kAdvance);
  }
}

void Engine::run(Phase phase) {
  if (staged_.empty()) return;
  const size_t channels = model_.channels;
  evidence_.assign(staged_.size() * channels, Evidence{});
  const auto at_phase = [phase](const auto& component, auto... arguments) {
    if (phase == Phase::kStart) component.start(arguments...);
    if (phase == Phase::kAdvance) component.advance(arguments...);
    if (phase == Phase::kEnd) component.end(arguments...);
  };
  for (const SeatedDetector& seated : model_.detectors) {
    call(seated, seated.component->channels(), &evidence_[seated.first_channel], channels,
         [&](const Batch& batch, Evidence* out) { at_phase(*seated.component, batch, out); });
  }
  if (model_.classifier) {
    call(*model_.classifier, 0, probabilities_.data(), 0,
         [&](const Batch& batch, float*) { at_phase(*model_.classifier->component, batch); });
  }
  Summary raised;
  for (size_t i = 0; i < staged_.size(); ++i) {
    Track& track = *staged_[i];
    const Evidence* evidence = evidence_.data() + i * channels;
    if (judge_.weigh(track, evidence, ticks_[i].age, raised)) {
      Summary alert = outline(track, false);
      alert.score = raised.score, alert.p_value = raised.p_value, alert.cause = raised.cause;
      listener_.on_alert(track, alert);
    }
    listener_.on_tick(track, phase, ticks_[i], evidence);
  }
}

void Engine::finish(std::span<Track* const> tracks) {
  ending_.clear();
  for (Track* track : tracks) {
    if (track->spreader->waiting()) release_waiting(*track, kNone);
    if (is_reported(*track)) {
      ending_.push_back(track);
    } else {
      track->started = false;
      listener_.on_withdrawn(*track);
    }
  }
  tell_ends(ending_);
}

void Engine::tell_ends(std::span<Track* const> tracks) {
  if (tracks.empty()) return;
  staged_.clear(), ticks_.clear();
  for (Track* track : tracks) stage(*track, track->kept_age, track->kept);
  run(Phase::kEnd);
  const Status last = status(tracks, true);
  for (size_t i = 0; i < tracks.size(); ++i) {
    tracks[i]->started = false;
    listener_.on_end(*tracks[i], last.summaries[i]);
  }
}

// Ending changes a track's state, so a copy is ended in its place.
void Engine::close(std::span<Track* const> tracks) {
  copies_.clear();
  for (Track* track : tracks) {
    if (track->spreader->waiting()) release_waiting(*track, kNone);
    copies_.push_back(pool_.take_copy(*track));
  }
  finish(copies_);
  for (size_t i = 0; i < tracks.size(); ++i) {
    Track &track = *tracks[i], &copy = *copies_[i];
    track.closed = true;
    if (copy.alerts > track.alerts) {  // at its last point, and it must not be raised again
      track.alerts = copy.alerts;
      track.alert_t = copy.alert_t;
      track.armed = copy.armed;
      track.loud_age = copy.loud_age;
    }
    pool_.give_back(&copy);
  }
}

Summary Engine::outline(Track& track, bool ended) const {
  Summary summary;
  summary.alert_t = track.alert_t;
  summary.start_t = track.start_t;
  summary.end_t = track.end_t;
  summary.position = track.position;
  summary.object_class = classes_.name(track.object_class);
  summary.alerts = track.alerts;
  summary.degraded = track.failed != 0;
  if (model_.places) {
    summary.journey = model_.places->journey(track.first, track.kept, track.heading,
                                             std::sqrt(track.reach_squared), ended);
  }
  return summary;
}

Engine::Status Engine::status(std::span<Track* const> tracks, bool ended) {
  const size_t classes = model_.classes.size();
  probabilities_.assign(tracks.size() * classes, 0.0f);
  if (model_.classifier) {
    staged_.assign(tracks.begin(), tracks.end());
    ticks_.assign(tracks.size(), Tick{});
    call(*model_.classifier, classes, probabilities_.data(), classes,
         [&](const Batch& batch, float* out) {
           model_.classifier->component->probabilities(batch, out);
         });
  }
  summaries_.clear();
  for (size_t i = 0; i < tracks.size(); ++i) {
    Summary& summary = summaries_.emplace_back(outline(*tracks[i], ended));
    judge_.sum_up(*tracks[i], summary);
    const float* mine = probabilities_.data() + i * classes;
    if (const float* best = std::max_element(mine, mine + classes); classes && *best > 0) {
      summary.label = int(best - mine);
      summary.label_probability = *best;
    }
  }
  return {summaries_, probabilities_};
}

}  // namespace offpath
