/* Pooled memory that is freed all at once. An arena belongs to one thread. */
#ifndef HS_BASE_ARENA_H
#define HS_BASE_ARENA_H

#include "base/error.h"

#include <setjmp.h>
#include <stddef.h>

typedef struct {
    struct hs_arena_block *blocks;
    /* Where to go when the system has no more memory, so that callers need not test each result. */
    jmp_buf *escape;
} hs_arena;

/* Makes running out of an arena's memory a failure of the function that this starts. */
#define HS_GUARD(arena, error)                                                                               \
    jmp_buf escape;                                                                                          \
    (arena).escape = &escape;                                                                                \
    if (setjmp(escape))                                                                                      \
    return hs_fail(error, HS_MACHINE_FAILED, "out of memory")

/* The rest of a function, which is one call that has an arena of its own, `scratch`. */
#define HS_RETURN_WITH_SCRATCH(error, call)                                                                  \
    jmp_buf escape;                                                                                          \
    hs_arena scratch = {.escape = &escape};                                                                  \
    if (setjmp(escape))                                                                                      \
        return hs_arena_free(&scratch), hs_fail(error, HS_MACHINE_FAILED, "out of memory");                  \
    const hs_status status = (call);                                                                         \
    return hs_arena_free(&scratch), status

/* Zeroed memory for `count` items; never null. */
[[gnu::returns_nonnull]] void *hs_arena_take(hs_arena *arena, size_t count, size_t size);
void hs_arena_free(hs_arena *arena);

char *hs_arena_string(hs_arena *arena, const char *text, size_t length);
char *hs_arena_format(hs_arena *arena, const char *format, ...) HS_PRINTF(2);

/* `items`, or a larger copy of it, with room for item number `count`. For HS_PUSH. */
[[gnu::returns_nonnull]] void *hs_arena_extend(hs_arena *arena, void *items, int count, size_t size);

#define HS_NEW(arena, type, count) ((type *)hs_arena_take(arena, (size_t)(count), sizeof(type)))

/* Appends to an array that began null and has grown only by HS_PUSH. The array may move. */
#define HS_PUSH(arena, items, count, ...)                                                                    \
    do {                                                                                                     \
        const typeof(*(items)) pushed = (__VA_ARGS__);                                                       \
        (items) = hs_arena_extend(arena, (void *)(items), count, sizeof(typeof(*(items))));                  \
        (items)[(count)++] = pushed;                                                                         \
    } while (0)

#define HS_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

#endif
