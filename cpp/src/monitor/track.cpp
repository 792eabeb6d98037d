#include "monitor/track.hpp"

#include <cstring>

namespace offpath {

TrackPool::TrackPool(const Model& model)
    : model_(model),
      header_((sizeof(Track) + model.channels * (sizeof(Watch) + 2 * sizeof(float)) + 63) / 64 *
              64) {}

Track* TrackPool::take() {
  if (spare_.empty()) {
    blocks_.push_back(
        std::make_unique_for_overwrite<Line[]>((header_ + model_.state_size) / sizeof(Line)));
    spare_.reserve(blocks_.capacity());
    spare_.push_back(reinterpret_cast<Track*>(blocks_.back().get()));
  }
  Track* track = new (spare_.back()) Track;
  spare_.pop_back();
  return track;
}

void TrackPool::clear(Track& track) const {
  Track fresh;
  fresh.owner = track.owner;
  fresh.row = track.row;
  track = fresh;
  std::ranges::uninitialized_fill(watches(track), Watch());
  std::fill_n(worst_surprises(track), 2 * model_.channels, 0.0f);
  std::memset(states(track), 0, model_.cleaning_size);
}

void TrackPool::forget(Track& track) const {
  std::memset(states(track) + model_.cleaning_size, 0, model_.state_size - model_.cleaning_size);
}

}  // namespace offpath
