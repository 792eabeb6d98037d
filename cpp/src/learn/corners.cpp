#include "learn/corners.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

namespace offpath {
namespace {

using Spot = std::complex<double>;

constexpr double kMostSamples = 100'000;
constexpr double kStraight = 1e-3;  // radians a sample: any less is rounding in the input

struct Curve {
  std::vector<Spot> spots;
  std::vector<double> ticks;  // where in the path each spot lies
};

// Evenly by arc length. Moves shorter than the spacing are skipped, so that the jitter of someone
// standing still adds no length.
Curve resample(std::span<const offpath_tick> path, double spacing) {
  Curve kept;
  std::vector<double> lengths;
  for (size_t i = 0; i < path.size(); ++i) {
    const Spot spot(path[i].x, path[i].y);
    const double step = i ? std::sqrt(std::norm(spot - kept.spots.back())) : 0;
    if (i && step < spacing) continue;
    lengths.push_back(i ? lengths.back() + step : 0);
    kept.spots.push_back(spot);
    kept.ticks.push_back(double(i));
  }
  Curve even;
  if (lengths.size() < 2) return even;
  const int samples = int(std::min(lengths.back() / spacing, kMostSamples));
  for (size_t sample = 0, k = 1; sample <= size_t(samples); ++sample) {
    const double length = lengths.back() * sample / samples;
    while (k + 1 < lengths.size() && lengths[k] < length) ++k;
    const double along = (length - lengths[k - 1]) / (lengths[k] - lengths[k - 1]);
    even.spots.push_back(kept.spots[k - 1] + along * (kept.spots[k] - kept.spots[k - 1]));
    even.ticks.push_back(kept.ticks[k - 1] + along * (kept.ticks[k] - kept.ticks[k - 1]));
  }
  return even;
}

// The ends are extended by reflection through them, so that a straight line stays as it is.
std::vector<Spot> smooth(const std::vector<Spot>& spots, double sigma) {
  const int last = int(spots.size()) - 1, radius = std::min(int(std::ceil(4 * sigma)), last);
  std::vector<double> kernel;
  double total = 0;
  for (int k = -radius; k <= radius; ++k)
    total += kernel.emplace_back(std::exp(-0.5 * k * k / (sigma * sigma)));
  std::vector<Spot> extended, smoothed(spots.size());
  for (int i = -radius; i <= last + radius; ++i) {
    extended.push_back(i < 0      ? 2.0 * spots[0] - spots[-i]
                       : i > last ? 2.0 * spots[last] - spots[2 * last - i]
                                  : spots[i]);
  }
  for (size_t k = 0; k < kernel.size(); ++k) {
    for (int i = 0; i <= last; ++i) smoothed[i] += kernel[k] / total * extended[i + k];
  }
  return smoothed;
}

// Maxima of absolute curvature that reach C times the mean between their neighbouring minima.
std::vector<int> candidates(const std::vector<Spot>& curve, const CornerSettings& settings) {
  const int last = int(curve.size()) - 1;
  std::vector<double> curvature(curve.size());
  for (int i = 1; i < last; ++i) {
    const Spot v = (curve[i + 1] - curve[i - 1]) / 2.0,
               a = curve[i + 1] - 2.0 * curve[i] + curve[i - 1];
    const double speed = std::sqrt(std::norm(v)) + 1e-12;
    curvature[i] = std::abs(v.real() * a.imag() - v.imag() * a.real()) / (speed * speed * speed);
  }
  std::vector<int> found;
  for (int i = 1; i < last; ++i) {
    if (curvature[i] <= curvature[i - 1] || curvature[i] < curvature[i + 1]) continue;
    int left = i, right = i;
    double sum = curvature[i];
    while (left > 0 && curvature[left - 1] < curvature[left]) sum += curvature[--left];
    while (right < last && curvature[right + 1] <= curvature[right]) sum += curvature[++right];
    const double least =
        std::max(settings.roundness * sum / (right - left + 1), kStraight / settings.spacing);
    if (curvature[i] >= least) found.push_back(i);
  }
  return found;
}

// The direction in which an arm leaves a corner: the tangent of the circle through the corner, the
// arm's middle and its end. Inversion about the corner maps that circle to a parallel line.
Spot direction(const std::vector<Spot>& curve, int corner, int end) {
  const Spot far = curve[end] - curve[corner];
  if (std::abs(end - corner) < 4) return far;
  const Spot middle = curve[(corner + end) / 2] - curve[corner];
  return middle * std::norm(far) - far * std::norm(middle);
}

}  // namespace

std::vector<double> find_corners(std::span<const offpath_tick> path,
                                 const CornerSettings& settings) {
  const Curve even = resample(path, settings.spacing);
  if (even.spots.size() < 5) return {};
  const std::vector<Spot> curve = smooth(even.spots, settings.sigma);
  std::vector<int> corners = candidates(curve, settings), sharp;
  for (;; corners.swap(sharp)) {
    sharp.clear();
    for (size_t k = 0; k < corners.size(); ++k) {
      const Spot before = direction(curve, corners[k], k ? corners[k - 1] : 0);
      const Spot after = direction(curve, corners[k],
                                   k + 1 < corners.size() ? corners[k + 1] : int(curve.size()) - 1);
      const double angle = std::abs(std::arg(before * std::conj(after))) * 180 / std::numbers::pi;
      if (angle <= settings.widest_angle) sharp.push_back(corners[k]);
    }
    if (sharp.size() == corners.size()) break;
  }
  std::vector<double> ticks;
  for (int corner : corners) ticks.push_back(even.ticks[corner]);
  return ticks;
}

}  // namespace offpath
