/* What one worker did, and when. It belongs to that worker's thread. */
#ifndef HS_BASE_TIMELINE_H
#define HS_BASE_TIMELINE_H

#include <stdint.h>

typedef enum { HS_TRACK_KERNELS, HS_TRACK_COPIES, HS_TRACK_ARRIVALS, HS_TRACK_THREAD, HS_TRACKS } hs_track;

typedef struct {
    const char *name; /* a literal; null between events */
    int64_t step;
    hs_track track;
    double start, end; /* wall times */
} hs_event;

typedef struct {
    hs_event present; /* what the thread is doing, which also names the work that it gives its device */
    hs_event *events;
    int count, room; /* with no room, nothing is traced */
} hs_timeline;

static inline bool hs_timeline_is_open(const hs_timeline *timeline) {
    return timeline->count < timeline->room;
}

/* The name and the step are those of `cause`. */
static inline void hs_timeline_add(hs_timeline *timeline, hs_event cause, hs_track track, double start,
                                   double end) {
    if (cause.name && hs_timeline_is_open(timeline))
        timeline->events[timeline->count++] = (hs_event){cause.name, cause.step, track, start, end};
}

#endif
