/* The compiled plans of a sweep, one for each pattern of model, which its workers share. */
#ifndef HS_API_TEMPLATES_H
#define HS_API_TEMPLATES_H

#include "api/simulation.h"
#include "model/general.h"

#include <omp.h>

typedef struct hs_template {
    struct hs_template *next; /* used less lately */
    hs_hash pattern;
    hs_simulation
        *simulation; /* the first case that had the pattern, which is planned and compiled but never run */
    hs_error error;  /* of that */
    omp_lock_t making;
    int users;
} hs_template;

typedef struct {
    hs_template *latest;
    int made;
    int64_t runs;              /* that a worker is expected to make of each */
    const hs_devices *devices; /* with one worker */
    const atomic_int *stop;
    omp_lock_t lock;
} hs_templates;

/* Gives the template for a case, which stays until it is returned; or null after a failure. Where there is
 * none, it is made of the case itself, and `*simulation` becomes null. */
hs_template *hs_templates_borrow(hs_templates *all, hs_simulation **simulation, hs_error *error);
void hs_templates_return(hs_templates *all, hs_template *borrowed);

void hs_templates_free(hs_templates *all);

#endif
