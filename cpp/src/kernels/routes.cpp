#include "kernels/routes.hpp"

#include "simd/lanes.hpp"

namespace offpath::OFFPATH_ISA {
namespace {

constexpr float kLeastDensity = 1e-27f;  // keeps empty routes clear of 0 / 0

struct Mixture {
  Floats density, log_speed, sharpness;  // the last two are weighted by the density
};

// Sums over the legs of the routes `first` to `first + kLanes`.
OFFPATH_INLINE Mixture mix_legs(const Routes& routes, int first, const float* stride) {
  constexpr int kLeg = kLegRows * kRouteBlock;
  const float* leg =
      routes.legs + first / kRouteBlock * routes.legs_each * kLeg + first % kRouteBlock;
  // In 4 dimensions, Student's t falls as the power (freedom + 4) / 2.
  const float freedom = float((2 << routes.squarings) - 4);
  Mixture sum{};
  for (int i = 0; i < routes.legs_each; ++i, leg += kLeg) {
    const auto row = [leg](int index) { return load(leg + index * kRouteBlock); };
    Floats error[4], squared{};
    for (int a = 0, entry = kLegWhitening; a < 4; ++a) {
      error[a] = stride[a] - row(kLegMean + a);
      Floats white = row(entry++) * error[0];
      for (int b = 1; b <= a; ++b) white += row(entry++) * error[b];
      squared += white * white;
    }
    Floats fall = freedom / (freedom + lesser(squared, splat(1e4f)));
    for (int k = 0; k < routes.squarings; ++k) fall *= fall;
    const Floats density = row(kLegWeight) * fall + kLeastDensity;
    sum.density += density;
    sum.log_speed += density * row(kLegLogSpeed);
    sum.sharpness += density * row(kLegSharpness);
  }
  return sum;
}

// A sum over routes, in an order that does not depend on the width of a vector.
struct Total {
  float lanes[kRouteBlock] = {};

  [[gnu::always_inline]] void add(int first, Floats terms) {
    float* at = lanes + first % kRouteBlock;
    store(at, load(at) + terms);
  }
  [[gnu::always_inline]] float value() {
    for (int half = kRouteBlock / 2; half > 0; half /= 2) {
      for (int i = 0; i < half; ++i) lanes[i] += lanes[i + half];
    }
    return lanes[0];
  }
};

}  // namespace

RouteFit follow_routes(const Routes& routes, const float* stride, float switching, float* belief) {
  const int count = routes.blocks * kRouteBlock;
  Total on_route, anywhere, log_speed, sharpness, updated;
  for (int first = 0; first < count; first += kLanes) {
    const Mixture mixture = mix_legs(routes, first, stride);
    const Floats prior = load(belief + first);
    on_route.add(first, prior * mixture.density);
    anywhere.add(first, load(routes.shares + first) * mixture.density);
    log_speed.add(first, prior * mixture.log_speed);
    sharpness.add(first, prior * mixture.sharpness);
    // Successive strides are far from independent, so each counts as half an observation.
    const Floats posterior = prior * root(mixture.density);
    updated.add(first, posterior);
    store(belief + first, posterior);
  }
  const float staying = (1 - switching) / greater(updated.value(), 1e-30f);
  for (int first = 0; first < count; first += kLanes) {
    store(belief + first, load(belief + first) * staying + load(routes.shares + first) * switching);
  }
  const float density = greater(on_route.value(), 1e-30f);
  return {density, anywhere.value(), log_speed.value() / density, sharpness.value() / density};
}

float route_density(const Routes& routes, const float* stride) {
  Total anywhere;
  for (int first = 0; first < routes.blocks * kRouteBlock; first += kLanes) {
    anywhere.add(first, load(routes.shares + first) * mix_legs(routes, first, stride).density);
  }
  return anywhere.value();
}

}  // namespace offpath::OFFPATH_ISA
