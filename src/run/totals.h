/* Putting the parts of a reduction together, on the host. */
#ifndef HS_RUN_TOTALS_H
#define HS_RUN_TOTALS_H

#include "base/shared_code.h"
#include "model/graph.h"

#include "total.h"

void hs_total_merge(hs_sink sink, hs_total *into, const hs_total *part);

/* A sum is rounded here, once, to the nearest. */
double hs_total_value(hs_sink sink, hs_total total);

#endif
