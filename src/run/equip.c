/* What a worker holds on its device. */
#include "run/team.h"

#include "model/general.h"

#include <stdio.h>

/* Before anyone allocates, so that a grid that cannot fit is refused at once and with the figures. */
static void check_memory(hs_worker *worker) {
    const hs_devices *devices = worker->job->devices;
    const int ordinal = devices->ordinals[worker->seat];
    const double mailboxes = worker->job->peers ? 2.0 * (double)worker->plan->mailbox_bytes : 0;
    double needed = 0;
    for (int seat = 0; seat < devices->count; seat++)
        if (devices->ordinals[seat] == ordinal)
            needed += hs_plan_bytes(worker->plan, worker->team->workers[seat]->id) + mailboxes;
    needed *= devices->machine.gpu ? 1 : devices->housemates;
    const double available = worker->backend->available_bytes(worker->device);
    if (needed <= available || worker->error.status != HS_OK)
        return;
    worker->team->report->workers[worker->id].lacks_memory = true;
    worker->team->report->workers[worker->id].free_bytes = available;
    if (devices->machine.gpu)
        hs_error_set(&worker->error, HS_MACHINE_FAILED, "the grid needs %s on GPU %d, which has %s free",
                     hs_text_size(needed).chars, ordinal, hs_text_size(available).chars);
    else
        hs_error_set(&worker->error, HS_MACHINE_FAILED,
                     "the grid needs %s of memory, but this machine, or this job's share of it, has %s",
                     hs_text_size(needed).chars, hs_text_size(available).chars);
}

static void allocate_buffers(hs_worker *worker) {
    const hs_plan *plan = worker->plan;
    for (int slot = 0; slot < plan->slot_count; slot++) {
        const hs_span span = hs_plan_span(plan, slot, plan->parts[worker->id].held);
        worker->buffers[slot] = worker->backend->allocate(
                                    worker->device, (size_t)((span.end - span.first) * worker->deck->word)) -
                                (hs_address)(span.first * worker->deck->word);
    }
}

/* Whether all the workers that it trades halos with are its peers. */
static bool connect_neighbours(hs_worker *worker) {
    const hs_plan *plan = worker->plan;
    bool trades[HS_MOST_WORKERS] = {false}, all = true;
    for (int p = -2; p < plan->pass_count; p++) {
        const hs_exchange *exchange = p == -2   ? &plan->intake
                                      : p == -1 ? &plan->refresh
                                                : &plan->passes[p]->exchange;
        for (int i = 0; i < exchange->count; i++) {
            const hs_transfer *t = &exchange->transfers[i];
            trades[t->to] |= t->from == worker->id;
            trades[t->from] |= t->to == worker->id;
        }
    }
    for (int w = 0; w < plan->request.workers; w++) {
        const hs_worker *other = hs_team_member(worker->team, w);
        all &= !trades[w] || (other && worker->backend->connect(worker->device, other->device));
    }
    return all;
}

/* The exchange is the same wherever a mailbox is. */
static void allocate_mailboxes(hs_worker *worker) {
    const size_t bytes = worker->plan->mailbox_bytes;
    if (!bytes)
        return;
    const bool on_device = worker->job->peers && connect_neighbours(worker);
    for (int turn = 0; turn < 2; turn++)
        worker->mailboxes[turn] = on_device
                                      ? worker->backend->allocate(worker->device, bytes)
                                      : (uintptr_t)worker->backend->allocate_host(worker->device, bytes);
    worker->inbox = worker->backend->allocate_host(worker->device, worker->plan->inbox_bytes);
    snprintf(worker->team->report->workers[worker->id].mailbox.chars, sizeof(hs_short_text), "%s",
             on_device                           ? "device"
             : worker->job->devices->machine.gpu ? "pinned"
                                                 : "shared");
}

/* General code finds a table by an address among its dials. */
static void place_table(hs_worker *worker, const hs_graph *graph, const hs_table_dial *use, int64_t *dials) {
    const hs_table *table = &worker->deck->tables[use->table];
    const size_t bytes = 2 * (size_t)table->count * (size_t)graph->word;
    void *rows = worker->backend->allocate_host(worker->device, bytes);
    const hs_address address = worker->backend->allocate(worker->device, bytes);
    for (int i = 0; rows && i < 2 * table->count; i++)
        hs_store_number(rows, i, graph->word, table->rows[i]);
    worker->backend->copy(worker->device, (hs_copy){.to = address, .from = (uintptr_t)rows, .bytes = bytes});
    worker->backend->wait(worker->device, HS_LANE_COPY);
    dials[use->dial] = (int64_t)address;
}

hs_status hs_worker_equip(hs_worker *worker) {
    const hs_job *job = worker->job;
    const hs_plan *plan = worker->plan;
    const hs_backend *backend = worker->backend;
    hs_device *device = worker->device = job->kept[worker->seat] =
        backend->open(&(hs_device_config){plan, job->devices, worker->id, worker->seat, &worker->error,
                                          &worker->timeline, job->kept[worker->seat]});
    if (device)
        check_memory(worker);
    else
        hs_error_set(&worker->error, HS_MACHINE_FAILED, "out of memory");
    HS_TRY(hs_worker_meet(worker));

    const size_t totals = (size_t)(plan->most_reductions * backend->stripes) * sizeof(hs_total);
    backend->load(device, job->modules);
    allocate_buffers(worker);
    worker->totals = backend->allocate(device, totals);
    worker->stripes = backend->allocate_host(device, totals);
    worker->raw = backend->allocate_host(device, hs_most_room(worker->model));
    worker->team->image_parts[worker->id] = backend->allocate_host(device, hs_image_bytes(job, worker->id));
    allocate_mailboxes(worker);
    hs_worker_equip_samplers(worker);
    for (int g = 0; g < worker->model->graph_count; g++) {
        const hs_graph *graph = &worker->model->graphs[g];
        for (int i = 0; i < graph->dials.table_count; i++)
            place_table(worker, graph, &graph->dials.tables[i], worker->dials[g]);
    }
    return hs_worker_meet(worker);
}
