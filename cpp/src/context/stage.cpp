#include "context/stage.hpp"

namespace offpath {

ContextStage::ContextStage(const CoordinateFrame& frame, const std::optional<Linking>& linking)
    : frame_(frame) {
  if (linking) linker_.emplace(*linking, frame.step);
}

Surroundings ContextStage::observe(Presence& track, double t, Position position, double timeout) {
  const bool rewound = now_ - t > timeout;
  while (oldest_ && (rewound || t - oldest_->seen > timeout)) leave(*oldest_);
  if (rewound || t > now_) {
    now_ = t;
    earlier_ += newcomers_;
    newcomers_ = 0;
  }
  if (track.in_view) {
    unlink(track);
  } else {
    track.in_view = true;
    track.since = now_;
    ++newcomers_;
  }
  track.seen = now_;
  track.older = newest_;
  track.newer = nullptr;
  (newest_ ? newest_->newer : oldest_) = &track;
  newest_ = &track;
  Surroundings around = {.in_view = track.since < now_ ? earlier_ - 1 : earlier_};
  if (!linker_) return around;

  if (rewound) linker_->forget();
  const Linker::State& object =
      linker_->observe(track.trace, now_, frame_.to_scene(position), timeout);
  around.object = object.object;
  for (size_t k = 0; k < OFFPATH_STAYS; ++k)
    around.stays[k] =
        float(std::min((object.stays[k].until - object.stays[k].since) / frame_.tick, 1e9));
  return around;
}

void ContextStage::leave(Presence& track) {
  if (!track.in_view) return;
  track.in_view = false;
  --(track.since < now_ ? earlier_ : newcomers_);
  unlink(track);
}

void ContextStage::unlink(Presence& track) {
  (track.older ? track.older->newer : oldest_) = track.newer;
  (track.newer ? track.newer->older : newest_) = track.older;
}

}  // namespace offpath
