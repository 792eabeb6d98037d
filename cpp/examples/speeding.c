/* A native detector: how long a track has kept above the speed that its Python half learned. */
#include <math.h>
#include <offpath/plugin.h>

static void* create(const offpath_host* host, offpath_sizes* sizes) {
  int32_t shape[] = {1};
  sizes->state = sizeof(float);
  return (void*)host->floats(host, "top_speed", 1, shape);
}

static void advance(const void* top_speed, const offpath_batch* batch, offpath_evidence* out) {
  for (size_t i = 0; i < batch->size; ++i) {
    const offpath_tick* tick = &batch->ticks[i];
    const float speed = sqrtf(tick->dx * tick->dx + tick->dy * tick->dy) / tick->dt;
    float* duration = batch->states[i];
    *duration = speed > *(const float*)top_speed ? *duration + tick->dt : 0;
    out[i].value = *duration;
    out[i].figures[0] = speed;
    out[i].figures[1] = *duration;
  }
}

OFFPATH_PLUGIN({.name = "speeding", .create = create, .advance = advance})
