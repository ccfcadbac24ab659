/* How a marching CUDA tile reads and writes the arrays. */
#include "emit/cuda_march.h"

#include <inttypes.h>
#include <string.h>

/* The start of a vector of so many points, moved into the arrays. One that is ragged may then wrap. */
static const char *column_of(const hs_march *p, const char *x, const char *points, bool ragged) {
    if (p->plan->wraps[0] && (ragged || !hs_tile_ragged(p->plan, p->pass)))
        return hs_cuda_place(p->arena, p->plan, 0, x, INT64_MAX);
    return hs_arena_format(p->arena, "hs_clamp(%s, launch.held_lo[0], launch.held_hi[0] - %s)", x, points);
}

/* Rings of one width share the offsets of their pieces. Gives the task of the tallest. */
static int leading_ring(const hs_march *p, int task) {
    const hs_timing *timings = p->pipeline->timings;
    const hs_box own = hs_ring_box(p->pass, &timings[task]);
    int leader = -1;
    for (int t = 0; t < p->pass->task_count; t++) {
        const hs_box box = hs_ring_box(p->pass, &timings[t]);
        if (timings[t].ring && box.lo[0] == own.lo[0] && box.hi[0] == own.hi[0] &&
            (leader < 0 || timings[t].rim.hi[1] > timings[leader].rim.hi[1]))
            leader = t;
    }
    return leader;
}

void hs_print_ring(const hs_march *p, int t) {
    const hs_timing *timings = p->pipeline->timings;
    const hs_box box = hs_ring_box(p->pass, &timings[t]);
    const hs_reach reach = hs_pipeline_reach(p->pass, p->pipeline);
    const char *name = hs_march_ring(p, t);
    int top = 0;
    for (int other = 0; other < p->pass->task_count; other++)
        top = (int)hs_min(top, timings[other].ring ? -timings[other].rim.lo[1] : 0);
    hs_text_line(p->text,
                 "typedef hs_ring<real, CELLS, ROWS, LANES, %d, %" PRId64 ", %d, %" PRId64 ", %" PRId64
                 ", %" PRId64 ", %" PRId64 ", %d, %s> %s;",
                 p->pass->shape.threads, hs_ring_start(p->pass, p->pipeline, t), timings[t].ring, box.lo[0],
                 hs_box_length(box, 0), box.lo[1], hs_box_length(box, 1), top,
                 hs_tile_on_sectors(p->pass) ? "false" : "true", name);
    if (leading_ring(p, t) != t)
        return;
    hs_text_line(p->text, "int columns_%s[%s::turns];", name, name);
    hs_text_line(p->text, "place at_%s[%s::turns];", name, name);
    hs_text_line(p->text, "HS_EACH(n, %s::turns) {", name);
    hs_text_line(p->text, "const int x = %s::x(tile, n), y = %s::y(tile, n);", name, name);
    hs_text_line(p->text, "columns_%s[n] = %s;", name,
                 column_of(p, "x", "16 / (int)sizeof(real)", p->ragged));
    hs_text_line(p->text, "const bool needed = x < tile.hi[0] + %d && y < tile.hi[1] + %d;", reach.hi[0],
                 reach.hi[1]);
    hs_text_line(p->text, "at_%s[n] = !needed ? HS_NOWHERE : %s * PITCH + columns_%s[n];", name,
                 hs_cuda_place(p->arena, p->plan, 1, "y", INT64_MAX), name);
    hs_text_line(p->text, "}");
}

void hs_print_addresses(const hs_march *p) {
    const hs_plan *plan = p->plan;
    hs_text *text = p->text;
    const int64_t period = plan->model->deck->grid.cells[0];
    hs_text_line(text, "const int column = %s;", column_of(p, "tile.x", "CELLS", false));
    hs_text_line(text, "int rows[ROWS];");
    hs_text_line(text, "place at[ROWS];");
    hs_text_line(text, "const place home = tile.y * PITCH + tile.x;");
    hs_text_line(text, "bool stores[ROWS];");
    hs_text_line(text, "HS_EACH(r, ROWS) {");
    hs_text_line(text, "rows[r] = %s;", hs_cuda_place(p->arena, plan, 1, "tile.y + r", INT64_MAX));
    hs_text_line(text, "at[r] = rows[r] * PITCH + column;");
    hs_text_line(text, "stores[r] = hs_stores(tile, 0, tile.x, CELLS) && hs_stores(tile, 1, tile.y + r);");
    hs_text_line(text, "}");
    if (p->ragged) {
        hs_text_line(text, "int wrapped[CELLS];");
        hs_text_line(text, "HS_EACH(j, CELLS) wrapped[j] = hs_wrap(tile.x + j, %" PRId64 ") - column;",
                     period);
    }
}

/* A field in a layer has offsets of its own, and a thread's cells are all in its hole or all out. */
static const char *row_address(const hs_march *p, int task, const char *prefix, const char *z) {
    const char *array = hs_cuda_name(p->arena, prefix, p->pass, task),
               *layout = hs_cuda_layout(p->arena, p->pass, task);
    if (layout)
        return hs_arena_format(p->arena, "%s + (decltype(+PLANE))hs_layout_offset(%s, column, rows[r], %s)",
                               array, layout, z);
    return hs_arena_format(p->arena,
                           p->pass->tasks[task].sources ? "%s + ((%s) * PLANE + home) + r * PITCH"
                                                        : "%s + (%s * PLANE + at[r])",
                           array, z);
}

/* While the pipeline fills and drains, a load takes a plane that is needed again, which is in the cache. */
static const char *loaded_plane(const hs_march *p, int task) {
    const hs_reach own = p->pipeline->timings[task].reach, widest = hs_pipeline_reach(p->pass, p->pipeline);
    /* Loads that reach nearly as far share their sums. */
    const bool nearly = widest.lo[2] + widest.hi[2] - own.lo[2] - own.hi[2] <= 2;
    const hs_reach *reach = nearly ? &widest : &own;
    const char *first = hs_print_sum(p->arena, "tile.lo[2]", -reach->lo[2]),
               *last = hs_print_sum(p->arena, "tile.hi[2]", reach->hi[2] - 1);
    const int64_t beyond = hs_max(reach->lo[2], reach->hi[2]);
    if (p->plan->wraps[2])
        return hs_cuda_place(
            p->arena, p->plan, 2,
            hs_arena_format(p->arena, "hs_clamp(%s, %s, %s)", hs_march_plane(p, task), first, last), beyond);
    return hs_arena_format(p->arena, "hs_clamp(%s, %s, %s)", hs_march_plane(p, task),
                           hs_cuda_place(p->arena, p->plan, 2, first, beyond),
                           hs_cuda_place(p->arena, p->plan, 2, last, beyond));
}

/* Named once for all the rings that take it, or the compiler works it out again for each. */
static const char *plane_offset(hs_march *p, int task) {
    const char *z = loaded_plane(p, task);
    const char **name = (const char **)hs_map_slot(&p->named, z, strlen(z));
    if (!*name) {
        *name = hs_arena_format(p->arena, "plane%d", task);
        hs_text_line(p->text, "const auto %s = %s * PLANE;", *name, z);
    }
    return *name;
}

void hs_print_fill(hs_march *p, int task) {
    const hs_pass *pass = p->pass;
    const hs_timing *timing = &p->pipeline->timings[task];
    const hs_box box = hs_ring_box(pass, timing);
    const char *name = hs_march_ring(p, task), *leader = hs_march_ring(p, leading_ring(p, task));
    const int64_t period = p->plan->model->deck->grid.cells[0];
    const char *plane = plane_offset(p, task);
    hs_text_line(p->text,
                 "HS_EACH(n, %s::turns) if (%s::fills<%" PRId64 ", %" PRId64
                 ">(n) & (at_%s[n] != HS_NOWHERE))",
                 name, name, hs_max(box.lo[1], pass->halo[1] - timing->reach.lo[1]),
                 hs_min(box.hi[1], pass->halo[1] + pass->useful[1] + timing->reach.hi[1]), leader);
    hs_text_line(p->text, "    %s::fill(%s, n, %s + (%s + at_%s[n])%s);", name,
                 hs_march_ring_plane(p, task, 0), hs_cuda_name(p->arena, "in", pass, task), plane, leader,
                 p->ragged ? hs_arena_format(p->arena, ", columns_%s[n], %" PRId64, leader, period) : "");
}

void hs_print_load(const hs_march *p, int task) {
    const char *z = loaded_plane(p, task), *layout = hs_cuda_layout(p->arena, p->pass, task);
    const char *address = row_address(p, task, "in", z), *into = hs_march_window(p, task);
    const char *load =
        p->ragged
            ? hs_arena_format(p->arena, "HS_EACH(j, CELLS) %s[0][r][j] = (%s)[wrapped[j]];", into, address)
            : hs_arena_format(p->arena, "hs_load<CELLS>(%s[0][r], %s);", into, address);
    if (layout) {
        hs_text_line(p->text, "HS_EACH(r, ROWS) HS_EACH(j, CELLS) %s[0][r][j] = 0;", into);
        load = hs_arena_format(p->arena, "if (!hs_in_hole(%s, column, rows[r], %s)) %s", layout, z, load);
    }
    hs_text_line(p->text, "HS_EACH(r, ROWS) %s", load);
}

static void print_reduction(const hs_march *p, int t, const char *const index[HS_AXES]) {
    const char *own = hs_cuda_name(p->arena, "own", p->pass, t);
    hs_text_line(p->text, "if (hs_stores(tile, 2, %s)) {", index[2]);
    hs_text_line(p->text, "real given[ROWS * CELLS];");
    hs_text_line(p->text, "HS_EACH(r, ROWS) HS_EACH(j, CELLS)");
    hs_text_line(p->text,
                 "    given[r * CELLS + j] = stores[r] && hs_stores(tile, 0, tile.x + j) && %s ? %s[0][r][j] "
                 ": %s.nothing();",
                 hs_cuda_within(p->arena, p->pass, p->pass->tasks[t].stage, index), hs_march_window(p, t),
                 own);
    hs_text_line(p->text, "%s.add(given);", own);
    hs_text_line(p->text, "}");
}

/* A vector may run into the padding, but not into another worker's points. */
void hs_print_exit(const hs_march *p, int t, const char *const index[HS_AXES]) {
    const hs_task *task = &p->pass->tasks[t];
    if (hs_stage_reduces(task->stage)) {
        print_reduction(p, t, index);
        return;
    }
    const char *z = index[2], *layout = hs_cuda_layout(p->arena, p->pass, t),
               *out = hs_cuda_name(p->arena, "out", p->pass, t), *from = hs_march_window(p, t);
    const char *wanted =
        task->stage->sink == HS_SINK_TAP ? hs_arena_format(p->arena, " && %s", out)
        : layout ? hs_arena_format(p->arena, " && !hs_in_hole(%s, column, rows[r], %s)", layout, z)
                 : "";
    hs_text_line(p->text, "HS_EACH(r, ROWS) if (stores[r] && hs_stores(tile, 2, %s)%s)", z, wanted);
    if (task->stage->sink == HS_SINK_TAP)
        hs_text_line(p->text, "    hs_tap<CELLS>(tile, %s, %s, tile.x, tile.y + r, %s, %s[0][r]);",
                     hs_cuda_name(p->arena, "table", p->pass, t), out, z, from);
    else if (p->plan->cut[0])
        hs_text_line(p->text,
                     "    HS_EACH(j, CELLS) if (hs_stores(tile, 0, tile.x + j)) (%s)[j] = %s[0][r][j];",
                     row_address(p, t, "out", z), from);
    else
        hs_text_line(p->text, "    hs_store<CELLS>(%s, %s[0][r]);", row_address(p, t, "out", z), from);
}
