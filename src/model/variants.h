/* What is left of a stage's code in each variant, once the cases that cannot arise there are dropped. */
#ifndef HS_MODEL_VARIANTS_H
#define HS_MODEL_VARIANTS_H

#include "model/graph.h"

/* Sets the `variants` of the instructions and the reads, the `passes`, and the stage's weights. */
void hs_stage_find_variants(hs_stage *stage, int word, hs_arena *arena);

/* A GPU's compiler works out its approximate instructions exactly where it knows their operands, which it may
 * in one schedule and not in another. This marks those operands, to be hidden from it. */
void hs_graph_find_veils(hs_graph *graph, hs_arena *arena);

#endif
