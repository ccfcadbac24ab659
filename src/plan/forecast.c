#include "plan/forecast.h"

#include "plan/planner.h"

#include <math.h>

/* The most that any worker sends. */
static double busiest_bytes(const hs_exchange *exchange) {
    size_t most = 0;
    for (int i = 0; i < exchange->count; i++)
        most = (size_t)hs_max((int64_t)most, (int64_t)(exchange->transfers[i].offset +
                                                       hs_transfer_bytes(&exchange->transfers[i])));
    return (double)most;
}

/* On a GPU the edges go first, and each fills a pipeline about as deep as both together. The copies then run
 * under the interior. */
static double pass_seconds(const hs_plan *plan, const hs_pass *pass, const hs_measures *measures,
                           double sharing) {
    const int axis = hs_split_axis(&plan->model->deck->grid);
    const double whole = measures->slowness * (pass->seconds - hs_exchange_seconds(plan)),
                 waits = (pass->reduction_count > 0) * measures->link.latency;
    if (!pass->exchange.count)
        return sharing * whole + waits;
    const double rounds =
        pass->exchange.rounds; /* of which the first goes out alone, and the last comes in */
    const double copies = 2 * busiest_bytes(&pass->exchange) / rounds *
                          (1 / measures->link.bandwidth + (rounds - 1) / measures->link.duplex);
    const double depth = pass->exchange.depth.lo[axis] + pass->exchange.depth.hi[axis],
                 slab = (double)hs_box_length(hs_plan_share(plan, pass), axis);
    if (!plan->request.machine.gpu || slab <= depth)
        return sharing * (whole + copies) + measures->link.latency + waits;
    const double plane = whole / (slab + depth), edges = (pass->direct ? 1 : 3) * depth * plane,
                 interior = slab * plane;
    return sharing * edges + fmax(sharing * interior, sharing * copies + measures->link.latency) + waits;
}

double hs_forecast_seconds(const hs_plan *plan, const hs_measures *measures, double sharing) {
    double seconds = 0;
    for (int g = HS_GRAPH_DT; g < plan->model->graph_count; g++) {
        const hs_program *program = plan->routines[g].programs;
        for (int p = 0; p < program->pass_count; p++)
            seconds += pass_seconds(plan, &program->passes[p], measures, sharing) *
                       (double)measures->rounds[g] / program->steps;
    }
    return seconds;
}

void hs_forecast_calibrate(const hs_plan *plan, hs_measures *measures, double sharing, double seconds) {
    double low = 1e-3, high = 1e6;
    while (high > 1.00001 * low) {
        measures->slowness = sqrt(low * high);
        *(hs_forecast_seconds(plan, measures, sharing) < seconds ? &low : &high) = measures->slowness;
    }
}
