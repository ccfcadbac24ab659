/* The tokens of expressions and statements. */
#ifndef HS_DECK_LEXER_H
#define HS_DECK_LEXER_H

#include "base/place.h"
#include "base/text.h"

typedef enum {
    HS_TOKEN_END,
    HS_TOKEN_NEWLINE,
    HS_TOKEN_NUMBER,
    HS_TOKEN_NAME,
    HS_TOKEN_SYMBOL
} hs_token_kind;

/* The current token. Start from `(hs_lexer){.place = scalar's place, .error = error}`, and advance. */
typedef struct {
    hs_token_kind kind; /* the words `and`, `or`, `not` and `return` are symbols */
    hs_place place;
    int length;
    double number;
    bool lines_matter; /* a line's end is a token, where a statement could end */
    int open_brackets;
    hs_error *error;
} hs_lexer;

/* After a failure, every token is the end. */
void hs_lexer_advance(hs_lexer *lexer);

/* Where the token starts. */
static inline const char *hs_lexer_text(const hs_lexer *lexer) {
    return lexer->place.text + lexer->place.offset;
}

bool hs_lexer_at(const hs_lexer *lexer, const char *symbol);

#endif
