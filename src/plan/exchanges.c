/* Infers what the workers must send each other. */
#include "plan/planner.h"

#include <string.h>

/* A round costs a meeting, which is little beside copying this much. */
enum { ROUND_BYTES = 8 << 20, MOST_ROUNDS = 6 };

static bool widen(hs_reach *reach, hs_reach by) {
    const hs_reach before = *reach;
    *reach = hs_reach_widest(before, by);
    return memcmp(reach, &before, sizeof before) != 0;
}

static void note_loads(hs_program *program, const hs_pass *pass) {
    for (int t = 0; t < pass->task_count; t++)
        if (!pass->tasks[t].sources)
            widen(&program->arrays[pass->tasks[t].array].halo,
                  pass->variants[pass->variant_count - 1].timings[t].reach);
    for (int part = 0; part < pass->shell_count; part++)
        note_loads(program, &pass->shell[part]);
}

/* Any program may follow any other, so a variable leaves each with the halo that all of them need. It
 * may leave as another's array, whose halo must then be as deep. The first two graphs are followed by
 * a refresh instead. */
static const hs_reach *find_variable_halos(hs_plan *plan, hs_arena *arena) {
    const hs_model *model = plan->model;
    hs_reach *halos = HS_NEW(arena, hs_reach, model->variable_count);
    for (bool again = true; again;) {
        again = false;
        for (int p = 0; p < plan->program_count; p++) {
            hs_program *program = plan->programs[p];
            for (int v = 0; program->graph > &model->graphs[HS_GRAPH_HOLD] && v < model->variable_count;
                 v++) {
                again |= widen(&halos[v], program->arrays[v].halo);
                if (program->results[v] >= 0)
                    again |= widen(&program->arrays[program->results[v]].halo, halos[v]);
            }
        }
    }
    return halos;
}

static hs_transfer transfer_of(const hs_plan *plan, int slot, hs_box source, hs_box target) {
    const hs_deck *deck = plan->model->deck;
    const hs_span span = hs_plan_span(plan, slot, target);
    hs_transfer transfer = {.slot = slot,
                            .runs = 1,
                            .source = hs_plan_span(plan, slot, source).first,
                            .target = span.first,
                            .bytes = (size_t)((span.end - span.first) * deck->word)};
    if (plan->across) {
        const int second = hs_second_axis(&deck->grid);
        transfer.runs = (int)hs_box_length(target, hs_split_axis(&deck->grid));
        transfer.bytes =
            (size_t)(hs_box_length(target, second) * (second ? plan->room.hi[0] : 1) * deck->word);
    }
    return transfer;
}

/* A worker, whose points are seen so far off. */
typedef struct {
    int worker;
    int64_t shift[HS_AXES];
} image;

/* In runs of planes that are about as large as a round. */
static void add_box(const hs_plan *plan, int slot, image from, int to, hs_box box, hs_exchange *exchange,
                    hs_arena *arena) {
    const int split = hs_split_axis(&plan->model->deck->grid);
    const hs_transfer whole = transfer_of(plan, slot, box, box);
    const int64_t planes = hs_box_length(box, split),
                  parts = hs_min(planes, 1 + (int64_t)hs_transfer_bytes(&whole) / ROUND_BYTES);
    for (int64_t part = 0; part < parts; part++) {
        const hs_box target = hs_box_with(box, split, box.lo[split] + planes * part / parts,
                                          box.lo[split] + planes * (part + 1) / parts);
        hs_box source = target;
        HS_EACH_AXIS(axis)
            source = hs_box_move(source, axis, -from.shift[axis]);
        hs_transfer transfer = transfer_of(plan, slot, source, target);
        transfer.from = from.worker;
        transfer.to = to;
        HS_PUSH(arena, exchange->transfers, exchange->count, transfer);
    }
}

/* A halo may be deeper than a neighbour, or than a period, so each piece and each period of the axes up to
 * this one is tried. */
static void ask_neighbours(const hs_plan *plan, const hs_array *array, int to, image from, int axis,
                           hs_exchange *exchange, hs_arena *arena) {
    const hs_grid *grid = &plan->model->deck->grid;
    const hs_box wanted = hs_box_grow(plan->parts[to].owned, array->halo);
    if (axis < 0) {
        hs_box target = hs_box_overlap(plan->parts[from.worker].owned, array->stage->box);
        bool own = from.worker == to;
        HS_EACH_AXIS(a) {
            target = hs_box_move(target, a, from.shift[a]);
            own &= !from.shift[a];
        }
        target = hs_box_overlap(wanted, target);
        if (!own && !hs_box_empty(target))
            add_box(plan, array->slot, from, to, target, exchange, arena);
        return;
    }
    const int64_t period = grid->cells[axis];
    const bool repeats = plan->cut[axis] && grid->periodic[axis];
    const int64_t last = repeats ? hs_floor_div(wanted.hi[axis] - 1, period) : 0;
    const int stride = (axis > 0 ? plan->pieces[0] : 1) * (axis > 1 ? plan->pieces[1] : 1);
    for (int64_t turn = repeats ? hs_floor_div(wanted.lo[axis], period) : 0; turn <= last; turn++)
        for (int piece = 0; piece < plan->pieces[axis]; piece++) {
            image next = from;
            next.worker += piece * stride;
            next.shift[axis] = turn * period;
            const hs_box has = hs_box_move(plan->parts[next.worker].owned, axis, next.shift[axis]);
            if (has.lo[axis] < wanted.hi[axis] && has.hi[axis] > wanted.lo[axis])
                ask_neighbours(plan, array, to, next, axis - 1, exchange, arena);
        }
}

static void add_transfers(const hs_plan *plan, const hs_array *array, hs_exchange *exchange,
                          hs_arena *arena) {
    bool crosses = false;
    HS_EACH_AXIS(axis)
        crosses |= plan->cut[axis] && (array->halo.lo[axis] || array->halo.hi[axis]);
    if (crosses)
        widen(&exchange->depth, array->halo);
    for (int to = 0; crosses && to < plan->request.workers; to++)
        ask_neighbours(plan, array, to, (image){}, HS_AXES - 1, exchange, arena);
}

static void fill_mailboxes(hs_plan *plan, hs_exchange *exchange) {
    size_t sent[HS_MOST_WORKERS] = {}, arrived[HS_MOST_WORKERS] = {};
    int64_t busiest = 0;
    for (int i = 0; i < exchange->count; i++) {
        hs_transfer *t = &exchange->transfers[i];
        t->offset = sent[t->from];
        t->arrival = arrived[t->to];
        sent[t->from] += hs_transfer_bytes(t);
        arrived[t->to] += hs_plan_rank(plan, t->from) != hs_plan_rank(plan, t->to) ? hs_transfer_bytes(t) : 0;
        busiest = hs_max(busiest, (int64_t)sent[t->from]);
        plan->inbox_bytes = (size_t)hs_max((int64_t)plan->inbox_bytes, (int64_t)arrived[t->to]);
    }
    plan->mailbox_bytes = (size_t)hs_max((int64_t)plan->mailbox_bytes, busiest);
    const int64_t wanted = plan->request.machine.gpu ? hs_ceil_div(busiest, ROUND_BYTES) : 1;
    exchange->rounds = (int)hs_min(MOST_ROUNDS, plan->request.forced_rounds ? plan->request.forced_rounds
                                                                            : hs_max(1, wanted));
    for (int i = 0; i < exchange->count; i++) {
        hs_transfer *t = &exchange->transfers[i];
        t->round =
            (int)((t->offset + hs_transfer_bytes(t) / 2) * (size_t)exchange->rounds / (sent[t->from] + 1));
    }
}

void hs_plan_split(hs_plan *plan, hs_arena *arena) {
    for (int p = 0; p < plan->program_count; p++)
        for (int i = 0; i < plan->programs[p]->pass_count; i++)
            note_loads(plan->programs[p], &plan->programs[p]->passes[i]);
    const hs_reach *halos = find_variable_halos(plan, arena);
    hs_plan_make_parts(plan, arena);
    for (int p = 0; p < plan->program_count; p++) {
        const hs_program *program = plan->programs[p];
        for (int i = 0; i < program->pass_count; i++) {
            hs_pass *pass = &program->passes[i];
            for (int t = 0; t < pass->task_count; t++)
                if (hs_task_stores(&pass->tasks[t]))
                    add_transfers(plan, &program->arrays[pass->tasks[t].array], &pass->exchange, arena);
            fill_mailboxes(plan, &pass->exchange);
        }
    }
    const hs_array *entering = plan->routines[HS_GRAPH_INITIAL].programs->arrays;
    for (int field = 0; field < plan->model->deck->field_count; field++) {
        add_transfers(plan, &entering[field], &plan->intake, arena);
        add_transfers(plan, &(hs_array){entering[field].stage, field, halos[field]}, &plan->refresh, arena);
    }
    fill_mailboxes(plan, &plan->intake);
    fill_mailboxes(plan, &plan->refresh);
}
