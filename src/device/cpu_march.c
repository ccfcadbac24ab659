#include "device/cpu_march.h"

#include "device/cpu_windows.h"

#include "call.h"
#include "tap_table.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

typedef void loop_function(const hs_call *call);

/* A task's ring of planes, which is empty where it uses another's or none. */
typedef struct {
    char **planes; /* goes round three times, and this is the start of the second, so no index wraps */
    int count;
    int at, lag; /* the plane k - lag is number `at`, when the march is at k */
    hs_layout layout;
    hs_box leaving; /* the points of the tile that leave the pass */
} ring;

/* A loop's part in the march of one tile. */
typedef struct {
    loop_function *functions[HS_ALL_WALLS + 1]; /* by the walls that concern a box */
    hs_box needed;
    hs_box vectors, clear; /* that, in whole vectors; and those that no wall concerns */
} turn;

struct hs_march {
    const hs_plan *plan;
    const hs_pass *pass;
    const hs_loops *loops;
    ring *rings; /* by task */
    turn *turns; /* by loop */
    char *const **operands;
    /* Of the tile: */
    hs_box tile;
    int64_t origin, first, end;
    const hs_invocation *invocation;
    hs_call call;
};

static void find_functions(const hs_march_host *host, const hs_loop *loop, void *library, turn *turn) {
    for (hs_walls walls = 0; walls <= HS_ALL_WALLS; walls++) {
        char name[48];
        snprintf(name, sizeof name, "hs_loop_%d_walls_%u", loop->function, hs_loop_variant(loop, walls));
        if (!(*(void **)&turn->functions[walls] = dlsym(library, name)))
            hs_error_set(host->error, HS_MACHINE_FAILED, "the compiled code lacks %s", name);
    }
}

static void lay_out_rings(hs_march *m, char *memory, char **planes) {
    const hs_frame *frame = &m->loops->frame;
    memory += frame->margin * m->plan->model->deck->word;
    for (int t = 0; t < m->pass->task_count; t++) {
        const int count = hs_ring_planes(m->loops, frame, t);
        const int64_t bytes = frame->plane * hs_window_word(m->plan, m->pass, t);
        m->rings[t] = (ring){.planes = planes + count,
                             .count = count,
                             .layout = hs_plan_layout(m->plan, m->pass->tasks[t].stage->hole)};
        for (int n = 0; n < 3 * count; n++)
            *planes++ = memory + n % count * bytes;
        memory += count * bytes;
    }
}

hs_march *hs_march_make(const hs_march_host *host, const hs_pass *pass, void *library) {
    const hs_loops *loops = pass->loops;
    size_t planes = 0;
    for (int t = 0; t < pass->task_count; t++)
        planes += (size_t)hs_ring_planes(loops, &loops->frame, t);
    hs_march *m = host->allocate(host->device, sizeof *m);
    char **table = host->allocate(host->device, 3 * planes * sizeof *table);
    const hs_march made = {.plan = host->plan,
                           .pass = pass,
                           .loops = loops,
                           .rings = host->allocate(host->device, (size_t)pass->task_count * sizeof(ring)),
                           .turns = host->allocate(host->device, (size_t)loops->count * sizeof(turn)),
                           .operands =
                               host->allocate(host->device, (size_t)pass->task_count * sizeof(void *))};
    if (host->error->status != HS_OK)
        return nullptr;
    *m = made;
    lay_out_rings(m, host->memory, table);
    for (int i = 0; i < loops->count; i++) {
        const hs_loop *loop = &loops->items[i];
        for (int n = 0; n < loop->member_count; n++)
            m->rings[loop->members[n].task].lag = loop->lag;
        if (!loop->loads)
            find_functions(host, loop, library, &m->turns[i]);
    }
    return m;
}

/* Vectors start a whole number of them from `phase`. */
static void cut_into_vectors(const hs_loop *loop, int64_t phase, int64_t lanes, turn *turn) {
    const hs_box needed = turn->needed;
    turn->vectors = hs_box_with(needed, 0, needed.lo[0] - hs_modulo(needed.lo[0] - phase, lanes),
                                needed.hi[0] + hs_modulo(phase - needed.hi[0], lanes));
    const int64_t lo = loop->clear.lo[0], hi = loop->clear.hi[0];
    const hs_box clear =
        hs_box_with(loop->clear, 0, lo <= needed.lo[0] ? -HS_FAR : lo + hs_modulo(phase - lo, lanes),
                    hi >= needed.hi[0] ? HS_FAR : hi - hs_modulo(hi - phase, lanes));
    HS_EACH_AXIS(axis) {
        const int64_t first = hs_within(clear.lo[axis], turn->vectors.lo[axis], turn->vectors.hi[axis]);
        turn->clear =
            hs_box_with(turn->clear, axis, first, hs_within(clear.hi[axis], first, turn->vectors.hi[axis]));
    }
}

/* Unlike a GPU's threads, a core computes only the points that each loop is needed at. */
static void enter_tile(hs_march *m, hs_box tile) {
    const hs_frame *frame = &m->loops->frame;
    const int64_t lanes = HS_VECTOR_BYTES / m->plan->model->deck->word;
    int64_t phase = HS_FAR;
    hs_box hull = {};
    m->tile = tile;
    m->first = HS_FAR;
    m->end = -HS_FAR;
    for (int i = 0; i < m->loops->count; i++) {
        const hs_loop *loop = &m->loops->items[i];
        const hs_box needed =
            hs_loops_needed(&m->plan->model->deck->grid, frame, tile, loop->box, loop->reach);
        m->turns[i].needed = hs_box_empty(needed) ? (hs_box){} : needed;
        if (hs_box_empty(needed))
            continue;
        hull = hs_box_hull(hull, needed);
        m->first = hs_min(m->first, needed.lo[2] + loop->lag);
        m->end = hs_max(m->end, needed.hi[2] + loop->lag);
        phase = loop->loads ? phase : hs_min(phase, needed.lo[0]);
    }
    for (int i = 0; i < m->loops->count; i++)
        cut_into_vectors(&m->loops->items[i], phase, lanes, &m->turns[i]);
    for (int t = 0; t < m->pass->task_count; t++)
        if (hs_task_leaves(&m->pass->tasks[t]))
            m->rings[t].leaving = hs_loops_needed(&m->plan->model->deck->grid, frame, tile,
                                                  m->pass->tasks[t].stage->box, (hs_reach){});
    const int64_t left = hull.lo[0] - frame->before[0];
    m->origin = -(hull.lo[1] - frame->before[1]) * frame->pitch - (left - hs_modulo(left - phase, lanes));
}

/* From the plane z on, when the march is at k. */
static char *const *planes_of(const hs_march *m, int task, int64_t k, int64_t z) {
    const hs_lodging lodging = m->loops->lodgings[task];
    const ring *ring = &m->rings[lodging.home];
    return ring->planes + ring->at + (z + lodging.shift - (k - ring->lag));
}

static hs_window window_of(const hs_march *m, int task, int64_t k, int64_t z) {
    return (hs_window){planes_of(m, task, k, z), m->origin, m->loops->frame.pitch,
                       hs_window_word(m->plan, m->pass, task)};
}

static hs_cpu_array array_of(const hs_march *m, int task) {
    return (hs_cpu_array){m->invocation->operands[task][0], m->rings[task].layout};
}

static hs_box batch_of(const hs_march *m, int index, int64_t k) {
    const hs_box needed = m->turns[index].needed;
    const int64_t z = k - m->loops->items[index].lag;
    return hs_box_with(needed, 2, hs_max(z, needed.lo[2]), hs_min(z + m->loops->frame.batch, needed.hi[2]));
}

/* A box falls into three parts along an axis, of which the middle one is clear of the walls. */
static int cut_part(hs_box box, hs_box clear, int axis, int part, int *start) {
    *start = (int)(part ? hs_max(box.lo[axis], (part == 1 ? clear.lo : clear.hi)[axis]) : box.lo[axis]);
    return (int)(part < 2 ? hs_min(box.hi[axis], (part == 1 ? clear.hi : clear.lo)[axis]) : box.hi[axis]) -
           *start;
}

static void compute_planes(hs_march *m, const turn *turn, hs_box box, hs_walls ends) {
    hs_call *call = &m->call;
    for (int down = 0; down < 3; down++) {
        call->height = cut_part(box, turn->clear, 1, down, &call->y);
        for (int across = 0; across < 3 && call->height > 0; across++) {
            call->width = cut_part(turn->vectors, turn->clear, 0, across, &call->x);
            call->first = m->origin + call->y * call->pitch + call->x;
            if (call->width > 0)
                turn->functions[ends | (down != 1) << 1 | (across != 1)](call);
        }
    }
}

static void compute(hs_march *m, int index, int64_t k, hs_box box) {
    const hs_loop *loop = &m->loops->items[index];
    hs_call *call = &m->call;
    for (int part = 0; part < 3; part++) {
        call->depth = cut_part(box, m->turns[index].clear, 2, part, &call->z);
        if (call->depth <= 0)
            continue;
        for (int i = 0; i < loop->operand_count; i++)
            m->operands[i] = planes_of(m, loop->operands[i], k, call->z);
        compute_planes(m, &m->turns[index], box, (part != 1) << 2);
    }
}

/* Where it may, a band of rows goes through all the planes, so that each finds those before it in the nearest
 * cache. */
static void compute_bands(hs_march *m, int index, int64_t k, hs_box box) {
    const int substep = m->pass->tasks[m->loops->items[index].members->task].substep;
    const int rounds = m->pass->graph->loop ? substep : 0;
    m->call.uniforms = m->invocation->uniforms + (ptrdiff_t)substep * m->pass->graph->uniform_count;
    m->call.round = (int)(m->invocation->round + rounds);
    m->call.step = m->invocation->step + substep - rounds;
    const int axis = m->loops->items[index].plane_by_plane ? 2 : 1,
              size = axis == 2 ? 1 : m->loops->frame.band;
    for (int64_t at = box.lo[axis]; at < box.hi[axis]; at += size)
        compute(m, index, k, hs_box_with(box, axis, at, hs_min(at + size, box.hi[axis])));
}

/* What follows the making of a box of a task. */
static void hand_on(const hs_march *m, int index, int64_t k, hs_box box) {
    const hs_frame *frame = &m->loops->frame;
    const hs_task *task = &m->pass->tasks[index];
    if (frame->closed[0] || frame->closed[1])
        hs_window_close(window_of(m, index, k, box.lo[2]), frame, box,
                        m->pass->variants[0].timings[index].rim);
    if (!hs_task_leaves(task) || hs_box_empty(box = hs_box_overlap(box, m->rings[index].leaving)))
        return;
    const hs_window window = window_of(m, index, k, box.lo[2]);
    if (task->stage->sink)
        hs_window_sink(window, task->stage->sink, m->invocation->operands[index], box);
    else
        hs_window_store(window, array_of(m, index), box, frame->streams);
}

static bool is_tapped(const hs_address operands[2], hs_box box) {
    const int *table = hs_host_pointer(operands[1], 0);
    return operands[0] && box.hi[2] > table[HS_TAPS_Z] &&
           box.lo[2] < table[HS_TAPS_Z] + table[HS_TAPS_PLANES];
}

static void take_turn(hs_march *m, int index, int64_t k) {
    const hs_loop *loop = &m->loops->items[index];
    const hs_box box = batch_of(m, index, k);
    const int first = loop->members->task;
    if (box.lo[2] >= box.hi[2] ||
        (m->pass->tasks[first].stage->sink == HS_SINK_TAP && !is_tapped(m->invocation->operands[first], box)))
        return;
    if (loop->loads)
        hs_window_load(m->plan, window_of(m, first, k, box.lo[2]), array_of(m, first), box);
    else
        compute_bands(m, index, k, box);
    for (const hs_member *member = loop->members; member < loop->members + loop->member_count; member++)
        if (member->output >= 0)
            hand_on(m, member->task, k, box);
}

static void march_tile(hs_march *m) {
    const int batch = m->loops->frame.batch;
    for (int64_t k = m->first; k < m->end; k += batch) {
        for (int i = 0; i < m->loops->count; i++)
            take_turn(m, i, k);
        for (ring *ring = m->rings; ring < m->rings + m->pass->task_count; ring++)
            if (ring->count)
                ring->at += batch - (ring->at + batch >= ring->count ? ring->count : 0);
    }
}

void hs_march_run(hs_march *march, const hs_invocation *invocation) {
    const hs_shape *shape = &march->pass->shape;
    const int64_t size[] = {shape->cells, shape->rows, shape->chunk};
    march->invocation = invocation;
    march->call =
        (hs_call){.pitch = march->loops->frame.pitch, .windows = march->operands, .dials = invocation->dials};
    for (int64_t number = 0, count = hs_box_tile_count(invocation->box, size); number < count; number++) {
        const hs_box tile = hs_box_tile(invocation->box, size, number);
        if (!hs_box_equal(tile, march->tile))
            enter_tile(march, tile);
        march_tile(march);
    }
    if (march->loops->frame.streams)
        hs_window_fence();
}
