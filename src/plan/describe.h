/* A plan in words, for `halostep check`. */
#ifndef HS_PLAN_DESCRIBE_H
#define HS_PLAN_DESCRIBE_H

#include "base/text.h"
#include "plan/plan.h"

/* "512 x 512" */
void hs_describe_grid(const hs_grid *grid, hs_text *text);

/* `plain` is the same request made plain, which shows what each kernel alone would exchange. */
void hs_describe_plan(const hs_plan *plan, const hs_plan *plain, hs_text *text);

#endif
