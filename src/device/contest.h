/* A long run times a pass's rivals, on the launches that it would have made anyway, and goes on with the
 * quickest. All give the same bits. The cache remembers the winner. */
#ifndef HS_DEVICE_CONTEST_H
#define HS_DEVICE_CONTEST_H

#include "device/cache.h"
#include "plan/plan.h"

constexpr double HS_LEAST_TRIAL = 3e-4; /* seconds */

/* The pass is candidate 0, and its rivals count on from 1. */
typedef struct {
    hs_hash key;
    int leader;     /* the best so far */
    int next;       /* the first that has not been timed; 0 until the leader has been, in this run */
    int first, end; /* the candidates that this run times against the leader */
    int holder; /* that led at the start. It is timed again if it has lost, since a first launch is slow */
    double handicap; /* by which the times of candidate 0 are multiplied */
    double record;   /* the leader's time */
} hs_contest;

static inline const hs_pass *hs_candidate(const hs_pass *pass, int number) {
    return number ? &pass->rivals[number - 1] : pass;
}

/* Where earlier runs left it. `source` is the pass's own, and `device` names the hardware. */
hs_contest hs_contest_open(const hs_plan *plan, const hs_pass *pass, const char *device, const char *source,
                           hs_arena *arena);

/* Seconds of compiling for rivals: for any one, and in all. */
typedef struct {
    double longest, left;
} hs_allowance;

/* For a run of so many steps, which must compile the `missing` passes in any case. */
hs_allowance hs_contests_allowance(const hs_plan *plan, const bool *missing, int64_t steps, int cores);
bool hs_allowance_take(hs_allowance *allowance, const hs_pass *rival);

/* The pass whose next rival has the most to gain, of those that are not closed and that such a run can afford
 * to time once more; or -1. */
int hs_contests_most_deserving(const hs_plan *plan, const hs_contest *contests, const bool *closed,
                               int64_t steps);

/* The candidate for the next launch, and whether that is to be timed. */
int hs_contest_turn(const hs_contest *contest, bool *timed);

/* Takes the time of that launch. With `remember`, the end of the contest goes to the cache. */
void hs_contest_score(hs_contest *contest, double seconds, bool remember);

#endif
