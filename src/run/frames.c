/* Snapshots and images: when they are taken. The first rank gathers an image's values, and an errand draws
 * it. */
#include "run/team.h"

#include "io/image.h"

#include <omp.h>
#include <stdlib.h>

static hs_box part_of(const hs_plan *plan, const hs_view *view, int worker) {
    return hs_view_part(view, plan->parts[worker].owned);
}

static size_t part_bytes(const hs_model *model, hs_box part) {
    return hs_box_empty(part) ? 0 : (size_t)(hs_box_volume(part) * model->deck->word);
}

size_t hs_image_bytes(const hs_job *job, int worker) {
    const hs_views views = job->model->views[HS_IMAGE];
    size_t bytes = 0;
    for (const hs_view *view = views.items; view < views.items + views.count; view++)
        bytes += part_bytes(job->model, part_of(job->plan, view, worker));
    return bytes;
}

/* Gives the end of the part's own values. */
static const char *put_in_place(const hs_view *view, hs_box part, const char *own, int word, double *values) {
    const int64_t width = hs_box_length(part, 0), size[] = {width, 1, 1};
    for (int64_t row = 0; !hs_box_empty(part) && row < hs_box_tile_count(part, size);
         row++, own += width * word) {
        double *to = values + hs_box_offset(view->points, hs_box_tile(part, size, row).lo);
        for (int64_t x = 0; x < width; x++)
            to[x] = hs_load_number(own, x, word);
    }
    return own;
}

static void draw_images(void *user) {
    hs_scribe *scribe = user;
    const hs_job *job = scribe->team->workers[0]->job;
    const hs_views views = job->model->views[HS_IMAGE];
    const char *parts[HS_MOST_WORKERS];
    memcpy((void *)parts, (void *)scribe->team->image_parts,
           (size_t)job->plan->request.workers * sizeof *parts);
    double *values = malloc(HS_CHUNK_POINTS * sizeof *values);
    if (!values)
        hs_error_set(&scribe->error, HS_MACHINE_FAILED, "out of memory");
    for (int i = 0; values && i < views.count && scribe->error.status == HS_OK; i++) {
        for (int w = 0; w < job->plan->request.workers; w++)
            parts[w] = put_in_place(&views.items[i], part_of(job->plan, &views.items[i], w), parts[w],
                                    job->model->deck->word, values);
        hs_image_write(job->folder, job->model, i, scribe->step, hs_clock_time(scribe->clock, scribe->step),
                       values, &scribe->error);
    }
    free(values);
    scribe->seconds = omp_get_wtime() - scribe->began;
}

static hs_cargo parts_between_ranks(const hs_worker *worker) {
    const hs_team *team = worker->team;
    const int own = worker->job->ranks->own;
    hs_cargo cargo = {};
    for (int w = team->count; worker->seat == 0 && w < worker->plan->request.workers; w++) {
        const int rank = hs_plan_rank(worker->plan, w);
        const size_t bytes = !own || rank == own ? hs_image_bytes(worker->job, w) : 0;
        if (bytes)
            team->messages[cargo.message_count++] =
                (hs_message){own ? 0 : rank, own, team->image_parts[w], bytes};
    }
    return cargo;
}

static hs_status take_images(hs_worker *worker) {
    const hs_views views = worker->model->views[HS_IMAGE];
    hs_scribe *scribe = &worker->team->scribes[HS_IMAGE];
    HS_TRY(hs_worker_finish_writing(worker, HS_IMAGE));
    char *values = worker->team->image_parts[worker->id];
    for (const hs_view *view = views.items; view < views.items + views.count; view++) {
        const hs_box part = hs_worker_part(worker, view);
        if (hs_box_empty(part))
            continue;
        hs_worker_fetch(worker, view, part, values);
        values += part_bytes(worker->model, part);
    }
    hs_worker_wait(worker, HS_LANE_COMPUTE);
    HS_TRY(hs_worker_meet_with(worker, parts_between_ranks(worker)));
    worker->turns[HS_IMAGE] = 1;
    if (worker->id == 0) {
        hs_worker_brief_scribe(worker, HS_IMAGE);
        hs_errand_start(&scribe->errand, draw_images, scribe);
    }
    return HS_OK;
}

static bool shows_defined_names(const hs_deck *deck, hs_output_kind kind) {
    bool shows = false;
    for (int i = 0; i < deck->frames[kind].count; i++)
        shows |= deck->frames[kind].subjects[i].source >= deck->field_count;
    return shows;
}

/* `due` has a bit for each kind. */
static hs_status take(hs_worker *worker, unsigned due, bool final) {
    const hs_timetable *timetable = &worker->job->timetable;
    const char *activity = worker->timeline.present.name;
    bool worked_out = false;
    for (hs_output_kind kind = 0; kind < HS_CHECKPOINT; kind++) {
        const hs_frames *frames = &worker->deck->frames[kind];
        if (!frames->count || !(due >> kind & 1) || worker->framed_steps[kind] == worker->step)
            continue;
        hs_worker_turn_to(worker, kind == HS_IMAGE ? "images" : "snapshot");
        if (!worked_out && (worked_out = shows_defined_names(worker->deck, kind)))
            HS_TRY(hs_worker_run_graph(worker, HS_GRAPH_SHOW));
        HS_TRY(kind == HS_IMAGE
                   ? take_images(worker)
                   : hs_worker_write(worker, kind, !final && hs_timetable_meets(timetable, frames->cadence)));
        worker->framed_steps[kind] = worker->step;
        hs_worker_turn_to(worker, activity);
    }
    return HS_OK;
}

hs_status hs_worker_take_frames(hs_worker *worker, bool final) {
    unsigned due = 0;
    for (hs_output_kind kind = 0; kind < HS_CHECKPOINT; kind++)
        due |= (unsigned)(final || hs_cadence_due(worker->deck->frames[kind].cadence, worker->taken)) << kind;
    return take(worker, due, final);
}

/* One of the first step that was only taken for being a run's last is not of the longer run. */
static bool has_first(const hs_job *job, hs_output_kind kind) {
    return job->in_place && job->earlier->frames[kind].count &&
           hs_timetable_keeps(&job->timetable, job->earlier->frames[kind].cadence);
}

int64_t hs_job_kept_frames(const hs_job *job, hs_output_kind kind) {
    const bool stays = has_first(job, kind) || !job->model->deck->frames[kind].count;
    return job->in_place ? job->timetable.first - !stays : -1;
}

hs_status hs_worker_take_first_frames(hs_worker *worker) {
    const hs_job *job = worker->job;
    unsigned due = 0;
    for (hs_output_kind kind = 0; kind < HS_CHECKPOINT; kind++) {
        const bool goes_on = job->in_place && job->earlier->frames[kind].count;
        worker->framed_steps[kind] = has_first(job, kind) ? worker->step : -1;
        due |= (unsigned)(!goes_on || hs_timetable_keeps(&job->timetable, worker->deck->frames[kind].cadence))
               << kind;
    }
    return take(worker, due, false);
}
