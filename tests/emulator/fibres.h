/* Runs a kernel's threads as fibres of the calling thread. One launch at a time. */
#ifndef HS_EMULATOR_FIBRES_H
#define HS_EMULATOR_FIBRES_H

#include "thread.h"

#include <stddef.h>

void emulate_launch(const emulated_kernel *kernel, const void *captured, unsigned blocks, unsigned threads,
                    size_t shared_bytes);

/* Memory that is filled with NaN, and lies against a page that no one may touch: at its end, or at its
 * start, in turn. */
void *guarded_allocate(size_t bytes);
void guarded_free(void *memory);

#endif
