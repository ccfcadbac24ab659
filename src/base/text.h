/* Text that grows, in an arena. Start from `(hs_text){.arena = arena}`. */
#ifndef HS_BASE_TEXT_H
#define HS_BASE_TEXT_H

#include "base/arena.h"

#define HS_DIGITS "0123456789"
#define HS_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

typedef struct {
    hs_arena *arena;
    char *chars; /* ends in a zero; null until something is added */
    size_t length, capacity;
    int depth; /* of indentation */
} hs_text;

void hs_text_append(hs_text *text, const char *chars, size_t length);
void hs_text_add(hs_text *text, const char *format, ...) HS_PRINTF(2);

/* Adds an indented line of code. A final '{' indents what follows, up to a line that starts with '}'. */
void hs_text_line(hs_text *text, const char *format, ...) HS_PRINTF(2);

typedef struct {
    char chars[32];
} hs_short_text;

/* A size such as "1.50 GiB". */
hs_short_text hs_text_size(double bytes);

/* A number in few digits, which read back exactly in a type of `word` bytes. */
hs_short_text hs_text_number(double number, int word);

static inline bool hs_is_digit(char c) {
    return c >= '0' && c <= '9';
}

const char *hs_after_byte_order_mark(const char *text);

/* Whether a byte of UTF-8 is one of a character's later ones. */
static inline bool hs_continues_character(char byte) {
    return ((unsigned char)byte & 0xC0) == 0x80;
}

/* The bytes of the character in UTF-8 that starts the text. */
int hs_character_length(const char *text);

/* What to type for the character that starts the text, if a word processor may have put it for a plain one:
 * "; it is a dash, so type '-'". Otherwise it is empty. */
const char *hs_character_hint(const char *text);

/* Whether two texts start alike, whatever their case. */
bool hs_same_letters(const char *a, const char *b, size_t length);

/* The ending of a noun that is counted. */
static inline const char *hs_plural(int64_t count) {
    return count == 1 ? "" : "s";
}

#endif
