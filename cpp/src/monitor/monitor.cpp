#include "monitor/monitor.hpp"

#include <cmath>
#include <utility>

#include "error.hpp"

namespace offpath {
namespace {

constexpr size_t kLongestRun = 1024;

size_t hash_of(std::string_view id) { return std::hash<std::string_view>()(id); }

void check(const Row& row) {
  if (row.id.empty() || row.id.size() > kLongestId) {
    throw InputError("a track id must have 1 to " + std::to_string(kLongestId) +
                     " bytes, and one has " + std::to_string(row.id.size()));
  }
  if (!std::isfinite(row.t) || !std::isfinite(row.position.x) || !std::isfinite(row.position.y)) {
    throw InputError("track " + std::string(row.id) +
                     " has a time or a coordinate that is NaN or infinite");
  }
}

}  // namespace

Monitor::Monitor(std::shared_ptr<const Model> model, const MonitorOptions& options)
    : model_(std::move(model)), options_(options), engine_(*model_, *this), buckets_(64) {
  if (options.false_alarm_rate != 0) set_false_alarm_rate(options.false_alarm_rate);
  if (options.timeout != 0) set_timeout(options.timeout);
  set_most_tracks(options.most_tracks);
}

void Monitor::set_timeout(double timeout) {
  if (!(timeout > 0)) throw InputError("a timeout must be above 0");
  engine_.set_timeout(timeout);
}

void Monitor::set_most_tracks(size_t count) {
  if (count == 0) throw InputError("the limit on live tracks must be at least 1");
  options_.most_tracks = count;
}

void Monitor::set_false_alarm_rate(double rate) {
  engine_.judge().false_alarm_rate = checked_rate(rate);
}

Counters Monitor::counters() const {
  Counters counters = counters_;
  counters.late = engine_.late;
  return counters;
}

Monitor::Live* Monitor::find(std::string_view id) const {
  const size_t hash = hash_of(id);
  Live* live = buckets_[hash & (buckets_.size() - 1)];
  while (live && (live->hash != hash || live->id.view() != id)) live = live->chain;
  return live;
}

Monitor::Live* Monitor::open(std::string_view id) {
  const auto chain_in = [this](Live* live) {
    live->chain = std::exchange(buckets_[live->hash & (buckets_.size() - 1)], live);
  };
  if (2 * ++counters_.live > buckets_.size()) {
    buckets_.assign(2 * buckets_.size(), nullptr);
    for (Live* live = oldest_; live; live = live->newer) chain_in(live);
  }
  if (!spare_) spare_ = all_.emplace_back(std::make_unique<Live>()).get();
  Live* live = std::exchange(spare_, spare_->chain);
  *live = {hash_of(id), engine_.pool().take(), -INFINITY, 0, nullptr, nullptr, nullptr,
           TrackId(id)};
  live->track->owner = live;
  chain_in(live);
  append(*live);
  return live;
}

void Monitor::unlink(Live& live) {
  (live.older ? live.older->newer : oldest_) = live.newer;
  (live.newer ? live.newer->older : newest_) = live.older;
}

void Monitor::append(Live& live) {
  live.older = newest_, live.newer = nullptr;
  (newest_ ? newest_->newer : oldest_) = &live;
  newest_ = &live;
}

// Takes a track off the books. finish_retired() ends it, before anything else is opened.
void Monitor::retire(Live& live) {
  if (expected_ == &live) expected_ = live.newer;
  unlink(live);
  Live** link = &buckets_[live.hash & (buckets_.size() - 1)];
  while (*link != &live) link = &(*link)->chain;
  *link = live.chain;
  live.chain = std::exchange(spare_, &live);
  --counters_.live;
  live.track->row = tracks_.size();
  engine_.pool().give_back(live.track);
  if (live.track->started) tracks_.push_back(live.track);
}

void Monitor::finish_retired() {
  const size_t first = events_.size();
  engine_.finish(tracks_);
  order_events(first);
}

void Monitor::push_run() {
  if (run_.empty()) return;
  const size_t first = events_.size();
  pushed_.assign(
      run_.begin(),
      run_.end());  // first, so that a plugin which throws leaves nothing to be pushed twice
  run_.clear();
  ++run_number_;
  engine_.push(pushed_);
  order_events(first);
}

void Monitor::order_events(size_t first) {
  std::sort(events_.begin() + first, events_.end(),
            [](const Event& a, const Event& b) { return a.order < b.order; });
}

// Whether the longest silent track has timed out. One that lies in the future was left there by a
// clock that jumped back, or else `now` is a stray: it goes once the new clock has run a timeout.
bool Monitor::overdue(double now) {
  if (!oldest_ || oldest_->seen - now <= timeout()) {
    stranded_since_ = kNever;
    return oldest_ && now - oldest_->seen > timeout();
  }
  if (!(stranded_since_ <= now)) stranded_since_ = now;
  return now - stranded_since_ > timeout();
}

void Monitor::expire(double now) {
  if (!overdue(now)) return;
  push_run();
  tracks_.clear();
  while (overdue(now)) retire(*oldest_);
  finish_retired();
}

void Monitor::update(std::span<const Row> rows) {
  for (const Row& row : rows) check(row);
  for (const Row& row : rows) {
    expire(row.t);
    Live* live = expected_ && expected_->id.view() == row.id ? expected_ : find(row.id);
    if (!live && counters_.live >= options_.most_tracks) {
      ++counters_.refused;
      continue;
    }
    if (!live) live = open(row.id);
    if (live->newer) expected_ = live->newer;
    if (live->run == run_number_ || run_.size() == kLongestRun) push_run();
    if (row.t > live->seen || live->seen - row.t > timeout()) {
      live->seen = row.t;
      unlink(*live);
      append(*live);
    }
    live->run = run_number_;
    live->track->row = run_.size();
    run_.push_back({live->track, row.t, row.position});
    ++counters_.points;
  }
  push_run();
}

void Monitor::end(std::span<const std::string_view> ids) {
  tracks_.clear();
  for (std::string_view id : ids) {
    if (Live* live = find(id)) retire(*live);
  }
  finish_retired();
}

void Monitor::flush() {
  tracks_.clear();
  while (oldest_) retire(*oldest_);
  finish_retired();
}

Monitor::Status Monitor::status() {
  tracks_.clear(), ids_.clear();
  for (Live* live = oldest_; live; live = live->newer) {
    if (!live->track->started) continue;
    tracks_.push_back(live->track);
    ids_.push_back(live->id.view());
  }
  return {engine_.status(tracks_), ids_};
}

Event& Monitor::emit(EventType type, Track& track, const Summary& summary) {
  const TrackId& id = static_cast<Live*>(track.owner)->id;
  return events_.emplace_back(
      Event{type, id, track.end_t, summary, {}, {track.row, events_.size()}});
}

void Monitor::on_alert(Track& track, const Summary& summary) {
  ++counters_.alerts;
  emit(EventType::kAlert, track, summary);
}

void Monitor::on_end(Track& track, const Summary& summary) {
  ++counters_.tracks;
  emit(EventType::kEnd, track, summary);
}

void Monitor::on_fault(Track& track, const std::string& message) {
  ++counters_.faults;
  if (!options_.survive_faults)
    throw PluginError(blame(static_cast<Live*>(track.owner)->id.view(), message));
  emit(EventType::kFault, track, {}).message = message;
}

}  // namespace offpath
