#include "api/templates.h"

#include <stdlib.h>

/* Beyond so many that no one is using, the oldest go. The cache on disk still has their code. */
enum { MOST_IDLE = 32 };

static hs_status describe(hs_simulation *simulation, hs_template *wanted, hs_error *error) {
    HS_GUARD(simulation->arena, error);
    wanted->pattern = hs_model_pattern(simulation->model, &simulation->arena);
    return HS_OK;
}

static hs_status make(const hs_templates *all, hs_simulation *simulation, hs_error *error) {
    HS_GUARD(simulation->arena, error);
    hs_folder_release(&simulation->folder);
    simulation->devices = *all->devices;
    simulation->job.observer.stop = all->stop;
    HS_TRY(hs_simulation_plan(simulation, simulation->options.plain, &simulation->job.plan, error));
    return hs_simulation_compile(simulation, all->runs, error);
}

static void drop_idle(hs_templates *all, int keep) {
    for (hs_template **link = &all->latest; *link;) {
        hs_template *t = *link;
        if (t->users || (t->error.status == HS_OK && keep-- > 0)) {
            link = &t->next;
            continue;
        }
        *link = t->next;
        hs_close(t->simulation);
        omp_destroy_lock(&t->making);
        free(t);
    }
}

/* Takes it out of the list. */
static hs_template *find(hs_templates *all, const hs_template *wanted) {
    for (hs_template **link = &all->latest; *link; link = &(*link)->next) {
        hs_template *t = *link;
        if (hs_same_hash(t->pattern, wanted->pattern)) {
            *link = t->next;
            return t;
        }
    }
    return nullptr;
}

hs_template *hs_templates_borrow(hs_templates *all, hs_simulation **simulation, hs_error *error) {
    hs_template *fresh = calloc(1, sizeof *fresh);
    if (!fresh || describe(*simulation, fresh, error) != HS_OK) {
        hs_error_set(error, HS_MACHINE_FAILED, "out of memory");
        free(fresh);
        return nullptr;
    }
    omp_set_lock(&all->lock);
    hs_template *found = find(all, fresh), *t = found ? found : fresh;
    const int serial = all->made += !found;
    if (!found) {
        omp_init_lock(&t->making);
        omp_set_lock(&t->making);
    }
    t->users++;
    t->next = all->latest;
    all->latest = t;
    omp_unset_lock(&all->lock);
    if (found) {
        free(fresh);
        omp_set_lock(&t->making);
    } else {
        t->simulation = *simulation;
        *simulation = nullptr;
        make(all, t->simulation, &t->error);
        t->simulation->modules.serial = serial;
    }
    omp_unset_lock(&t->making);
    if (t->error.status == HS_OK)
        return t;
    *error = t->error;
    hs_templates_return(all, t);
    return nullptr;
}

void hs_templates_return(hs_templates *all, hs_template *borrowed) {
    omp_set_lock(&all->lock);
    borrowed->users--;
    drop_idle(all, MOST_IDLE);
    omp_unset_lock(&all->lock);
}

void hs_templates_free(hs_templates *all) {
    drop_idle(all, 0);
}
