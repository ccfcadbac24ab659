/* What a checkpoint or a snapshot holds, as told by the file alone. */
#ifndef HS_IO_CONTENTS_H
#define HS_IO_CONTENTS_H

#include "io/state_file.h"

/* Its axes are in the order x, y, z. One that it lacks has one point, at 0. */
typedef struct {
    const char *name, *units; /* the second may be null */
    int rank, word;
    int64_t points[HS_AXES];
    double origin[HS_AXES], spacing[HS_AXES];
} hs_array_facts;

typedef struct {
    const char *title; /* or null */
    int64_t step, version;
    double time;
    bool checkpoint;
    hs_array_facts *arrays; /* by name; a scalar has rank 0 */
    int count;
} hs_contents;

hs_status hs_contents_read(const hs_state_file *file, hs_arena *arena, hs_contents *contents,
                           hs_error *error);

/* Reads all of an array's values. Any NaN makes both ends NaN. */
hs_status hs_contents_range(const hs_state_file *file, const hs_array_facts *array, double range[2],
                            hs_error *error);

#endif
