/* A native detector: the ground gained on a track that keeps to the learned top speed. */
#include <math.h>
#include <offpath/plugin.h>

typedef struct spell {
  float duration, gain;
} spell;

static void* create(const offpath_host* host, offpath_sizes* sizes) {
  int32_t shape[] = {1};
  sizes->state = sizeof(spell);
  return (void*)host->floats(host, "top_speed", 1, shape);
}

static void advance(const void* top_speed, const offpath_batch* batch, offpath_evidence* out) {
  for (size_t i = 0; i < batch->size; ++i) {
    const offpath_tick* tick = &batch->ticks[i];
    const float speed = sqrtf(tick->dx * tick->dx + tick->dy * tick->dy) / tick->dt;
    const float excess = speed - *(const float*)top_speed;
    spell* state = batch->states[i];
    state->duration = excess > 0 ? state->duration + tick->dt : 0;
    state->gain = excess > 0 ? state->gain + excess * tick->dt : 0;
    out[i].value = state->gain;
    out[i].figures[0] = speed;
    out[i].figures[1] = state->duration;
  }
}

OFFPATH_PLUGIN({.name = "speeding", .create = create, .advance = advance})
