#include "monitor/offline.hpp"

#include <queue>
#include <utility>

#include "error.hpp"
#include "parallel.hpp"

namespace offpath {
namespace {

// Few enough tracks for their states to stay in cache, unless each call costs a trip to Python.
constexpr size_t kBlock = 32, kPythonBlock = 1024;

// A table's classes, in a book.
class Votes {
 public:
  Votes(const TrackTable& table, ClassBook& book) : table_(table), book_(book) {
    for (const std::string& name : table.class_names) codes_.push_back(book.code(name));
  }

  int32_t cast(Ballot& ballot, size_t row, double timeout) const {
    return table_.classes ? ballot.cast(codes_[table_.classes[row]], table_.t[row], timeout, book_)
                          : 0;
  }
  const ClassBook& book() const { return book_; }
  int32_t index_of(int32_t code) const {
    return int32_t(std::ranges::find(codes_, code) - codes_.begin());
  }

 private:
  const TrackTable& table_;
  const ClassBook& book_;
  std::vector<int32_t> codes_;
};

class Player final : Listener {
 public:
  Player(const Model& model, const TrackTable& table, const Votes& votes,
         const OfflineOptions& options)
      : model_(model),
        table_(table),
        votes_(votes),
        options_(options),
        engine_(model, votes.book(), *this) {
    if (options.false_alarm_rate != 0)
      engine_.judge().false_alarm_rate = checked_rate(options.false_alarm_rate);
    engine_.every_point = options.every_point;
  }

  std::vector<Piece> play(size_t first, size_t last) {
    open_.assign(last - first, Open());
    playing_.clear();
    for (size_t index = first; index < last; ++index) {
      if (table_.offsets[index] == table_.offsets[index + 1]) continue;
      Track* track = playing_.emplace_back(engine_.pool().take());
      open_[index - first].piece.track = index;
      track->owner = &open_[index - first];
      track->row = table_.offsets[index];
    }
    while (!playing_.empty()) step();
    std::ranges::stable_sort(ended_, {}, &Piece::track);
    return std::move(ended_);
  }

  uint64_t late() const { return engine_.late; }
  uint64_t artefacts() const { return engine_.artefacts; }

 private:
  struct Open {
    Piece piece;
    Ballot ballot;
  };

  static Open& open(Track& track) { return *static_cast<Open*>(track.owner); }
  static Piece& piece(Track& track) { return open(track).piece; }

  Context context_at(size_t at, int32_t object_class) const {
    Row row = {.id = {}, .t = table_.t[at]};
    if (const double* boxes = table_.boxes)
      row.box = {boxes[4 * at], boxes[4 * at + 1], boxes[4 * at + 2], boxes[4 * at + 3]};
    if (table_.confidence) row.confidence = table_.confidence[at];
    if (table_.clock) row.clock = table_.clock[at];
    return context_of(row, votes_.book().learned(object_class), table_.surroundings[at]);
  }

  void step() {
    points_.clear(), finished_.clear();
    size_t remaining = 0;
    for (Track* track : playing_) {
      const size_t row = track->row++;
      const int32_t object_class = votes_.cast(open(*track).ballot, row, engine_.timeout());
      points_.push_back({track,
                         table_.t[row],
                         {table_.xy[2 * row], table_.xy[2 * row + 1]},
                         object_class,
                         table_.surroundings ? context_at(row, object_class) : kBlankContext});
      if (int64_t(track->row) == table_.offsets[piece(*track).track + 1]) {
        finished_.push_back(track);
      } else {
        playing_[remaining++] = track;
      }
    }
    playing_.resize(remaining);
    engine_.push(points_);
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
    if (phase == Phase::kStart) on_withdrawn(track);
    p.ticks.push_back(tick);
    if (table_.surroundings) p.contexts.push_back(track.context);
    p.times.push_back(track.end_t);
    for (const Evidence& e : std::span(evidence, model_.channels)) p.evidence.push_back(e.value);
  }

  void on_alert(Track& track, const Summary& alert) override {
    if (options_.explain) piece(track).alerts.push_back(alert);
  }

  void on_end(Track& track, const Summary& summary) override {
    if (options_.explain && piece(track).alerts.empty()) return on_withdrawn(track);
    Piece& done = ended_.emplace_back(std::move(piece(track)));
    done.summary = summary;
    if (!options_.peaks) return;
    for (const Watch& watch : engine_.pool().watches(track))
      done.peaks.push_back(watch.worst.evidence);
  }

  void on_withdrawn(Track& track) override {
    Piece fresh;
    fresh.track = piece(track).track;
    piece(track) = std::move(fresh);
  }

  void on_fault(Track& track, const std::string& message) override {
    throw PluginError(blame(table_.id(piece(track).track), message));
  }

  const Model& model_;
  const TrackTable& table_;
  const Votes& votes_;
  const OfflineOptions& options_;
  Engine engine_;
  std::vector<Open> open_;
  std::vector<Piece> ended_;
  std::vector<Track*> playing_, finished_;
  std::vector<Observation> points_;
};

}  // namespace

OfflineRun run_offline(const Model& model, const TrackTable& table, const OfflineOptions& options) {
  if (model.needs_context && !table.surroundings)
    throw std::invalid_argument("this model needs the tracks' context: sweep them first");
  OfflineRun run = {std::make_unique<ClassBook>(options.classes, model.object_classes), {}};
  const Votes votes(table, *run.classes);
  const size_t tracks = table.tracks();
  // A Python plugin need not be safe to call from several threads.
  const size_t jobs = model.runs_python ? 1 : std::clamp<size_t>(options.jobs, 1, 1024);
  const size_t block =
      model.runs_python ? kPythonBlock : std::clamp<size_t>(tracks / (4 * jobs), 1, kBlock);
  std::vector<std::vector<Piece>> blocks((tracks + block - 1) / block);
  std::vector<std::unique_ptr<Player>> players(jobs);
  parallel_for(blocks.size(), jobs, [&](size_t task, size_t worker) {
    if (!players[worker]) players[worker] = std::make_unique<Player>(model, table, votes, options);
    blocks[task] = players[worker]->play(task * block, std::min(tracks, (task + 1) * block));
  });
  run.pieces.reserve(tracks);
  for (auto& done : blocks) {
    std::ranges::move(done, std::back_inserter(run.pieces));
    done = std::vector<Piece>();
  }
  for (const auto& player : players) run.late += player ? player->late() : 0;
  for (const auto& player : players) run.artefacts += player ? player->artefacts() : 0;
  return run;
}

// Tracks join a heap as they begin, so it holds only those that overlap in time.
void sweep(const Model& model, const TrackTable& table, const ClassFilter& filter,
           Surroundings* out) {
  struct Next {
    double t;
    size_t row, track;
    bool operator>(const Next& other) const { return t > other.t; }
  };
  std::vector<Next> firsts;
  for (size_t track = 0; track < table.tracks(); ++track) {
    const size_t row = table.offsets[track];
    if (int64_t(row) < table.offsets[track + 1]) firsts.push_back({table.t[row], row, track});
  }
  std::sort(firsts.begin(), firsts.end(), std::greater());

  ClassBook book(filter);
  const Votes votes(table, book);
  std::vector<Ballot> ballots(table.tracks());
  std::vector<ContextStage::Presence> presences(table.tracks());
  ContextStage stage(model.frame, model.linking);
  const double timeout = model.frame.timeout;
  std::priority_queue<Next, std::vector<Next>, std::greater<>> heap;
  while (!firsts.empty() || !heap.empty()) {
    if (heap.empty() || (!firsts.empty() && heap.top() > firsts.back())) {
      heap.push(firsts.back());
      firsts.pop_back();
    }
    const auto [t, row, track] = heap.top();
    heap.pop();
    const bool watched = book.watched(votes.cast(ballots[track], row, timeout));
    const Position position = {table.xy[2 * row], table.xy[2 * row + 1]};
    out[row] = watched ? stage.observe(presences[track], t, position, timeout) : Surroundings();
    if (int64_t(row + 1) < table.offsets[track + 1]) heap.push({table.t[row + 1], row + 1, track});
  }
}

void vote(const TrackTable& table, int32_t* out) {
  ClassBook book;
  const Votes votes(table, book);
  for (size_t track = 0; track < table.tracks(); ++track) {
    Ballot ballot;
    int32_t leader = 0;
    for (int64_t row = table.offsets[track]; row < table.offsets[track + 1]; ++row)
      leader = votes.cast(ballot, row, INFINITY);
    out[track] = votes.index_of(leader);
  }
}

}  // namespace offpath
