#include "plan/search.h"

#include "plan/cost_gpu.h"
#include "plan/turn.h"

#include "launch.h"

#include <math.h>
#include <string.h>

enum {
    MOST_LOOP = 5600, /* instructions that unrolling may make, in all the loops that share a cache */
    LAST_AXIS = 1 << (HS_AXES - 1),
    WAVES_BYTES = 32 << 10, /* of a field, for each multiprocessor */
    MOST_REACH = 256,       /* across a plane, of any tile */
};
constexpr double OVERDRAFT = 1.12;      /* of registers, by an estimate that may be wrong */
constexpr double RIVAL_SLOWNESS = 1.35; /* the most, by the model */

typedef struct {
    const hs_plan *plan;
    const hs_grid *grid;
    const hs_machine *machine;
    const hs_shape *forced;
    hs_search *search;
    bool rough;
    hs_box seamless;
    hs_box needed;          /* holds the points of all the tasks */
    const hs_pass *upright; /* while turned tiles are tried: the pass that they are to stand in */
    hs_pass best;
    hs_arena *arena;
} fitter;

static bool allowed(int forced, int value) {
    return !forced || forced == value;
}

static int or_else(int forced, int value) {
    return forced ? forced : value;
}

/* The model tells least well how many registers a thread needs, and what blocks gain by keeping abreast, so
 * candidates should differ in those. It also misjudges how a turned tile's points are best laid out. */
bool hs_same_kind(const hs_pass *a, const hs_pass *b) {
    const hs_shape *s = &a->shape, *t = &b->shape;
    return a->direct == b->direct && !a->turned == !b->turned && s->cells * s->rows == t->cells * t->rows &&
           (!a->turned || s->cells == t->cells) && s->threads == t->threads && s->paced == t->paced &&
           s->eager == t->eager && s->prefetch == t->prefetch &&
           (s->keep == t->keep || (s->threads > HS_WARP && hs_max(s->keep, t->keep) < HS_KEEP_NEVER)) &&
           (s->rings == t->rings || s->threads > HS_WARP);
}

static double worth_timing(const fitter *f) {
    return !f->search->pool
               ? f->best.seconds
               : fmin(RIVAL_SLOWNESS * f->best.seconds, f->search->pooled > HS_MOST_RIVALS
                                                            ? f->search->pool[HS_MOST_RIVALS].seconds
                                                            : INFINITY);
}

static hs_pass stand_upright(const fitter *f, const hs_pass *turned) {
    hs_pass pass = *f->upright, *kept = HS_NEW(f->arena, hs_pass, 1);
    *kept = *turned;
    pass.turned = kept;
    pass.shape = turned->shape;
    pass.instructions = turned->instructions;
    pass.seconds = turned->seconds;
    return pass;
}

static void offer(fitter *f, const hs_pass *pass) {
    if (pass->seconds >= worth_timing(f))
        return;
    const hs_pass upright = f->upright ? stand_upright(f, pass) : *pass;
    pass = &upright;
    if (pass->seconds < f->best.seconds)
        f->best = *pass;
    int place = 0;
    while (place < f->search->pooled && !hs_same_kind(&f->search->pool[place], pass))
        place++;
    if (!f->search->pool || (place < f->search->pooled && f->search->pool[place].seconds <= pass->seconds))
        return;
    f->search->pooled += place == f->search->pooled && f->search->pooled <= HS_MOST_RIVALS;
    for (place = (int)hs_min(place, HS_MOST_RIVALS);
         place && f->search->pool[place - 1].seconds > pass->seconds; place--)
        f->search->pool[place] = f->search->pool[place - 1];
    f->search->pool[place] = *pass;
}

/* Null unless the walls at the ends of the march change nothing that lasts from one iteration to the next. */
static const hs_pipeline *make_ends(const fitter *f, const hs_pass *pass, const hs_pipeline *pipeline) {
    hs_pipeline *ends = HS_NEW(f->arena, hs_pipeline, 1);
    *ends =
        hs_pipeline_make(f->grid, pass, pipeline->walls | LAST_AXIS, true, pass->shape.prefetch, f->arena);
    bool same =
        memcmp(ends->timings, pipeline->timings, (size_t)pass->task_count * sizeof *ends->timings) == 0;
    for (int t = 0; same && t < pass->task_count; t++) {
        const hs_read *read = nullptr;
        for (int r = -1; (read = hs_pipeline_next_read(pass, ends, t, &r));)
            same &= hs_read_matters(pass, pipeline, t, r) || (!read->offset[0] && !read->offset[1]);
    }
    return same ? ends : nullptr;
}

/* Does without the last variant, if the others can all have ends. */
static void absorb_ends(const fitter *f, hs_pass *pass) {
    hs_pass absorbed = *pass;
    for (int v = --absorbed.variant_count - 1; v >= 0; v--)
        if (!(absorbed.variants[v].ends = make_ends(f, pass, &absorbed.variants[v])))
            return;
    absorbed.clear = hs_box_with(pass->clear, 2, pass->box.lo[2], pass->box.hi[2]);
    *pass = absorbed;
}

/* Left until a pass has been chosen. */
static void gather_ends(const hs_grid *grid, hs_pass *pass, hs_arena *arena) {
    for (hs_pipeline *pipeline = pass->variants; pipeline < pass->variants + pass->variant_count; pipeline++)
        if (pipeline->ends) {
            hs_pipeline *ends = HS_NEW(arena, hs_pipeline, 1);
            *ends = *pipeline->ends;
            ends->unroll = pipeline->unroll;
            hs_pipeline_gather(grid, pass, ends, arena);
            pipeline->ends = ends;
        }
}

/* Tiles that share their rims must go at one speed, so they had better all run the same code, unless some
 * walls bring much more than a few choices. */
static bool walls_are_light(const hs_pass *pass, hs_walls taken, hs_walls walls) {
    double with = 0, without = 0;
    for (const hs_task *task = pass->tasks; task < pass->tasks + pass->task_count; task++) {
        const hs_weight *more = &task->stage->weights[taken | walls], *less = &task->stage->weights[taken];
        if (hs_task_vanishes(task, taken) && !hs_task_vanishes(task, taken | walls))
            return false;
        with += task->sources ? more->instructions - more->cases[0] - more->cases[1] - more->cases[2] : 0;
        without += task->sources ? less->instructions - less->cases[0] - less->cases[1] - less->cases[2] : 0;
    }
    return with <= 2 * without;
}

/* For tiles clear of every wall that some are clear of, for those at the sides, and for those at the ends of
 * the march. */
static void make_variants(const fitter *f, hs_pass *pass) {
    if (hs_tile_ragged(f->plan, pass))
        pass->clear = f->seamless; /* vectors that may straddle the end of a row take the place of a wall */
    const hs_box clear = hs_box_overlap(pass->clear, pass->region);
    hs_walls present = 0, everywhere = 0;
    HS_EACH_AXIS(axis) {
        present |= (hs_walls)(hs_box_length(clear, axis) < hs_box_length(pass->region, axis)) << axis;
        everywhere |= (hs_walls)(!hs_box_length(clear, axis) || hs_box_length(pass->gap, axis)) << axis;
    }
    present |= everywhere;
    /* Turned tiles that take several waves need not go at one speed. */
    const bool abreast =
        f->grid->dimensions == 3 && (!f->upright || hs_box_volume(pass->box) * pass->graph->word <
                                                        (int64_t)WAVES_BYTES * f->machine->multiprocessors);
    if (abreast && !hs_tile_ragged(f->plan, pass) && walls_are_light(pass, everywhere, present & 3))
        everywhere |= present & 3;
    /* The tiles at the ends of a short march would hardly leave the slow code for those. */
    if (abreast && hs_is_one_wave(f->machine, pass) && walls_are_light(pass, everywhere, present)) {
        everywhere = present;
        pass->clear = hs_box_with(pass->clear, 2, pass->box.lo[2], pass->box.hi[2]);
    }
    const hs_walls wanted[HS_MOST_VARIANTS] = {everywhere, (present & 3) | everywhere, present};
    for (int v = pass->direct || pass->taps == HS_TAPS_ALONE ? HS_MOST_VARIANTS - 1 : 0; v < HS_MOST_VARIANTS;
         v++)
        if (!pass->variant_count || wanted[v] != wanted[v - 1])
            pass->variants[pass->variant_count++] =
                hs_pipeline_make(f->grid, pass, wanted[v], !pass->direct, pass->shape.prefetch, f->arena);
    if (pass->variant_count > 1 && present & ~everywhere & LAST_AXIS)
        absorb_ends(f, pass);
}

static void try_direct_tile(fitter *f, hs_pass pass, int lanes, int threads, const hs_work *work) {
    pass.shape.lanes = pass.useful[0] = lanes;
    pass.shape.threads = threads;
    pass.useful[1] = threads / lanes;
    pass.resident = (int)hs_min(f->machine->blocks, f->machine->threads / threads * 3 / 4);
    hs_time_pass(f->plan, &pass, work, INFINITY);
    if (!pass.reduction_count)
        pass.shape.chunk = (int)hs_min(pass.shape.chunk, 16); /* so that tiles side by side share the cache */
    offer(f, &pass);
}

/* Its threads trade nothing, so a short row takes no more lanes than it has points. */
static void try_direct(fitter *f, hs_pass pass) {
    enum { THREADS = 256 };
    const int64_t width =
        hs_max(1, hs_box_length(hs_plan_share(f->plan, &pass), 0) - hs_box_length(pass.gap, 0));
    pass.direct = true;
    pass.shape = (hs_shape){.cells = 1, .rows = 1};
    make_variants(f, &pass);
    const hs_work work = hs_count_work(f->plan, &pass, pass.variants, 0);
    pass.instructions = (int)work.instructions;
    if (f->grid->dimensions < 3) {
        const int lanes = (int)hs_min(THREADS, hs_round_up(width, HS_WARP));
        try_direct_tile(f, pass, lanes, lanes, &work);
        return;
    }
    const int lanes = width <= THREADS / 2 ? (int)hs_round_up(width, 4) : 2 * HS_WARP;
    try_direct_tile(f, pass, lanes, THREADS, &work);
    if (hs_is_one_wave(f->machine, &pass)) /* smaller blocks share out more evenly */
        try_direct_tile(f, pass, lanes, THREADS / 2, &work);
}

/* False where the halo leaves nothing. */
static bool leave_halo(hs_pass *pass, int axis, int below, int above) {
    const hs_shape *shape = &pass->shape;
    const int points = axis ? shape->threads / shape->lanes * shape->rows : shape->lanes * shape->cells;
    pass->halo[axis] = (int)hs_round_up(below, axis ? 1 : shape->cells);
    pass->useful[axis] = points - pass->halo[axis] - above;
    pass->useful[axis] -= pass->useful[axis] % (axis ? hs_tile_row_alignment(pass) : hs_tile_alignment(pass));
    return pass->useful[axis] > 0;
}

/* A tile that holds all of an axis needs no halo along it, but for any points beyond the walls. */
static bool span(const fitter *f, hs_pass *pass, int axis) {
    const int64_t cells = f->grid->cells[axis], each = axis ? pass->shape.rows : pass->shape.cells;
    if (f->plan->request.forced_spans == HS_NO || f->plan->cut[axis] || hs_box_length(pass->gap, axis) ||
        hs_box_length(pass->region, axis) < hs_box_length(pass->box, axis))
        return false;
    if (f->plan->wraps[axis])
        return hs_box_length(pass->box, axis) == cells && cells % each == 0 &&
               !hs_tile_ragged(f->plan, pass) && leave_halo(pass, axis, 0, 0) && pass->useful[axis] >= cells;
    return leave_halo(pass, axis, (int)(pass->box.lo[axis] - f->needed.lo[axis]),
                      (int)(f->needed.hi[axis] - pass->box.hi[axis])) &&
           hs_tile_ranges(pass, pass->box, axis).total == 1;
}

static bool lay_out(const fitter *f, hs_pass *pass, hs_reach reach) {
    for (int axis = 0; axis < 2; axis++) {
        pass->spans[axis] = reach.lo[axis] + reach.hi[axis] > 0 && span(f, pass, axis);
        if (!pass->spans[axis] && !leave_halo(pass, axis, reach.lo[axis], reach.hi[axis]))
            return false;
    }
    return true;
}

static void try_paces(fitter *f, hs_pass pass, const hs_work *works) {
    const bool may_pace = f->machine->multiprocessors * pass.resident < 1 << (31 - HS_PACE_BITS) &&
                          f->grid->dimensions == 3 && !f->upright &&
                          hs_pipeline_meets(&pass, pass.variants) && hs_box_equal(pass.gap, (hs_box){}) &&
                          pass.taps != HS_TAPS_ALONE;
    for (pass.shape.paced = HS_NO; pass.shape.paced <= (may_pace ? HS_YES : HS_NO); pass.shape.paced++) {
        if (may_pace && !allowed(f->forced->paced, pass.shape.paced))
            continue;
        hs_time_pass(f->plan, &pass, works, worth_timing(f));
        offer(f, &pass);
    }
}

static bool has_registers(const fitter *f, const hs_pass *pass, int blocks) {
    return pass->registers <= (f->search->may_spill ? 2 : OVERDRAFT) *
                                  hs_register_limit(f->machine, blocks * pass->shape.threads);
}

/* With the most blocks for which there are just too few registers, and with the most that have enough. */
static void try_width(fitter *f, hs_pass pass, const hs_work *works) {
    const hs_machine *machine = f->machine;
    for (int v = 0; v < pass.variant_count; v++)
        pass.shared_bytes =
            (int)hs_max(pass.shared_bytes,
                        hs_min(INT32_MAX / 2, hs_ring_start(&pass, &pass.variants[v], pass.task_count)));
    pass.resident = (int)hs_min(hs_min(machine->blocks, machine->threads / pass.shape.threads),
                                hs_shared_room(machine, pass.shared_bytes));
    for (int tried = 0; pass.resident > 0; pass.resident--) {
        const int limit = hs_register_limit(machine, pass.resident * pass.shape.threads);
        if (limit == tried ||
            (pass.resident > 1 && limit < HS_MOST_REGISTERS && pass.registers > OVERDRAFT * limit))
            continue;
        try_paces(f, pass, works);
        tried = limit;
        if (pass.registers * OVERDRAFT <= limit)
            return;
    }
}

static void try_tile(fitter *f, hs_pass pass, const hs_work *works, hs_reach reach) {
    if (!has_registers(f, &pass, 1) || !lay_out(f, &pass, reach))
        return;
    const int widths[] = {pass.useful[0], pass.useful[0] & -(HS_SECTOR_BYTES / pass.graph->word)};
    for (int i = 0;
         i < HS_COUNT(widths) && widths[i] > 0 && (i == 0 || (widths[1] != widths[0] && !pass.spans[0]));
         i++) {
        pass.useful[0] = widths[i];
        try_width(f, pass, works);
    }
}

/* Unrolled by its longest window, the loop moves no value between registers. Otherwise it moves them all once
 * a turn. */
static void choose_unroll(hs_pipeline *pipeline, hs_work *w, int sharing) {
    if (pipeline->unroll * w->instructions * sharing > MOST_LOOP && pipeline->unroll > 2) {
        const int fitting = (int)(((double)MOST_LOOP / sharing - w->registers) / w->instructions) / 2 * 2;
        pipeline->unroll = fitting > 2 ? fitting : 1;
        w->instructions += w->registers * (fitting > 2 ? 2.0 / fitting : 1);
    }
    if (pipeline->slab_count && !pipeline->barriers) /* shared memory has two halves, taken in turn */
        pipeline->unroll += pipeline->unroll % 2;
}

/* The next size of block to try: one that shares out evenly, or just enough for all the rows. */
static int more_threads(const fitter *f, const hs_pass *pass, int lanes, int threads) {
    const int64_t even = threads < 128 ? 128 : hs_round_up(threads + 1, 128),
                  enough = hs_round_up(lanes * hs_ceil_div(hs_box_length(f->needed, 1), pass->shape.rows),
                                       HS_WARP);
    return (int)(enough > threads && enough < even ? enough : even);
}

static void try_thread(fitter *f, hs_pass pass, const int *live_planes) {
    hs_work works[HS_MOST_VARIANTS] = {};
    for (int v = 0; v < pass.variant_count; v++) {
        hs_pipeline_gather(f->grid, &pass, &pass.variants[v], f->arena);
        works[v] = hs_count_work(f->plan, &pass, &pass.variants[v], live_planes[v]);
        choose_unroll(&pass.variants[v], &works[v], pass.variant_count + !hs_box_equal(pass.gap, (hs_box){}));
        pass.instructions +=
            (int)works[v].instructions * (pass.variants[v].unroll + (pass.variants[v].ends ? 2 : 0));
        /* Few tiles take the later variants, so they may spill. */
        pass.registers = (int)hs_max(pass.registers, v ? works[v].registers * 3 / 4 : works[v].registers);
    }

    const hs_reach reach = hs_tile_reach(&pass, &pass.variants[pass.variant_count - 1]);
    const bool flat = f->grid->dimensions < 3; /* then a tile is one warp */
    for (int lanes = flat ? HS_WARP : f->rough ? 8 : 4; lanes <= HS_WARP; lanes *= 2)
        for (int threads = flat ? HS_WARP : 64; threads <= (flat ? HS_WARP : 1024);
             threads = more_threads(f, &pass, lanes, threads)) {
            pass.shape.lanes = lanes;
            pass.shape.threads = threads;
            if (f->rough && !flat && (threads < 256 || threads > 512))
                continue;
            if (flat || (allowed(f->forced->lanes, lanes) && allowed(f->forced->threads, threads)))
                try_tile(f, pass, works, reach);
        }
}

/* Whether the same planes have been tried in the same places already. */
static bool is_repeat(const hs_pass *pass, hs_map *tried) {
    int (*places)[3] = hs_arena_take(tried->arena, (size_t)pass->task_count + 1, sizeof *places);
    const hs_timing *timings = pass->variants[pass->variant_count - 1].timings;
    for (int t = 0; t < pass->task_count; t++)
        memcpy(places[t], (int[]){timings[t].ring, timings[t].kept, timings[t].lag}, sizeof *places);
    memcpy(places[pass->task_count], (int[]){pass->shape.prefetch, pass->shape.cells, 0}, sizeof *places);
    void **seen = hs_map_slot(tried, places, ((size_t)pass->task_count + 1) * sizeof *places);
    const bool repeat = *seen;
    *seen = tried;
    return repeat;
}

static void try_loads(fitter *f, const hs_pass *bare, hs_map *tried) {
    const int dimensions = f->grid->dimensions, words = bare->graph->word / 4;
    const int most = HS_MOST_REGISTERS * (f->search->may_spill ? 2 : 1);
    hs_pass pass = {};
    int live_planes[HS_MOST_VARIANTS] = {};
    for (int cells = or_else(f->forced->cells, dimensions < 3 ? HS_ROW_ALIGNMENT : 4); cells >= 1;
         cells /= 2) {
        if (!allowed(f->forced->cells, cells) || HS_ROW_ALIGNMENT % cells)
            continue;
        pass.shape.cells = cells;
        if (!pass.variant_count || (f->plan->wraps[0] && f->grid->cells[0] % (2 * cells))) {
            pass = *bare;
            pass.shape.cells = cells;
            make_variants(f, &pass);
            for (int v = 0; v < pass.variant_count; v++)
                live_planes[v] = hs_live_planes(&pass, &pass.variants[v], f->arena);
        }
        if (is_repeat(&pass, tried))
            return;
        for (int rows = f->upright ? 8 : dimensions == 3 ? 4 : 1; rows >= 1; rows -= 1 + (rows > 4)) {
            pass.shape.rows = rows;
            if (live_planes[0] * cells * rows * words < most &&
                (dimensions < 3 || allowed(f->forced->rows, rows)))
                try_thread(f, pass, live_planes);
        }
    }
}

/* The ways to load that can win. In 2D a plane is small, so many must be on their way, and registers are
 * quicker than shared memory; in 3D both are scarce. */
static void try_pipelines(fitter *f, hs_pass pass) {
    static const struct {
        int dimensions, rings, keep, prefetch;
        bool rough;
    } ways[] = {
        {1, HS_RINGS_NONE, HS_KEEP_FIRST, 0, true},    {2, HS_RINGS_ALL, HS_KEEP_FIRST, 4, false},
        {2, HS_RINGS_ALL, HS_KEEP_LATE, 4, false},     {2, HS_RINGS_ALL, HS_KEEP_LATE, 2, true},
        {2, HS_RINGS_NONE, HS_KEEP_FIRST, 4, false},   {2, HS_RINGS_NONE, HS_KEEP_FIRST, 2, false},
        {3, HS_RINGS_ALL, HS_KEEP_LATE, 2, false},     {3, HS_RINGS_ALL, HS_KEEP_LATE, 1, true},
        {3, HS_RINGS_ALL, HS_KEEP_NEVER, 2, false},    {3, HS_RINGS_ALL, HS_KEEP_NEVER, 1, false},
        {3, HS_RINGS_ACROSS, HS_KEEP_LATE, 2, false},  {3, HS_RINGS_ACROSS, HS_KEEP_LATE, 1, false},
        {3, HS_RINGS_ACROSS, HS_KEEP_NEVER, 1, false}, {3, HS_RINGS_NONE, HS_KEEP_FIRST, 1, true},
    };
    hs_map tried = {.arena = f->arena};
    const hs_shape forced = f->grid->dimensions > 1 ? *f->forced : (hs_shape){};
    for (int i = 0; i < HS_COUNT(ways); i++) {
        pass.shape.rings = or_else(forced.rings, ways[i].rings);
        pass.shape.keep = or_else(forced.keep, ways[i].keep);
        pass.shape.prefetch = or_else(forced.prefetch, ways[i].prefetch);
        if (ways[i].dimensions != f->grid->dimensions || (f->rough && !ways[i].rough))
            continue;
        for (pass.shape.eager = HS_NO; pass.shape.eager <= (ways[i].dimensions == 3 ? HS_YES : HS_NO);
             pass.shape.eager++)
            if (ways[i].dimensions < 3 || allowed(forced.eager, pass.shape.eager))
                try_loads(f, &pass, &tried);
    }
}

/* Its pipeline tells what halos it needs. */
static void try_turned(fitter *f, hs_pass upright, const hs_pipeline *full) {
    fitter turned = *f;
    hs_pass pass = hs_pass_turn(&upright, f->arena);
    hs_map tried = {.arena = f->arena};
    upright.variants[upright.variant_count++] = *full;
    turned.plan = hs_plan_turn(f->plan, f->arena);
    turned.grid = &turned.plan->model->deck->grid;
    turned.seamless = hs_box_turn(f->seamless);
    turned.needed = hs_box_turn(f->needed);
    turned.upright = &upright;
    pass.shape = (hs_shape){.rings = HS_RINGS_NONE, .keep = HS_KEEP_FIRST, .eager = HS_YES};
    try_loads(&turned, &pass, &tried);
    f->best = turned.best;
}

static hs_box seamless(const hs_pass *pass, hs_reach reach) {
    return hs_box_with(pass->clear, 0, pass->clear.lo[0] + reach.lo[0], pass->clear.hi[0] - reach.hi[0]);
}

hs_box hs_clear_of_seam(const hs_grid *grid, const hs_pass *pass, hs_arena *arena) {
    const hs_pipeline full = hs_pipeline_full(grid, pass, arena);
    return seamless(pass, hs_pipeline_reach(pass, &full));
}

hs_pass hs_search_tiles(const hs_plan *plan, const hs_pass *bare, hs_search *search, hs_arena *arena) {
    const hs_grid *grid = &plan->model->deck->grid;
    const hs_pipeline full = hs_pipeline_full(grid, bare, arena);
    const hs_reach reach = hs_pipeline_reach(bare, &full);
    const bool can_be_direct = hs_pass_can_be_direct(bare);
    const bool may_march = search->fitting != HS_FIT_DIRECT && full.unroll <= HS_MOST_REGISTERS &&
                           hs_max(reach.lo[0] + reach.hi[0], reach.lo[1] + reach.hi[1]) <= MOST_REACH;
    const bool may_turn = may_march && grid->dimensions == 2 && bare->taps != HS_TAPS_ALONE;
    const int turned = or_else(plan->request.forced_turned, search->turned);
    fitter f = {.plan = plan,
                .grid = grid,
                .machine = &plan->request.machine,
                .forced = &plan->request.forced_shape,
                .search = search,
                .rough = search->fitting == HS_FIT_ROUGHLY,
                .seamless = seamless(bare, reach),
                .best = *bare,
                .arena = arena};
    f.best.seconds = INFINITY;
    for (int t = 0; t < bare->task_count; t++)
        f.needed = hs_box_hull(f.needed, bare->tasks[t].stage->box);
    if (can_be_direct && !plan->request.forced_steps)
        try_direct(&f, *bare);
    if (may_march && !(may_turn && turned == HS_YES))
        try_pipelines(&f, *bare);
    if (may_turn && turned != HS_NO)
        try_turned(&f, *bare, &full);
    if (can_be_direct && isinf(f.best.seconds))
        try_direct(&f, *bare);
    while (search->pooled && search->pool[search->pooled - 1].seconds >= RIVAL_SLOWNESS * f.best.seconds)
        search->pooled--;
    gather_ends(grid, &f.best, arena);
    for (int i = 0; i < search->pooled; i++)
        gather_ends(grid, &search->pool[i], arena);
    return f.best;
}
