#include "base/place.h"

#include "base/box.h"
#include "base/c_locale.h"
#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *at, *line_start;
    int line, column;
} cursor;

static void advance(cursor *c) {
    const char byte = *c->at++;
    if (byte == '\n' || (byte == '\r' && *c->at != '\n'))
        *c = (cursor){.at = c->at, .line_start = c->at, .line = c->line + 1};
    else if (!hs_continues_character(*c->at))
        c->column++;
}

/* Follows the scalar's visible characters through the source, which has them in the same order. */
static cursor locate(hs_place place) {
    const char *start = hs_after_byte_order_mark(place.source->bytes);
    cursor c = {.at = start, .line_start = start};
    while (*c.at && (c.line < place.line || (c.line == place.line && c.column < place.column)))
        advance(&c);
    if (!place.text)
        return c;
    const cursor scalar = c;
    if (*c.at == '|')
        while (*c.at && c.line == scalar.line)
            advance(&c);
    for (int i = 0; i <= place.offset && place.text[i]; i++) {
        if (strchr(" \t\r\n", place.text[i]))
            continue;
        while (*c.at && *c.at != place.text[i])
            advance(&c);
        if (!*c.at)
            return scalar; /* an escape in quotes */
        if (i < place.offset)
            advance(&c);
    }
    return c;
}

void hs_error_at(hs_error *error, hs_place place, const char *format, ...) {
    if (error->status != HS_OK)
        return;
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    hs_vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    const char *name = place.source->name;
    if (strlen(place.source->bytes) < place.source->size) { /* UTF-16, whose lines we cannot show */
        hs_error_set(error, HS_BAD_INPUT, "%s:%d:%d: %s", name, place.line + 1, place.column + 1, message);
        return;
    }
    enum { SHOWN = 100 }; /* bytes to each side of the place */
    const cursor c = locate(place);
    const char *from = c.at - hs_min(SHOWN, c.at - c.line_start);
    const char *to = c.at + hs_min(SHOWN, (int64_t)strcspn(c.at, "\r\n"));
    while (from < c.at && hs_continues_character(*from))
        from++;
    while (to > c.at && hs_continues_character(*to))
        to--;
    char indent[SHOWN + 1] = "";
    size_t width = 0;
    for (const char *p = from; p < c.at; p++)
        if (!hs_continues_character(*p))
            indent[width++] = *p == '\t' ? '\t' : ' ';
    hs_error_set(error, HS_BAD_INPUT, "%s:%d:%d: %s\n  %.*s\n  %s^", name, c.line + 1, c.column + 1, message,
                 (int)(to - from), from, indent);
}

enum { LONGEST_WORD = 64 };

/* Edits between two words, whatever their case. Swapping two neighbours is one edit. */
static int edits(const char *a, int m, const char *b, int n) {
    int64_t d[LONGEST_WORD + 1][LONGEST_WORD + 1];
    HS_IN_C_LOCALE;
    for (int i = 0; i <= m; i++)
        for (int j = 0; j <= n; j++) {
            if (i == 0 || j == 0) {
                d[i][j] = i + j;
                continue;
            }
            const bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            d[i][j] = hs_min(hs_min(d[i - 1][j], d[i][j - 1]) + 1, d[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                d[i][j] = hs_min(d[i][j], d[i - 2][j - 2] + 1);
        }
    return (int)d[m][n];
}

bool hs_guess_offer(hs_guess *guess, const char *name) {
    const int m = (int)strnlen(guess->word, LONGEST_WORD), n = (int)strnlen(name, LONGEST_WORD);
    if (abs(m - n) > 1 + m / 4)
        return false;
    const int distance = edits(guess->word, m, name, n);
    const bool near = distance <= 1 + m / 4 && distance < hs_max(m, n);
    if (!near || (guess->hint[0] && distance >= guess->distance))
        return false;
    guess->distance = distance;
    snprintf(guess->hint, sizeof guess->hint, "; did you mean '%.*s'?", n, name);
    return true;
}
