/* What to say of a grid that does not fit. */
#include "api/simulation.h"

#include <math.h>

/* Beyond its grid: a GPU's rings, tables and code. */
constexpr double SPARE_BYTES = 64e6;

enum { MOST_TRIES = 12 };

static double largest_part(const hs_plan *plan) {
    double most = 0;
    for (int worker = 0; worker < plan->request.workers; worker++)
        most = fmax(most, hs_plan_bytes(plan, worker));
    return most;
}

bool hs_simulation_cannot_fit(const hs_simulation *simulation) {
    const int first = simulation->job.ranks->own * simulation->devices.count;
    return hs_plan_bytes(simulation->job.plan, first) > simulation->devices.memory_bytes;
}

/* Halos and a plan's other choices change with the split, so each count is planned. Gives 0 for none. */
static int gpus_that_would_do(hs_simulation *simulation, double each) {
    const hs_plan *plan = simulation->job.plan;
    hs_request request = plan->request;
    request.ranks = 1;
    request.rivals = false;
    double all = 0;
    for (int worker = 0; worker < request.workers; worker++)
        all += hs_plan_bytes(plan, worker);
    double count = ceil(all / each);
    for (int tries = 0; tries < MOST_TRIES && count <= HS_MOST_WORKERS; tries++) {
        request.workers = (int)count;
        const bool planned =
            hs_plan_make(simulation->model, &request, &simulation->planned, &plan, &(hs_error){}) == HS_OK;
        if (planned && largest_part(plan) <= each)
            return request.workers;
        count = planned ? fmax(count + 1, floor(count * largest_part(plan) / each)) : count + 1;
    }
    return 0;
}

void hs_simulation_advise_on_memory(hs_simulation *simulation, hs_error *error) {
    const hs_report *report = &simulation->report;
    double most = -1;
    for (int w = 0; w < report->worker_count; w++)
        if (report->workers[w].lacks_memory)
            most = fmax(most, report->workers[w].free_bytes);
    if (most < 0 || !simulation->devices.machine.gpu)
        return;
    /* One that others have filled says nothing of how many are needed. */
    const bool crowded = most < simulation->devices.memory_bytes / 2;
    const double each = crowded ? 0.98 * simulation->devices.memory_bytes : most;
    const int count = gpus_that_would_do(simulation, each - SPARE_BYTES);
    const hs_error shortage = *error;
    *error = (hs_error){};
    if (count)
        hs_error_set(error, shortage.status, "%s; %d GPU%s with %s free would do", shortage.message, count,
                     hs_plural(count), hs_text_size(each).chars);
    else
        hs_error_set(error, shortage.status, "%s; no split among up to %d such GPUs would do",
                     shortage.message, HS_MOST_WORKERS);
}
