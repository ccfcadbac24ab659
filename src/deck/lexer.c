#include "deck/lexer.h"

#include "base/numeral.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

enum { LONGEST_TOKEN = HS_LONGEST_NUMERAL };

static bool starts(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool hs_lexer_at(const hs_lexer *lexer, const char *symbol) {
    return lexer->kind == HS_TOKEN_SYMBOL && (size_t)lexer->length == strlen(symbol) &&
           starts(lexer->place.text + lexer->place.offset, symbol);
}

static void read_number(hs_lexer *lexer, const char *text) {
    size_t length = strspn(text, HS_DIGITS);
    if (text[length] == '.')
        length += 1 + strspn(text + length + 1, HS_DIGITS);
    if (text[length] && strchr("eEdD", text[length])) {
        const size_t sign = text[length + 1] == '+' || text[length + 1] == '-';
        const size_t digits = strspn(text + length + 1 + sign, HS_DIGITS);
        length += digits ? 1 + sign + digits : 0;
    }
    lexer->kind = HS_TOKEN_NUMBER;
    lexer->length = (int)length;
    lexer->number = hs_numeral_read(text, length).value;
    if (isinf(lexer->number))
        hs_error_at(lexer->error, lexer->place, "%.*s is too large for float64", (int)length, text);
}

static void refuse_character(hs_lexer *lexer, const char *text) {
    static const char *const hints[][2] = {
        {"%", "; write mod(a, b)"},
        {"&", "; write 'and'"},
        {"|", "; write 'or'"},
        {"!", "; write 'not'"},
        {";", "; put each statement on a line of its own, in a block that starts with |"},
    };
    const char *hint = hs_character_hint(text);
    if (!*hint && *text & 0x80)
        hint = "; names are made of ASCII letters, digits and '_'";
    for (int i = 0; i < HS_COUNT(hints); i++)
        if (starts(text, hints[i][0]))
            hint = hints[i][1];
    hs_error_at(lexer->error, lexer->place, "unexpected character '%.*s'%s", hs_character_length(text), text,
                hint);
}

static void read_symbol(hs_lexer *lexer, const char *text) {
    static const char *const pairs[] = {"**", "<=", ">=", "==", "!=", "+=", "-=", "*=", "/="};
    lexer->kind = HS_TOKEN_SYMBOL;
    lexer->length = strchr("+-*/^<>=(),[]", *text) ? 1 : 0;
    for (int i = 0; i < HS_COUNT(pairs); i++)
        if (starts(text, pairs[i]))
            lexer->length = 2;
    if (!lexer->length)
        refuse_character(lexer, text);
    lexer->open_brackets += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
}

void hs_lexer_advance(hs_lexer *lexer) {
    const bool after_operand = lexer->kind == HS_TOKEN_NUMBER || lexer->kind == HS_TOKEN_NAME ||
                               hs_lexer_at(lexer, ")") || hs_lexer_at(lexer, "]");
    const bool line_may_end = lexer->lines_matter && after_operand && !lexer->open_brackets;
    const char *previous_end = lexer->place.text + lexer->place.offset + lexer->length, *text = previous_end;
    for (;;) {
        text += strspn(text, line_may_end ? " \t\r" : " \t\r\n");
        if (*text != '#')
            break;
        text += strcspn(text, "\n");
    }
    lexer->place.offset = (int)(text - lexer->place.text);
    lexer->length = 0;
    if (!*text) {
        lexer->kind = HS_TOKEN_END;
    } else if (*text == '\n') {
        lexer->kind = HS_TOKEN_NEWLINE;
    } else if (strspn(text + (*text == '.'), HS_DIGITS)) {
        read_number(lexer, text);
    } else if (strchr(HS_LETTERS, *text)) {
        lexer->kind = HS_TOKEN_SYMBOL;
        lexer->length = (int)strspn(text, HS_LETTERS HS_DIGITS);
        if (!hs_lexer_at(lexer, "and") && !hs_lexer_at(lexer, "or") && !hs_lexer_at(lexer, "not") &&
            !hs_lexer_at(lexer, "return"))
            lexer->kind = HS_TOKEN_NAME;
    } else {
        read_symbol(lexer, text);
    }
    if (lexer->length > LONGEST_TOKEN)
        hs_error_at(lexer->error, lexer->place, "this is longer than the limit of %d characters",
                    LONGEST_TOKEN);
    if (lexer->error->status != HS_OK)
        lexer->kind = HS_TOKEN_END;
}
