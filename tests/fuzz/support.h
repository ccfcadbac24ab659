/* What the fuzz targets share. They work in a temporary folder that holds a copy of the models, and to
 * them no other file exists. */
#ifndef HS_TESTS_FUZZ_SUPPORT_H
#define HS_TESTS_FUZZ_SUPPORT_H

#include "base/arena.h"

#include <stdint.h>

/* Each target defines this. The text ends in a zero, and may hold others. */
void fuzz_one(const char *text, size_t size, hs_arena *arena);

/* Aborts unless the status is success, or bad input with a message. Gives whether it is success. */
bool fuzz_accepted(hs_status status, const hs_error *error);

/* Writes the file `part`, which a deck may name. */
void fuzz_write_part(const char *bytes, size_t size);

/* Reads a deck with one setting or none, and builds its model. */
void fuzz_deck(const char *text, size_t size, const char *setting, hs_arena *arena);

#endif
