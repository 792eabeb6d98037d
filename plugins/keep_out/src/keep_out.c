/* A rule: no track may be in a restricted zone for longer than a grace period. */
#include <offpath/plugin.h>
#include <stdbool.h>
#include <stdlib.h>

typedef struct {
  float x, y;
} Point;

typedef struct {
  int32_t count;
  const int32_t* offsets; /* zone z has the corners from offsets[z] up to offsets[z + 1] */
  const Point* corners;
  float grace; /* in ticks */
} Zones;

/* A track's state is one of these for each zone. */
typedef struct {
  bool inside;
  float duration;
} Stay;

static void* create(const offpath_host* host, offpath_sizes* sizes) {
  int32_t points[] = {OFFPATH_ANY, 2}, bounds[] = {OFFPATH_ANY};
  const float* corners = host->floats(host, "corners", 2, points);
  const int32_t* offsets = host->integers(host, "offsets", 1, bounds, 0, points[0]);
  const float grace = (float)host->number(host, "grace", 0, 1e30);
  Zones* zones = corners && offsets && bounds[0] > 1 ? malloc(sizeof *zones) : NULL;
  if (!zones) return NULL;
  *zones = (Zones){bounds[0] - 1, offsets, (const Point*)corners, grace};
  sizes->state = (size_t)zones->count * sizeof(Stay);
  return zones;
}

/* Whether p is to the left of the line from a to b. */
static bool left_of(Point a, Point b, Point p) {
  return (b.x - a.x) * (p.y - a.y) > (b.y - a.y) * (p.x - a.x);
}

static void judge(const Zones* zones, const offpath_tick* tick, Stay* stays,
                  offpath_evidence* out) {
  const Point to = {tick->x, tick->y}, from = {tick->x - tick->dx, tick->y - tick->dy};
  for (int32_t z = 0; z < zones->count; ++z) {
    /* A ray from a point inside cuts an odd number of edges. A step that cuts one has been inside,
     * even if the zone is so thin that no tick falls in it. */
    bool inside = false, crossed = false;
    const int32_t first = zones->offsets[z], end = zones->offsets[z + 1];
    for (int32_t i = first, before = end - 1; i < end; before = i++) {
      const Point a = zones->corners[before], b = zones->corners[i];
      const bool left = left_of(a, b, to);
      if ((a.y > to.y) != (b.y > to.y) && left == (b.y > a.y)) inside = !inside;
      if (left != left_of(a, b, from) && left_of(from, to, a) != left_of(from, to, b))
        crossed = true;
    }
    Stay* stay = &stays[z];
    stay->duration = inside && stay->inside ? stay->duration + tick->dt : 0;
    stay->inside = inside;
    if (!out->rule && (zones->grace > 0 ? stay->duration >= zones->grace : inside || crossed)) {
      *out = (offpath_evidence){.finding = (uint16_t)z, .rule = 1, .figures = {stay->duration}};
    }
  }
}

static void step(const void* zones, const offpath_batch* batch, offpath_evidence* out) {
  for (size_t i = 0; i < batch->size; ++i)
    judge(zones, &batch->ticks[i], batch->states[i], &out[i]);
}

OFFPATH_PLUGIN({.name = "keep_out",
                .create = create,
                .destroy = free,
                .start = step,
                .advance = step,
                .end = step})
