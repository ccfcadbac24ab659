/* The body of a CUDA pass whose tiles march: a loop over planes for each variant. */
#include "emit/cuda_march.h"

#include <inttypes.h>

/* The fewest between two tests of a ramp, since the assembler overlaps no work across one. */
enum { GUARDED_INSTRUCTIONS = 80 };

/* Of the board. With a second barrier in each iteration, one is enough. */
static const char *half(const hs_march *p) {
    return p->pipeline->barriers ? "0" : "u % 2";
}

/* After how many threads along an axis the neighbours wrap round; or 0. */
static int64_t period_of(const hs_march *p, int axis) {
    const int each = axis ? p->pass->shape.rows : p->pass->shape.cells;
    return p->pass->spans[axis] && p->plan->wraps[axis] ? p->plan->model->deck->grid.cells[axis] / each : 0;
}

/* Rings give whole vectors. */
static hs_reach rim_of(const hs_march *p, int task) {
    const hs_timing *timing = &p->pipeline->timings[task];
    const int unit = timing->ring ? p->pass->shape.cells : 1;
    hs_reach rim = timing->rim;
    rim.lo[0] = (int)hs_round_up(rim.lo[0], unit);
    rim.hi[0] = (int)hs_round_up(rim.hi[0], unit);
    return rim;
}

/* Declares the wide copy of a plane where it is first needed. */
static const char *wide_plane(hs_march *p, int source, int age) {
    const int key[] = {source, age};
    const char **name = (const char **)hs_map_slot(&p->named, key, sizeof key);
    if (!*name) {
        const hs_reach rim = rim_of(p, source);
        *name = hs_cuda_name(p->arena, hs_arena_format(p->arena, "w%d_", age), p->pass, source);
        hs_text_line(p->text, "real %s[%s][%s] = {};", *name,
                     hs_print_sum(p->arena, "ROWS", rim.lo[1] + rim.hi[1]),
                     hs_print_sum(p->arena, "CELLS", rim.lo[0] + rim.hi[0]));
        if (age >= p->pipeline->timings[source].kept)
            hs_text_line(p->text, "hs_surround<%d, %d>(%s, %s[%d]);", rim.lo[1], rim.lo[0], *name,
                         hs_march_window(p, source), age);
    }
    return *name;
}

static void print_gather(hs_march *p, const hs_gather *gather) {
    const hs_shape *shape = &p->pass->shape;
    const hs_reach rim = rim_of(p, gather->source);
    const char *wide = wide_plane(p, gather->source, gather->age);
    const int row = rim.lo[1] + gather->row, column = rim.lo[0] + gather->column;
    if (p->pipeline->timings[gather->source].ring)
        hs_text_line(p->text, "%s::fetch(tile, &%s[%d][%d], %s, %d, %d);", hs_march_ring(p, gather->source),
                     wide, row, column, hs_march_ring_plane(p, gather->source, gather->age), gather->row,
                     gather->column);
    else if (gather->slab >= 0)
        hs_text_line(p->text, "board::fetch(&%s[%d][%d], %s, %d, %d);", wide, row, column, half(p),
                     p->pipeline->slabs[gather->slab].place, (int)hs_floor_div(gather->row, shape->rows));
    else
        hs_text_line(p->text, "%s[%d][%d] = hs_beside<%d, LANES, %" PRId64 ">(%s[%d][%d]);", wide, row,
                     column, (int)hs_floor_div(gather->column, shape->cells), period_of(p, 0), wide, row,
                     rim.lo[0] + (int)hs_modulo(gather->column, shape->cells));
}

static const char *spell_read(hs_march *p, int t, int r) {
    const hs_task *task = &p->pass->tasks[t];
    const hs_read *read = &task->stage->reads[r];
    if (!hs_read_matters(p->pass, p->pipeline, t, r))
        return "(real)0";
    const int source = task->sources[r], age = hs_read_age(p->pipeline, t, source, read);
    const hs_reach rim = rim_of(p, source);
    if (!read->offset[0] && !read->offset[1] && age >= p->pipeline->timings[source].kept)
        return hs_arena_format(p->arena, "%s[%d][r][j]", hs_march_window(p, source), age);
    return hs_arena_format(p->arena, "%s[%s][%s]", wide_plane(p, source, age),
                           hs_print_sum(p->arena, "r", rim.lo[1] + read->offset[1]),
                           hs_print_sum(p->arena, "j", rim.lo[0] + read->offset[0]));
}

static void print_compute(hs_march *p, int t) {
    const hs_task *task = &p->pass->tasks[t];
    hs_spelling spelling = hs_cuda_spelling(p->arena, p->plan, p->pass, t);
    spelling.walls = p->pipeline->walls;
    spelling.index[0] = "tile.x + j";
    spelling.index[1] = "tile.y + r";
    spelling.index[2] = hs_march_plane(p, t);
    spelling.by_plane = p->rare || p->plan->upright ? 0 : 1 << 2;
    spelling.at[0] = "hs_at(CELLS, 0, tile.x, j, ";
    spelling.at[p->plan->upright ? 2 : 1] = hs_arena_format(p->arena, "hs_at(%d, %d, tile.y, r, ",
                                                            hs_tile_row_alignment(p->pass), p->pass->halo[1]);
    for (int r = 0; r < task->stage->read_count; r++)
        spelling.reads[r] = spell_read(p, t, r);
    hs_spelling upright = spelling;
    if (p->plan->upright) {
        upright.deck = p->plan->upright->model->deck;
        upright.walls = hs_walls_turn(spelling.walls);
        upright.index[1] = spelling.index[2];
        upright.index[2] = spelling.index[1];
    }
    hs_text_line(p->text, "HS_EACH(r, ROWS) HS_EACH(j, CELLS) {");
    hs_text_line(p->text, "%s[0][r][j] = %s;", hs_march_window(p, t),
                 hs_print_stage(task->stage, &upright, p->text));
    hs_text_line(p->text, "}");
    if (hs_pass_gives(p->pass, t))
        hs_print_exit(p, t, spelling.index);
}

static void print_post(const hs_march *p, int s) {
    const hs_slab *slab = &p->pipeline->slabs[s];
    hs_text_line(p->text, "board::post(%s, %d, %s[%d][%d]);", half(p), slab->place,
                 hs_march_window(p, slab->source), slab->age, slab->row);
}

/* After the barrier, all have finished with the planes that the rings' new ones replace. */
static void print_intake(hs_march *p) {
    const hs_pass *pass = p->pass;
    const hs_pipeline *pipeline = p->pipeline;
    const bool rings = pass->shape.rings > HS_RINGS_NONE;
    for (int t = 0; t < pass->task_count; t++)
        if (!pass->tasks[t].sources && !pipeline->timings[t].idle && !pipeline->timings[t].ring)
            hs_print_load(p, t);
    for (int s = 0; s < pipeline->slab_count && !pipeline->barriers; s++)
        print_post(p, s);
    if (rings)
        hs_text_line(p->text, "hs_copies_await<%d>();", pass->shape.prefetch - 1);
    if (p->pass->pace)
        hs_text_line(p->text, "pace.hold(done + u);");
    if (hs_pipeline_meets(pass, pipeline))
        hs_text_line(p->text, "__syncthreads();");
    if (p->pass->pace)
        hs_text_line(p->text, "pace.mark();");
    for (int t = 0; t < pass->task_count; t++)
        if (pipeline->timings[t].ring)
            hs_print_fill(p, t);
    if (rings)
        hs_text_line(p->text, "hs_copies_close();");
    for (int t = 0; t < pass->task_count; t++) {
        const hs_timing *timing = &pipeline->timings[t];
        if (timing->ring && timing->kept < timing->window)
            hs_text_line(p->text, "HS_EACH(r, ROWS) %s::fetch(tile, %s[%d][r], %s, r, 0);",
                         hs_march_ring(p, t), hs_march_window(p, t), timing->kept,
                         hs_march_ring_plane(p, t, timing->kept));
    }
}

static void print_iteration(hs_march *p) {
    const hs_pass *pass = p->pass;
    const hs_pipeline *pipeline = p->pipeline;
    print_intake(p);
    int guards = 0, start = pipeline->first;
    int unguarded = GUARDED_INSTRUCTIONS;
    for (int t = 0, g = 0, s = 0; t < pass->task_count; t++) {
        const hs_task *task = &pass->tasks[t];
        if (!task->sources || pipeline->timings[t].idle)
            continue;
        if (pass->ramped && pipeline->timings[t].start > start && unguarded >= GUARDED_INSTRUCTIONS) {
            start = pipeline->timings[t].start;
            hs_text_line(p->text, "if (done + u >= %d) {", start - pipeline->first);
            guards++;
            unguarded = 0;
        }
        unguarded +=
            task->stage->weights[pipeline->walls].instructions * pass->shape.cells * pass->shape.rows;
        const int posted = s;
        for (; pipeline->barriers && s < pipeline->slab_count && pipeline->slabs[s].before == t; s++)
            print_post(p, s);
        if (s > posted)
            hs_text_line(p->text, "__syncthreads();");
        hs_text_line(p->text, "/* %s, step %d of %d */", task->stage->name, task->substep + 1, pass->steps);
        for (; g < pipeline->gather_count && pipeline->gathers[g].before == t; g++)
            print_gather(p, &pipeline->gathers[g]);
        print_compute(p, t);
    }
    while (guards--)
        hs_text_line(p->text, "}");
    for (int t = 0; t < pass->task_count; t++)
        if (pipeline->timings[t].window > pipeline->timings[t].kept + 1)
            hs_text_line(p->text, "hs_age(%s);", hs_march_window(p, t));
}

/* A loop that has barriers loses nothing by more exits. */
static void print_iterations(hs_march p, const hs_pipeline *pipeline) {
    p.rare = pipeline != p.pipeline; /* so it is not worth the time to compile it unrolled */
    p.pipeline = pipeline;
    p.named = (hs_map){.arena = p.arena};
    hs_text_line(p.text, p.rare ? "_Pragma(\"unroll 1\") for (int u = 0; u < UNROLL; u++) {"
                                : "HS_EACH(u, UNROLL) {");
    if (hs_pipeline_meets(p.pass, pipeline) && pipeline->unroll > 2)
        hs_text_line(p.text, "if (u && u %% 2 == 0 && k + u >= end) goto marched;");
    print_iteration(&p);
    hs_text_line(p.text, "}");
}

/* Those in which no task is at a wall of the last axis. */
static hs_span clear_iterations(const hs_march *p) {
    hs_span clear = {-HS_FAR, HS_FAR};
    for (int t = 0; t < p->pass->task_count; t++) {
        const hs_timing *timing = &p->pipeline->timings[t];
        if (p->pass->tasks[t].sources && !timing->idle) {
            clear.first = hs_max(clear.first, p->pass->tasks[t].stage->clear.lo[2] + timing->lag);
            clear.end = hs_min(clear.end, p->pass->tasks[t].stage->clear.hi[2] + timing->lag);
        }
    }
    return clear;
}

static void print_variant(hs_march *p) {
    const hs_pipeline *pipeline = p->pipeline;
    hs_text *text = p->text;
    if (pipeline->slab_count)
        hs_text_line(text, "typedef hs_board<CELLS, LANES, %d, %d, %d, %" PRId64 ", real> board;",
                     hs_slab_pitch(p->pass, pipeline), pipeline->places, pipeline->spare_rows,
                     period_of(p, 1));

    hs_print_addresses(p);
    for (int t = 0; t < p->pass->task_count; t++) {
        const hs_timing *timing = &pipeline->timings[t];
        if (timing->ring)
            hs_print_ring(p, t);
        if (timing->window > timing->kept)
            hs_text_line(text, "real %s[%d][ROWS][CELLS] = {};", hs_march_window(p, t), timing->window);
    }
    hs_text_line(text, "constexpr int UNROLL = %d;", pipeline->unroll);
    hs_text_line(text, "const int first = %s, end = %s;",
                 hs_print_sum(p->arena, "tile.lo[2]", pipeline->first),
                 hs_print_sum(p->arena, "tile.hi[2]", pipeline->last));
    if (hs_cuda_begins_late(p->pass))
        hs_text_line(text, "hs_pass_begin(launch);");
    hs_text_line(text, "#pragma unroll 1");
    hs_text_line(text, "for (int k = first, done = 0; k < end; k += UNROLL, done += UNROLL) {");
    if (pipeline->ends) {
        const hs_span clear = clear_iterations(p);
        hs_text_line(text, "if (__builtin_expect(k < %" PRId64 " || k + UNROLL > %" PRId64 ", 0)) {",
                     clear.first, clear.end);
        print_iterations(*p, pipeline->ends);
        hs_text_line(text, "continue;");
        hs_text_line(text, "}");
    }
    print_iterations(*p, pipeline);
    hs_text_line(text, "}");
}

/* The test that a tile needs none of the walls that a variant lacks. */
static const char *clear_of(const hs_pass *pass, hs_walls lacking, hs_arena *arena) {
    hs_text test = {.arena = arena};
    HS_EACH_AXIS(axis)
        if (lacking >> axis & 1)
            hs_text_add(&test, "%shs_within(tile, %d, %" PRId64 ", %" PRId64 ")", test.length ? " && " : "",
                        axis, pass->clear.lo[axis], pass->clear.hi[axis]);
    return test.chars;
}

void hs_print_cuda_pipelines(const hs_plan *plan, const hs_pass *pass, hs_text *text) {
    const int last = pass->variant_count - 1;
    if (pass->pace)
        hs_text_line(text, "hs_pace<%d, %d> pace;\n    pace.join();",
                     plan->request.machine.multiprocessors * pass->resident, pass->pace);
    for (int v = 0; v <= last; v++) {
        const hs_pipeline *pipeline = &pass->variants[v];
        if (v < last)
            hs_text_line(text, v ? "} else if (%s) {" : "if (%s) {",
                         clear_of(pass, pass->variants[last].walls & ~pipeline->walls, text->arena));
        else
            hs_text_line(text, v ? "} else {" : "{");
        print_variant(&(hs_march){.plan = plan,
                                  .pass = pass,
                                  .pipeline = pipeline,
                                  .ragged = hs_tile_ragged(plan, pass) && pipeline->walls & 1,
                                  .arena = text->arena,
                                  .text = text});
    }
    hs_text_line(text, "}");
    hs_text_line(text, "marched:;");
    if (pass->pace)
        hs_text_line(text, "pace.leave();");
    if (pass->shape.rings > HS_RINGS_NONE)
        hs_text_line(text, "hs_copies_await<0>();");
}
