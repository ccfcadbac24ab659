/* Runs a program's passes, with the halo exchange and the reductions that follow each.
 *
 *   compute lane:   edges | interior                                  | next pass
 *   copy lane:            | to my mailbox | the next round |
 *   arrivals lane:                        | from theirs    | the next round |
 */
#include "run/team.h"

#include <string.h>

static hs_address address_of(const hs_worker *worker, int slot, int64_t offset) {
    return worker->buffers[slot] + (hs_address)(offset * worker->deck->word);
}

/* A mailbox has a transfer's runs end to end. */
static void move_halo(hs_worker *worker, const hs_transfer *t, hs_address mail, bool outgoing) {
    const hs_address array = address_of(worker, t->slot, outgoing ? t->source : t->target);
    const size_t plane = (size_t)(hs_worker_layout(worker, t->slot).plane * worker->deck->word);
    if (t->bytes)
        worker->backend->copy(worker->device,
                              outgoing ? (hs_copy){mail, array, t->bytes, t->runs, t->bytes, plane, false}
                                       : (hs_copy){array, mail, t->bytes, t->runs, plane, t->bytes, true});
}

static void send_round(hs_worker *worker, const hs_exchange *exchange, int round) {
    const hs_address mailbox = worker->mailboxes[worker->exchanges % 2];
    hs_worker_turn_to(worker, "send halos");
    for (const hs_transfer *t = exchange->transfers; t && t < exchange->transfers + exchange->count; t++)
        if (t->from == worker->id && t->round == round)
            move_halo(worker, t, mailbox + t->offset, true);
}

static void begin_exchange(hs_worker *worker, const hs_exchange *exchange) {
    hs_worker_precede(worker, HS_LANE_COMPUTE);
    send_round(worker, exchange, 0);
}

/* Where a transfer is on this rank: in its sender's mailbox, or else in its receiver's inbox. */
static hs_address mail_of(const hs_team *team, const hs_transfer *t, int64_t turn) {
    const hs_worker *sender = hs_team_member(team, t->from);
    return sender ? sender->mailboxes[turn] + t->offset
                  : (uintptr_t)hs_team_member(team, t->to)->inbox + t->arrival;
}

static hs_cargo mail_between_ranks(const hs_worker *worker, const hs_exchange *exchange, int64_t turn,
                                   int round) {
    const hs_team *team = worker->team;
    hs_cargo cargo = {};
    for (int i = 0; worker->seat == 0 && worker->plan->inbox_bytes && i < exchange->count; i++) {
        const hs_transfer *t = &exchange->transfers[i];
        const bool sends = hs_team_member(team, t->from), receives = hs_team_member(team, t->to);
        if (sends != receives && t->round == round)
            team->messages[cargo.message_count++] =
                (hs_message){hs_plan_rank(worker->plan, sends ? t->to : t->from), sends,
                             hs_host_pointer(mail_of(team, t, turn), 0), hs_transfer_bytes(t)};
    }
    return cargo;
}

/* By way of the edges, the first wait also covers the last exchange's copies from the inbox, and from the
 * mailboxes that the next one will fill. */
static hs_status end_exchange(hs_worker *worker, const hs_exchange *exchange) {
    const int64_t turn = worker->exchanges % 2;
    for (int round = 0; round < exchange->rounds; round++) {
        hs_worker_turn_to(worker, nullptr);
        hs_worker_wait(worker, HS_LANE_COPY);
        if (round + 1 < exchange->rounds)
            send_round(worker, exchange, round + 1);
        HS_TRY(hs_worker_meet_with(worker, mail_between_ranks(worker, exchange, turn, round)));
        hs_worker_turn_to(worker, "receive halos");
        for (const hs_transfer *t = exchange->transfers; t && t < exchange->transfers + exchange->count; t++)
            if (t->to == worker->id && t->round == round)
                move_halo(worker, t, mail_of(worker->team, t, turn), false);
    }
    worker->exchanges++;
    hs_worker_precede(worker, HS_LANE_ARRIVALS);
    return HS_OK;
}

hs_status hs_worker_exchange(hs_worker *worker, const hs_exchange *exchange) {
    const char *activity = worker->timeline.present.name;
    begin_exchange(worker, exchange);
    HS_TRY(end_exchange(worker, exchange));
    hs_worker_turn_to(worker, activity);
    return HS_OK;
}

/* False if the box has nothing of the pass. */
static bool launch(hs_worker *worker, hs_invocation invocation, hs_box box) {
    invocation.box = hs_box_overlap(box, invocation.pass->box);
    if (hs_box_empty(invocation.box))
        return false;
    worker->backend->launch(worker->device, &invocation);
    return true;
}

/* The part of a box that is sent to no one along an axis, less what would fill up the tiles of the edges. */
static hs_box interior_of(const hs_worker *worker, const hs_pass *pass, hs_box box, int axis) {
    const hs_grid *grid = &worker->deck->grid;
    const hs_reach depth = pass->exchange.depth;
    const int tile =
        axis == hs_split_axis(grid) ? 1 : (int)hs_max(1, (pass->turned ? pass->turned : pass)->useful[axis]);
    const bool below = grid->periodic[axis] || box.lo[axis] > 0,
               above = grid->periodic[axis] || box.hi[axis] < grid->cells[axis];
    const int64_t lo = box.lo[axis] + below * hs_round_up(depth.hi[axis], tile),
                  hi = box.hi[axis] - above * hs_round_up(depth.lo[axis], tile);
    return worker->backend->overlaps && lo < hi ? hs_box_with(box, axis, lo, hi)
                                                : hs_box_with(box, axis, box.hi[axis], box.hi[axis]);
}

/* Gives the interior. */
static hs_box launch_edges(hs_worker *worker, hs_invocation invocation, hs_box box) {
    for (int axis = HS_AXES - 1; axis >= 0; axis--) {
        if (!worker->plan->cut[axis])
            continue;
        const hs_box inner = interior_of(worker, invocation.pass, box, axis);
        invocation.beside |= launch(worker, invocation, hs_box_with(box, axis, box.lo[axis], inner.lo[axis]));
        invocation.beside |= launch(worker, invocation, hs_box_with(box, axis, inner.hi[axis], box.hi[axis]));
        box = inner;
    }
    return box;
}

static hs_status sweep(hs_worker *worker, hs_invocation invocation) {
    const hs_exchange *exchange = &invocation.pass->exchange;
    const hs_box owned = worker->plan->parts[worker->id].owned;
    worker->passes++;
    hs_worker_turn_to(worker, exchange->count && worker->backend->overlaps ? "edges" : "pass");
    if (!exchange->count) {
        launch(worker, invocation, owned);
        return HS_OK;
    }
    const hs_box interior = launch_edges(worker, invocation, owned);
    begin_exchange(worker, exchange);
    hs_worker_turn_to(worker, hs_box_empty(interior) ? nullptr : "interior");
    launch(worker, invocation, interior);
    return end_exchange(worker, exchange);
}

static size_t totals_bytes(const hs_worker *worker, int reductions) {
    return (size_t)(reductions * worker->backend->stripes) * sizeof(hs_total);
}

/* Each worker adds up its own stripes, and then everyone's subtotals. */
static hs_status finish_reductions(hs_worker *worker, const hs_pass *pass) {
    hs_total *subtotals = worker->team->subtotals[worker->reductions++ % 2];
    const int stripes = worker->backend->stripes, count = pass->reduction_count;
    hs_worker_turn_to(worker, "reduction");
    hs_worker_precede(worker, HS_LANE_COMPUTE);
    worker->backend->copy(worker->device, (hs_copy){.to = (uintptr_t)worker->stripes,
                                                    .from = worker->totals,
                                                    .bytes = totals_bytes(worker, count)});
    hs_worker_wait(worker, HS_LANE_COPY);
    for (int phase = 0; phase < 2; phase++) {
        for (int t = 0, r = 0; t < pass->task_count; t++) {
            const hs_stage *stage = pass->tasks[t].stage;
            if (!hs_stage_reduces(stage))
                continue;
            hs_total total = {{}};
            for (int i = 0; i < (phase ? worker->plan->request.workers : stripes); i++)
                hs_total_merge(stage->sink, &total,
                               phase ? &subtotals[i * count + r] : &worker->stripes[r * stripes + i]);
            if (phase)
                worker->cells[stage->target] = hs_total_value(stage->sink, total);
            else
                subtotals[worker->id * count + r] = total;
            r++;
        }
        if (!phase)
            HS_TRY(hs_worker_meet_with(
                worker, (hs_cargo){.shared = subtotals, .part_bytes = (size_t)count * sizeof *subtotals}));
    }
    return HS_OK;
}

static hs_instant instant_of(const hs_graph *graph, const hs_instant *steps, int substep) {
    return steps[graph->loop ? 0 : substep];
}

static hs_status run_pass(hs_worker *worker, const hs_pass *pass, const hs_instant *steps, int64_t round) {
    const bool asked = pass->graph == &worker->plan->model->graphs[HS_GRAPH_PROBES];
    for (int t = 0, reductions = 0; t < pass->task_count; t++) {
        const hs_task *task = &pass->tasks[t];
        hs_address *operands = worker->operands[t];
        if (task->stage->sink == HS_SINK_TAP) {
            operands[0] = hs_worker_take_sample(worker, task->stage->target,
                                                instant_of(pass->graph, steps, task->substep), asked);
            operands[1] = worker->samplers[task->stage->target].table;
        } else if (task->stage->sink) {
            operands[0] = worker->totals + totals_bytes(worker, reductions++);
        } else if (task->slot >= 0) {
            operands[0] = worker->buffers[task->slot];
        }
    }
    if (pass->reduction_count)
        worker->backend->zero(worker->device, worker->totals, totals_bytes(worker, pass->reduction_count));
    HS_TRY(sweep(worker, (hs_invocation){.pass = pass,
                                         .operands = worker->operands,
                                         .uniforms = worker->uniforms,
                                         .dials = worker->dials[pass->graph - worker->plan->model->graphs],
                                         .step = steps->step,
                                         .round = round}));
    return pass->reduction_count ? finish_reductions(worker, pass) : HS_OK;
}

static void evaluate(hs_worker *worker, const hs_graph *graph, const hs_instant *steps, int substep) {
    hs_graph_evaluate(graph, worker->deck, instant_of(graph, steps, substep), worker->cells, worker->values);
    for (int i = 0; i < graph->uniform_count; i++)
        worker->uniforms[substep * graph->uniform_count + i] = worker->values[graph->uniforms[i]];
}

static void make_moves(hs_worker *worker, const hs_graph *graph) {
    for (int i = 0; i < graph->move_count; i++)
        worker->cells[graph->moves[i].cell] = worker->values[graph->moves[i].instruction];
}

/* Only the last of a program's steps has reductions, so the host can work out all the others ahead. */
hs_status hs_worker_run_program(hs_worker *worker, const hs_program *program, const hs_instant *steps,
                                int64_t round) {
    const ptrdiff_t number = program->graph - worker->plan->model->graphs;
    const hs_graph *graph = &worker->model->graphs[number];
    const char *activity = worker->timeline.present.name;
    for (int substep = 0; substep < program->steps; substep++) {
        if (substep)
            make_moves(worker, graph);
        evaluate(worker, graph, steps, substep);
    }
    for (int p = 0; p < program->pass_count; p++) {
        HS_TRY(run_pass(worker, &program->passes[p], steps, round));
        if (program->passes[p].reduction_count)
            evaluate(worker, graph, steps, program->steps - 1);
    }
    if (worker->id == 0)
        worker->team->report->rounds[number] += program->steps;
    hs_worker_turn_to(worker, activity);
    make_moves(worker, graph);
    for (int slot = 0; slot < worker->plan->slot_count; slot++)
        worker->renamed[slot] = worker->buffers[program->renaming[slot]];
    memcpy(worker->buffers, worker->renamed, (size_t)worker->plan->slot_count * sizeof *worker->buffers);
    return HS_OK;
}

hs_status hs_worker_run_graph(hs_worker *worker, hs_graph_role role) {
    const hs_instant now = hs_clock_instant(worker->clock, worker->step);
    return hs_worker_run_program(worker, worker->plan->routines[role].programs, &now, 0);
}
