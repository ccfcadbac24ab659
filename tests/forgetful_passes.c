/* src/run/passes.c, less the wait on the line that HALOSTEP_FORGOTTEN_LINE names. */
#include "run/team.h"

#include <stdlib.h>

static bool is_forgotten(int line) {
    const char *forgotten = getenv("HALOSTEP_FORGOTTEN_LINE");
    return forgotten && strtol(forgotten, nullptr, 10) == line;
}

#define hs_worker_meet_with(...) (is_forgotten(__LINE__) ? HS_OK : hs_worker_meet_with(__VA_ARGS__))
#define hs_worker_wait(...) (is_forgotten(__LINE__) ? (void)0 : hs_worker_wait(__VA_ARGS__))
#define hs_worker_precede(...) (is_forgotten(__LINE__) ? (void)0 : hs_worker_precede(__VA_ARGS__))

#include "run/passes.c" /* NOLINT(bugprone-suspicious-include) */
