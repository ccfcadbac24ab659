/* Fuzzes decks, as far as their models. An input is a deck, then perhaps a form feed and the file `part`,
 * and then perhaps another and a setting. */
#include "support.h"

#include <string.h>

void fuzz_one(const char *text, size_t size, hs_arena *arena) {
    const char *end = text + size, *feed = memchr(text, '\f', size), *part = feed ? feed + 1 : end;
    const char *setting = memchr(part, '\f', (size_t)(end - part));
    const size_t length = (size_t)((feed ? feed : end) - text);
    fuzz_write_part(part, (size_t)((setting ? setting : end) - part));
    fuzz_deck(hs_arena_string(arena, text, length), length, setting ? setting + 1 : nullptr, arena);
}
