/* What passes between the monitor and a detector, whatever language the detector is written in. */
#ifndef OFFPATH_PLUGIN_H
#define OFFPATH_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Where one track is at one tick. Lengths are in scene units (the scene is centred on 0 and about
 * 1 across) and durations are in ticks, so nothing here depends on the tracker's units. */
typedef struct offpath_tick {
  float x, y;
  float dx, dy;   /* the step since the previous tick; 0 at the start */
  float dt;       /* how long that step took: 1 as a rule, more after a long gap, 0 at the start,
                     and under 1 for what is left over when the track ends */
  float gap;      /* the time between the two points that this tick was interpolated from */
  float age;      /* the time since the track's first point */
  uint32_t index; /* how many ticks this track has had before this one */
} offpath_tick;

#define OFFPATH_FIGURES 4

/* What a detector holds against one track right now. It arrives zeroed. */
typedef struct offpath_evidence {
  float value;      /* finite, on any scale; higher is more unusual */
  uint16_t finding; /* which of the detector's findings words the reason */
  uint16_t rule;    /* not 0 if a rule is broken, which alerts whatever the calibration says */
  float figures[OFFPATH_FIGURES]; /* for the finding's wording, in scene units and ticks */
} offpath_evidence;

/* Different tracks, one tick each. A state is zeroed before its track starts, is aligned to 64
 * bytes, and holds no pointers: it may be moved between calls. */
typedef struct offpath_batch {
  size_t size;
  void* const* states;
  const offpath_tick* ticks;
} offpath_batch;

#ifdef __cplusplus
}
#endif

#endif
