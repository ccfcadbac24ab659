/* General models, whose code takes its numbers from dials when it runs. All that have one pattern can run on
 * the plan and the compiled code of any of them.
 *
 * A deck's arithmetic is settled first, with its own values, so the bits are those of its particular model.
 */
#ifndef HS_MODEL_GENERAL_H
#define HS_MODEL_GENERAL_H

#include "base/hash.h"
#include "model/model.h"

/* A hash of where a deck's probes are, which is not 0. */
uint64_t hs_deck_probe_places(const hs_deck *deck);

/* Code for probes that may be anywhere is slower, so those at `usual_places` do without. */
hs_status hs_model_build_general(const hs_deck *deck, const bool *uneven, uint64_t usual_places,
                                 hs_arena *arena, const hs_model **model, hs_error *error);

/* A hash of all that a plan and its code depend on. */
hs_hash hs_model_pattern(const hs_model *model, hs_arena *arena);

/* A graph's dials as its code takes them: the wholes, and then the numbers. Each list has at least one place.
 */
void *hs_dials_pack(const hs_graph *graph, hs_arena *arena);

static inline bool hs_graph_has_dials(const hs_graph *graph) {
    return graph->dials.number_count || graph->dials.whole_count;
}

#endif
