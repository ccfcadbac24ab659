#include "base/text.h"

#include "base/c_locale.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Lengthens the text, and gives the place of the new characters. */
static char *lengthen(hs_text *text, size_t length) {
    if (text->length + length >= text->capacity) {
        text->capacity = 2 * (text->length + length) + 32;
        char *chars = HS_NEW(text->arena, char, text->capacity);
        if (text->chars)
            memcpy(chars, text->chars, text->length);
        text->chars = chars;
    }
    text->length += length;
    return text->chars + text->length - length;
}

static void add_formatted(hs_text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    const size_t length = (size_t)hs_vsnprintf(nullptr, 0, format, arguments);
    hs_vsnprintf(lengthen(text, length), length + 1, format, again);
    va_end(again);
}

void hs_text_append(hs_text *text, const char *chars, size_t length) {
    memcpy(lengthen(text, length), chars, length);
}

void hs_text_add(hs_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_formatted(text, format, arguments);
    va_end(arguments);
}

void hs_text_line(hs_text *text, const char *format, ...) {
    text->depth -= format[0] == '}';
    hs_text_add(text, "%*s", format[0] == '#' ? 0 : 4 * text->depth, "");
    va_list arguments;
    va_start(arguments, format);
    add_formatted(text, format, arguments);
    va_end(arguments);
    text->depth += text->length && text->chars[text->length - 1] == '{';
    hs_text_append(text, "\n", 1);
}

hs_short_text hs_text_size(double bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB"};
    int unit = 0;
    for (; bytes >= 1024 && unit + 1 < HS_COUNT(units); unit++)
        bytes /= 1024;
    hs_short_text text;
    HS_IN_C_LOCALE;
    snprintf(text.chars, sizeof text.chars, "%.*f %s", unit ? 2 : 0, bytes, units[unit]);
    return text;
}

hs_short_text hs_text_number(double number, int word) {
    if (isnan(number))
        return (hs_short_text){"nan"};
    hs_short_text text;
    HS_IN_C_LOCALE;
    for (int digits = word == 4 ? 6 : 15; digits <= 17; digits++) {
        snprintf(text.chars, sizeof text.chars, "%.*g", digits, number);
        if ((word == 4 ? strtof(text.chars, nullptr) : strtod(text.chars, nullptr)) == number)
            break;
    }
    return text;
}

const char *hs_after_byte_order_mark(const char *text) {
    return text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
}

int hs_character_length(const char *text) {
    int length = 1;
    while (hs_continues_character(text[length]))
        length++;
    return length;
}

const char *hs_character_hint(const char *text) {
    static const char *const hints[][2] = {
        {"\u2212", "; it is a typographic minus, so type '-'"},
        {"\u2010\u2011\u2012\u2013\u2014\uFF0D", "; it is a dash, so type '-'"},
        {"\u00D7\u00B7\u2217\u22C5", "; multiply with '*'"},
        {"\u00B2\u00B3", "; write a power with '^'"},
        {"\u2018\u2019\u201C\u201D\u201E", "; it is a typographic quotation mark, so type a plain one"},
        {"\u00A0\u202F", "; it is a no-break space, so type a plain one"},
        {"\u00AD\u200B\u2009\uFEFF", "; it is a character that hardly shows, so delete it"},
    };
    const size_t length = (*text & 0xC0) == 0xC0 ? (size_t)hs_character_length(text) : 0;
    for (int i = 0; length > 1 && i < HS_COUNT(hints); i++)
        if (memmem(hints[i][0], strlen(hints[i][0]), text, length))
            return hints[i][1];
    return "";
}

bool hs_same_letters(const char *a, const char *b, size_t length) {
    HS_IN_C_LOCALE;
    return strncasecmp(a, b, length) == 0;
}
