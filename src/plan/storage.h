/* The host's view of an array's layout. */
#ifndef HS_PLAN_STORAGE_H
#define HS_PLAN_STORAGE_H

#include "base/box.h"
#include "base/shared_code.h"
#include "position.h"

#include "layout.h"
#include "selection.h"

typedef struct {
    int64_t first, end;
} hs_span;

/* Points whose rows, and whose planes, are evenly spaced in memory. */
typedef struct {
    hs_box box;
    int64_t first, pitch, plane;
} hs_piece;

typedef struct {
    hs_piece items[2 * HS_AXES];
    int count;
} hs_pieces;

/* Any worker's points are within `stored`, and its rows and planes are no larger than those of `room`. */
hs_layout hs_layout_make(hs_box stored, hs_box room, int dimensions, hs_box hole);

static inline int64_t hs_layout_at(hs_layout layout, const int64_t point[HS_AXES]) {
    return hs_layout_offset(layout, (int)point[0], (int)point[1], (int)point[2]);
}

/* The points of a box that lie outside the hole. */
hs_pieces hs_layout_pieces(hs_layout layout, hs_box box);

/* Other memory that holds a box: the place of its first point, and the steps from there, in values. */
typedef struct {
    char *first;
    int64_t pitch, plane;
} hs_strided;

/* The origin of an array may lie outside its memory, so it is a number and no pointer. */
static inline void *hs_host_pointer(uintptr_t origin, int64_t bytes) {
    return (void *)(origin + (uintptr_t)bytes); /* NOLINT(performance-no-int-to-ptr) */
}

#endif
