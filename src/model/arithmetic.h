/* Settles how a deck rounds, before anything is scheduled. */
#ifndef HS_MODEL_ARITHMETIC_H
#define HS_MODEL_ARITHMETIC_H

#include "model/segment.h"

/* Copies a pool into the empty pool `to`, with products fused into the sums that they are written in,
 * constant factors gathered, and division by a constant turned into a product, wherever the last bit
 * cannot decide a condition or the sign under a root. The segments are updated. */
void hs_arithmetic_settle(const hs_pool *from, hs_pool *to, hs_segments segments);

#endif
