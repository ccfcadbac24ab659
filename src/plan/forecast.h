/* How long a plan's steps will take, from figures that have been measured. */
#ifndef HS_PLAN_FORECAST_H
#define HS_PLAN_FORECAST_H

#include "plan/plan.h"

/* Between a device and the host. */
typedef struct {
    double latency;   /* of a copy out, a wait for it, and a copy in */
    double bandwidth; /* one way */
    double duplex;    /* of both ways together */
} hs_link;

typedef struct {
    hs_link link;
    double slowness;       /* of passes, over the planner's estimate */
    const int64_t *rounds; /* by graph: how often the run takes it */
} hs_measures;

/* `sharing` workers take turns on each device. */
double hs_forecast_seconds(const hs_plan *plan, const hs_measures *measures, double sharing);

/* Sets the slowness at which the forecast is a time that was measured. */
void hs_forecast_calibrate(const hs_plan *plan, hs_measures *measures, double sharing, double seconds);

#endif
