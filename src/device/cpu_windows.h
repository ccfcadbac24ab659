/* The rolling windows of a CPU tile, and the moving of values into and out of them. */
#ifndef HS_DEVICE_CPU_WINDOWS_H
#define HS_DEVICE_CPU_WINDOWS_H

#include "plan/loops.h"

/* Some planes of a task. */
typedef struct {
    char *const *planes; /* from the first of the box that is moved */
    int64_t origin;      /* the place in a plane where x and y would be 0 */
    int64_t pitch;
    int word;
} hs_window;

typedef struct {
    uintptr_t origin;
    hs_layout layout;
} hs_cpu_array;

/* The box may lie beyond the ends of an axis that wraps. Points in the array's hole are left as they were. */
void hs_window_load(const hs_plan *plan, hs_window window, hs_cpu_array array, hs_box box);

/* With `streams`, the values go past the caches, and need hs_window_fence before another core reads them. */
void hs_window_store(hs_window window, hs_cpu_array array, hs_box box, bool streams);
void hs_window_fence();

/* Repeats a box over a rim round it, along the axes that the frame closes. */
void hs_window_close(hs_window window, const hs_frame *frame, hs_box box, hs_reach rim);

/* Hands a box to a sink, whose operands are those of hs_task_operands. */
void hs_window_sink(hs_window window, hs_sink sink, const uint64_t operands[2], hs_box box);

#endif
