/* Expressions and statements: as they are written, and as they are once definitions are expanded. */
#ifndef HS_DECK_SYNTAX_H
#define HS_DECK_SYNTAX_H

#include "deck/ops.h"
#include "deck/tree.h"

/* The longest chain of operations, each an operand of the next. It bounds every recursion. */
enum { HS_MOST_CHAIN = 4000 };

/* Frames are kept small, since they nest as deeply as a chain is long. */
#define HS_OUT_OF_LINE [[gnu::noinline]]

typedef enum {
    HS_EXPR_NUMBER,
    HS_EXPR_NAME,
    HS_EXPR_OP,    /* an operator or, once expanded, a function of hs_ops */
    HS_EXPR_CALL,  /* once expanded, of a table or of a function of the model */
    HS_EXPR_SHIFT, /* args[0][args[1], ...] */
    /* args[0] as an argument or a local of a definition. It is the only kind that has several parents,
     * so a walk must visit it once. */
    HS_EXPR_SHARED,
} hs_expr_kind;

typedef struct hs_expr {
    hs_expr_kind kind;
    hs_op op;
    double number;
    const char *name;
    bool global; /* a name from a definition's body, which sees no temporary */
    const struct hs_expr **args;
    int count, height;
    /* Tells one random draw from every other in the deck, whatever the deck's layout. */
    uint64_t identity;
    hs_place place;
} hs_expr;

typedef enum {
    HS_STATEMENT_ASSIGN, /* a, b = e1, e2 */
    HS_STATEMENT_UPDATE, /* u += e, which expansion turns into u = u + (e) */
    HS_STATEMENT_RATE,   /* du/dt = e, whose target is u */
    HS_STATEMENT_RETURN, /* return e1, e2 */
} hs_statement_kind;

typedef struct {
    hs_statement_kind kind;
    hs_op op; /* of an update */
    const hs_expr **targets, **values;
    int count, value_count; /* equal once it is expanded */
    hs_place place;
} hs_statement;

typedef struct {
    hs_statement *statements;
    int count;
} hs_block;

hs_status hs_parse_expression(const hs_tree *scalar, hs_arena *arena, const hs_expr **expr, hs_error *error);
hs_status hs_parse_statements(const hs_tree *scalar, hs_arena *arena, hs_block *block, hs_error *error);

/* The same, but a lone expression, or a list of them, is read as if `return` came first. */
hs_status hs_parse_body(const hs_tree *scalar, hs_arena *arena, hs_block *block, hs_error *error);

bool hs_is_name(const char *text);

hs_expr *hs_expr_make(hs_expr_kind kind, hs_place place, hs_arena *arena);

/* Fails where the chain grows too long. */
void hs_expr_add_argument(hs_expr *expr, const hs_expr *argument, hs_arena *arena, hs_error *error);

/* `b` may be null. */
const hs_expr *hs_expr_operation(hs_op op, hs_place place, const hs_expr *a, const hs_expr *b,
                                 hs_arena *arena, hs_error *error);

/* The first part of an expression for which a test holds, or null. */
typedef bool hs_expr_test(const hs_expr *expr, void *context);
const hs_expr *hs_expr_find(const hs_expr *expr, hs_expr_test *test, void *context, hs_arena *arena);
const hs_expr *hs_expr_find_name(const hs_expr *expr, const char *name, hs_arena *arena);

/* Names that start with '_' may be assigned and never read. */
static inline bool hs_may_go_unread(const char *name) {
    return name[0] == '_';
}

#endif
