/* A plan as C or CUDA text. Nothing here decides anything.
 *
 * In CUDA a pass is the kernel `hs_pass_ID`, which takes an hs_launch, the operands of its tasks (see
 * hs_task_operands), the uniforms of all its steps, and any dials. In C each variant of each of its loops is
 * a function `hs_loop_NUMBER_walls_WALLS` of an hs_call.
 */
#ifndef HS_EMIT_EMIT_H
#define HS_EMIT_EMIT_H

#include "base/text.h"
#include "plan/plan.h"

/* The module of one pass, whose ID is 0. */
void hs_emit_module(const hs_plan *plan, const hs_pass *pass, hs_text *text);

/* The passes of a step as one text, for reading. */
void hs_emit_step(const hs_plan *plan, hs_text *text);

/* A CUDA module with the kernels `hs_scan_any` and `hs_fetch_any`. */
void hs_emit_scan(hs_text *text);

#endif
