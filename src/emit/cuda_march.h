/* What the files that print a marching CUDA tile share.
 *
 * A task's window is `v3_u[age][row][cell]`, in registers. A plane that is read across x or y is
 * copied to `w1_3_u`, which has a rim for the values of the neighbouring threads. The youngest planes of a
 * loaded task may be in `ring3_u` instead. */
#ifndef HS_EMIT_CUDA_MARCH_H
#define HS_EMIT_CUDA_MARCH_H

#include "emit/printer.h"

/* One variant of a pass, as it is printed. */
typedef struct {
    const hs_plan *plan;
    const hs_pass *pass;
    const hs_pipeline *pipeline;
    bool ragged;  /* a vector may straddle the end of a periodic row */
    bool rare;    /* these iterations are only for the ends of the march */
    hs_map named; /* what this iteration has declared so far */
    hs_arena *arena;
    hs_text *text;
} hs_march;

static inline const char *hs_march_window(const hs_march *p, int task) {
    return hs_cuda_name(p->arena, "v", p->pass, task);
}

static inline const char *hs_march_plane(const hs_march *p, int task) {
    return hs_print_sum(p->arena, "k + u", -p->pipeline->timings[task].lag);
}

static inline const char *hs_march_ring(const hs_march *p, int task) {
    return hs_cuda_name(p->arena, "ring", p->pass, task);
}

static inline const char *hs_march_ring_plane(const hs_march *p, int task, int age) {
    return hs_arena_format(p->arena, "%s::plane<UNROLL>(done, u, %d)", hs_march_ring(p, task), age);
}

/* cuda_memory.c */

/* Before the loop. */
void hs_print_addresses(const hs_march *p);
void hs_print_ring(const hs_march *p, int t);

/* In it: a plane from memory into a ring or into registers, and one to its array or its sink. */
void hs_print_fill(hs_march *p, int task);
void hs_print_load(const hs_march *p, int task);
void hs_print_exit(const hs_march *p, int t, const char *const index[HS_AXES]);

#endif
