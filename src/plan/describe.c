#include "plan/describe.h"

#include "plan/loops.h"

#include <inttypes.h>

enum { MOST_LINES = 4 }; /* for one kernel, but for its last */

void hs_describe_grid(const hs_grid *grid, hs_text *text) {
    HS_EACH_AXIS(axis)
        if (grid->name[axis])
            hs_text_add(text, "%s%" PRId64, axis ? " x " : "", grid->cells[axis]);
}

static void describe_axes(const hs_grid *grid, const char *label, const bool chosen[HS_AXES], hs_text *text) {
    HS_EACH_AXIS(axis)
        if (chosen[axis]) {
            hs_text_add(text, "%s %c", label, grid->name[axis]);
            label = "";
        }
}

static void describe_deck(const hs_plan *plan, hs_text *text) {
    const hs_deck *deck = plan->model->deck;
    hs_text_add(text, "grid: ");
    hs_describe_grid(&deck->grid, text);
    hs_text_add(text, " cells in float%d", 8 * deck->word);
    describe_axes(&deck->grid, ", periodic along", deck->grid.periodic, text);
    hs_text_add(text, "\nfields:\n");
    for (int f = 0; f < deck->field_count; f++) {
        hs_text_add(text, "  %s: %s", deck->fields[f].name,
                    hs_model_evolves(plan->model, f) ? "evolves" : "constant");
        hs_text_add(text, "%s", deck->fields[f].layered ? ", in a layer" : "");
        describe_axes(&deck->grid, ", staggered along", deck->fields[f].staggered, text);
        hs_text_add(text, "\n");
    }
}

/* An array goes by the name of the variable that it ends as. */
static const char *name_of(const hs_program *program, const hs_task *task) {
    for (int v = 0; task->array >= 0 && v < program->graph->variable_count; v++)
        if (program->results[v] == task->array && *program->graph->stages[v].name)
            return program->graph->stages[v].name;
    return task->stage->name;
}

/* What leaves a pass, and which of that the neighbours need. */
static void describe_stores(const hs_plan *plan, const hs_program *program, const hs_pass *pass,
                            hs_text *text) {
    static const char *const verbs[] = {"writes ", "reduces ", "taps "};
    const int axis = hs_split_axis(&plan->model->deck->grid);
    const size_t start = text->length;
    for (int kind = 0; kind < HS_COUNT(verbs); kind++) {
        const char *separator =
            hs_arena_format(text->arena, "%s%s", text->length > start ? "; " : "", verbs[kind]);
        for (int t = 0, taps = 0; t < pass->task_count; t++) {
            const hs_task *task = &pass->tasks[t];
            const int own = task->stage->sink == HS_SINK_TAP ? 2 : hs_stage_reduces(task->stage);
            if (!hs_task_leaves(task) || own != kind || (own == 2 && taps++))
                continue;
            hs_text_add(text, "%s%s", separator, own == 2 ? "the probes" : name_of(program, task));
            separator = ", ";
        }
    }
    const char *separator = "; then exchanges ";
    for (int t = 0; t < pass->task_count; t++) {
        const hs_reach *halo =
            hs_task_stores(&pass->tasks[t]) ? &program->arrays[pass->tasks[t].array].halo : nullptr;
        if (halo && (halo->lo[axis] || halo->hi[axis])) {
            hs_text_add(text, "%s%s (%d below, %d above)", separator, name_of(program, &pass->tasks[t]),
                        halo->lo[axis], halo->hi[axis]);
            separator = ", ";
        }
    }
    hs_text_add(text, "%s\n", *separator == ';' ? "; then exchanges nothing" : "");
}

static void describe_kernels(const hs_plan *plain, hs_text *text) {
    const hs_model *model = plain->model;
    hs_text_add(text, "kernels, with the halos along %c that --plain exchanges between workers:\n",
                model->deck->grid.name[hs_split_axis(&model->deck->grid)]);
    for (int k = 0; k < model->kernel_count; k++) {
        int count = 0;
        hs_text last = {.arena = text->arena};
        for (int g = HS_GRAPH_STEP; g < model->graph_count; g++) {
            const hs_program *program = &plain->routines[g].programs[plain->routines[g].count - 1];
            for (const hs_pass *pass = program->passes; pass && pass < program->passes + program->pass_count;
                 pass++) {
                if (pass->tasks[pass->task_count - 1].stage->kernel != k)
                    continue;
                last = (hs_text){.arena = text->arena};
                describe_stores(plain, program, pass, &last);
                if (++count <= MOST_LINES)
                    hs_text_add(text, "  %s%s: %s", model->kernel_names[k], count > 1 ? ", continued" : "",
                                last.chars);
            }
        }
        if (count > MOST_LINES)
            hs_text_add(text, "  %s, the last of %d passes: %s", model->kernel_names[k], count, last.chars);
        if (!count)
            hs_text_add(text, "  %s: writes nothing of its own\n", model->kernel_names[k]);
    }
}

static void describe_shape(const hs_plan *plan, const hs_pass *pass, hs_text *text) {
    const hs_shape *shape = &pass->shape;
    if (pass->turned) {
        hs_text_add(text, "tiles of %d x %d threads with %d x %d points each, which store %d x %d\n",
                    shape->lanes, shape->threads / shape->lanes, shape->cells, shape->rows,
                    pass->turned->useful[0], pass->turned->useful[1]);
        return;
    }
    if (!plan->request.machine.gpu)
        hs_text_add(text, "tiles of %d x %d points in batches of %d, with %s of windows", shape->cells,
                    shape->rows, pass->loops->frame.batch, hs_text_size(pass->shared_bytes).chars);
    else if (pass->direct)
        hs_text_add(text, "a thread for each point");
    else
        hs_text_add(
            text,
            "tiles of %d x %d threads with %d x %d points each, which store %d x %d and load %d ahead%s",
            shape->lanes, shape->threads / shape->lanes, shape->cells, shape->rows, pass->useful[0],
            pass->useful[1], shape->prefetch, shape->rings > HS_RINGS_NONE ? " into shared memory" : "");
    hs_text_add(text, ", %d plane%s at a time\n", shape->chunk, hs_plural(shape->chunk));
}

static void describe_shell(const hs_pass *pass, hs_text *text) {
    int parts = 0;
    for (int i = 0; i < pass->shell_count; i++)
        parts += pass->shell[i].taps != HS_TAPS_ALONE;
    if (parts)
        hs_text_add(text, "    and a shell at the walls, in %d part%s\n", parts, hs_plural(parts));
}

static void describe_passes(const hs_plan *plan, int graph, hs_text *text) {
    static const char *const purposes[HS_GRAPH_STEP] = {[HS_GRAPH_DT] = " for dt",
                                                        [HS_GRAPH_UNTIL] = " for 'until'",
                                                        [HS_GRAPH_HISTORY] = " for the history",
                                                        [HS_GRAPH_SHOW] = " for snapshots and images"};
    const hs_program *program = plan->routines[graph].programs;
    const hs_kernel *loop = program->graph->loop;
    if (!program->pass_count || (graph < HS_GRAPH_STEP && !purposes[graph]))
        return;
    if (graph < HS_GRAPH_STEP)
        hs_text_add(text, "passes%s: %d\n", purposes[graph], program->pass_count);
    else
        hs_text_add(text, "passes%s%s: %d for every %d %s%s\n", loop ? " of " : "", loop ? loop->name : "",
                    program->pass_count, program->steps, loop ? "round" : "step", hs_plural(program->steps));
    for (int p = 0; p < program->pass_count; p++) {
        const hs_pass *pass = &program->passes[p];
        int stages = 0;
        for (int t = 0; t < pass->task_count; t++)
            stages += pass->tasks[t].sources != nullptr;
        hs_text_add(text, "  pass %d: %d stage%s; ", p + 1, stages, hs_plural(stages));
        describe_stores(plan, program, pass, text);
        hs_text_add(text, "    ");
        describe_shape(plan, pass, text);
        describe_shell(pass, text);
    }
}

static void describe_workers(const hs_plan *plan, hs_text *text) {
    const hs_grid *grid = &plan->model->deck->grid;
    hs_text_add(text, "memory per device, in %d buffer%s:\n", plan->slot_count, hs_plural(plan->slot_count));
    for (int w = 0; w < plan->request.workers; w++) {
        const hs_box cells = hs_box_overlap(plan->parts[w].owned, hs_grid_box(grid));
        hs_text_add(text, "  worker %d: cells ", w);
        HS_EACH_AXIS(axis)
            if (axis == hs_split_axis(grid) || plan->cut[axis])
                hs_text_add(text, "%" PRId64 " to %" PRId64 " along %c, ", cells.lo[axis], cells.hi[axis] - 1,
                            grid->name[axis]);
        hs_text_add(text, "%s", hs_text_size(hs_plan_bytes(plan, w)).chars);
        if (plan->mailbox_bytes)
            hs_text_add(text, ", and %s of mailboxes on the host",
                        hs_text_size(2.0 * (double)plan->mailbox_bytes).chars);
        hs_text_add(text, "\n");
    }
}

void hs_describe_plan(const hs_plan *plan, const hs_plan *plain, hs_text *text) {
    describe_deck(plan, text);
    describe_kernels(plain, text);
    for (int graph = 0; graph < plan->model->graph_count; graph++)
        describe_passes(plan, graph, text);
    describe_workers(plan, text);
}
