/* Centred differences of any even order. Each is a scale times a sum of weighted neighbours. */
#ifndef HS_MODEL_DIFFERENCES_H
#define HS_MODEL_DIFFERENCES_H

#include "model/node.h"

/* From the points 1, 2, ... cells to each side or, if staggered, 1/2, 3/2, ... */
hs_value hs_first_difference(hs_pool *pool, hs_value value, int axis, int order, bool staggered);

/* The sum of the second differences along the chosen axes. */
hs_value hs_second_difference(hs_pool *pool, hs_value value, const bool axes[HS_AXES], int order);

hs_value hs_average(hs_pool *pool, hs_value value, int axis);

#endif
