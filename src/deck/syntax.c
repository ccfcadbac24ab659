/* A parser by precedence climbing. After a failure it sees only the end, and unwinds by itself. */
#include "deck/syntax.h"

#include "base/map.h"
#include "deck/lexer.h"

#include <string.h>

enum { MOST_NESTING = 200 };
enum { LEVEL_OR = 1, LEVEL_AND, LEVEL_NOT, LEVEL_COMPARE, LEVEL_SUM, LEVEL_PRODUCT, LEVEL_SIGN, LEVEL_POWER };

typedef struct {
    const char *symbol;
    hs_op op;
    int level;
} infix;

static const infix infixes[] = {
    {"or", HS_OP_OR, LEVEL_OR},      {"and", HS_OP_AND, LEVEL_AND},   {"<", HS_OP_LT, LEVEL_COMPARE},
    {"<=", HS_OP_LE, LEVEL_COMPARE}, {">", HS_OP_GT, LEVEL_COMPARE},  {">=", HS_OP_GE, LEVEL_COMPARE},
    {"==", HS_OP_EQ, LEVEL_COMPARE}, {"!=", HS_OP_NE, LEVEL_COMPARE}, {"+", HS_OP_ADD, LEVEL_SUM},
    {"-", HS_OP_SUB, LEVEL_SUM},     {"*", HS_OP_MUL, LEVEL_PRODUCT}, {"/", HS_OP_DIV, LEVEL_PRODUCT},
    {"^", HS_OP_POW, LEVEL_POWER},   {"**", HS_OP_POW, LEVEL_POWER},
};

static const infix updates[] = {
    {"+=", HS_OP_ADD, 0}, {"-=", HS_OP_SUB, 0}, {"*=", HS_OP_MUL, 0}, {"/=", HS_OP_DIV, 0}};

typedef struct {
    hs_lexer token;
    int nesting;
    hs_arena *arena;
    hs_error *error;
} parser;

static void expected(parser *p, const char *what, const char *hint) {
    if (p->token.kind == HS_TOKEN_END || p->token.kind == HS_TOKEN_NEWLINE)
        hs_error_at(p->error, p->token.place, "expected %s, but the line ends%s", what, hint);
    else
        hs_error_at(p->error, p->token.place, "expected %s, but found '%.*s'%s", what, p->token.length,
                    hs_lexer_text(&p->token), hint);
    hs_lexer_advance(&p->token);
}

static bool accept(parser *p, const char *symbol) {
    const bool found = hs_lexer_at(&p->token, symbol);
    if (found)
        hs_lexer_advance(&p->token);
    return found;
}

static const infix *find_infix(const parser *p, const infix *table, int count) {
    for (int i = 0; i < count; i++)
        if (hs_lexer_at(&p->token, table[i].symbol))
            return &table[i];
    return nullptr;
}

hs_expr *hs_expr_make(hs_expr_kind kind, hs_place place, hs_arena *arena) {
    hs_expr *expr = HS_NEW(arena, hs_expr, 1);
    *expr = (hs_expr){.kind = kind, .place = place};
    return expr;
}

void hs_expr_add_argument(hs_expr *expr, const hs_expr *argument, hs_arena *arena, hs_error *error) {
    HS_PUSH(arena, expr->args, expr->count, argument);
    expr->height = argument->height >= expr->height ? argument->height + 1 : expr->height;
    if (expr->height > HS_MOST_CHAIN)
        hs_error_at(error, expr->place, "this chain of operations is past the limit of %d", HS_MOST_CHAIN);
}

const hs_expr *hs_expr_operation(hs_op op, hs_place place, const hs_expr *a, const hs_expr *b,
                                 hs_arena *arena, hs_error *error) {
    hs_expr *expr = hs_expr_make(HS_EXPR_OP, place, arena);
    expr->op = op;
    hs_expr_add_argument(expr, a, arena, error);
    if (b)
        hs_expr_add_argument(expr, b, arena, error);
    return expr;
}

static const hs_expr *make_op(parser *p, hs_op op, hs_place place, const hs_expr *a, const hs_expr *b) {
    return hs_expr_operation(op, place, a, b, p->arena, p->error);
}

static const hs_expr *parse_level(parser *p, int level);

static void close_bracket(parser *p, hs_place opening, const char *closing) {
    if (p->token.kind == HS_TOKEN_END)
        hs_error_at(p->error, opening, "this bracket is never closed");
    else if (!accept(p, closing))
        expected(p, *closing == ')' ? "an operator or ')'" : "an operator or ']'", "");
}

/* From an opening bracket to its closing one. */
static void parse_arguments(parser *p, hs_expr *expr, const char *closing) {
    const hs_place opening = p->token.place;
    hs_lexer_advance(&p->token);
    if (expr->kind == HS_EXPR_SHIFT || !hs_lexer_at(&p->token, closing))
        do
            hs_expr_add_argument(expr, parse_level(p, LEVEL_OR), p->arena, p->error);
        while (accept(p, ","));
    close_bracket(p, opening, closing);
}

static hs_expr *parse_name(parser *p) {
    hs_expr *name = hs_expr_make(HS_EXPR_NAME, p->token.place, p->arena);
    name->name = hs_arena_string(p->arena, hs_lexer_text(&p->token), (size_t)p->token.length);
    if (p->token.kind == HS_TOKEN_NAME)
        hs_lexer_advance(&p->token);
    else
        expected(p, "a name", "");
    return name;
}

static const hs_expr *parse_primary(parser *p) {
    const hs_place place = p->token.place;
    if (p->token.kind == HS_TOKEN_NAME) {
        hs_expr *expr = parse_name(p);
        if (!hs_lexer_at(&p->token, "("))
            return expr;
        expr->kind = HS_EXPR_CALL;
        parse_arguments(p, expr, ")");
        return expr;
    }
    if (accept(p, "(")) {
        const hs_expr *inner = parse_level(p, LEVEL_OR);
        close_bracket(p, place, ")");
        return inner;
    }
    hs_expr *number = hs_expr_make(HS_EXPR_NUMBER, place, p->arena);
    number->number = p->token.number;
    if (p->token.kind == HS_TOKEN_NUMBER)
        hs_lexer_advance(&p->token);
    else
        expected(p, "a number, a name or '('", "");
    return number;
}

static const hs_expr *parse_operand(parser *p, int level) {
    const hs_place place = p->token.place;
    if (level <= LEVEL_NOT && accept(p, "not"))
        return make_op(p, HS_OP_NOT, place, parse_level(p, LEVEL_NOT), nullptr);
    if (accept(p, "-"))
        return make_op(p, HS_OP_NEG, place, parse_level(p, LEVEL_SIGN), nullptr);
    if (accept(p, "+"))
        return parse_level(p, LEVEL_SIGN);
    const hs_expr *expr = parse_primary(p);
    while (hs_lexer_at(&p->token, "[")) {
        hs_expr *shift = hs_expr_make(HS_EXPR_SHIFT, p->token.place, p->arena);
        hs_expr_add_argument(shift, expr, p->arena, p->error);
        parse_arguments(p, shift, "]");
        expr = shift;
    }
    return expr;
}

/* An expression whose operators bind at least as tightly as `level`. */
static const hs_expr *parse_level(parser *p, int level) {
    if (++p->nesting > MOST_NESTING) {
        hs_error_at(p->error, p->token.place, "this nests deeper than the limit of %d levels", MOST_NESTING);
        hs_lexer_advance(&p->token);
    }
    const hs_expr *left = parse_operand(p, level);
    for (bool compared = false;;) {
        const infix *found = find_infix(p, infixes, HS_COUNT(infixes));
        if (!found || found->level < level)
            break;
        const hs_place place = p->token.place;
        if (compared && found->level == LEVEL_COMPARE)
            hs_error_at(p->error, place, "comparisons do not chain; write 'a < b and b < c'");
        compared = found->level == LEVEL_COMPARE;
        hs_lexer_advance(&p->token);
        const hs_expr *right = parse_level(p, found->level == LEVEL_POWER ? LEVEL_SIGN : found->level + 1);
        left = make_op(p, found->op, place, left, right);
    }
    p->nesting--;
    return left;
}

/* The rest of `du/dt`, after the slash. */
static void parse_rate(parser *p, hs_statement *statement) {
    const hs_expr *top = statement->targets[0], *bottom = parse_name(p);
    if (top->name[0] != 'd' || !top->name[1] || strcmp(bottom->name, "dt") != 0)
        hs_error_at(p->error, top->place, "expected a name before '=', or a rate such as du/dt");
    hs_expr *target = hs_expr_make(HS_EXPR_NAME, top->place, p->arena);
    target->name = top->name + (top->name[0] != 0);
    statement->targets[0] = target;
    statement->kind = HS_STATEMENT_RATE;
}

static void parse_targets(parser *p, hs_statement *statement) {
    do
        HS_PUSH(p->arena, statement->targets, statement->count, parse_name(p));
    while (accept(p, ","));
    if (statement->count == 1 && accept(p, "/"))
        parse_rate(p, statement);
    statement->place = p->token.place;
    const infix *update =
        statement->kind == HS_STATEMENT_RATE ? nullptr : find_infix(p, updates, HS_COUNT(updates));
    if (update) {
        statement->kind = HS_STATEMENT_UPDATE;
        statement->op = update->op;
    }
    if (!accept(p, update ? update->symbol : "="))
        expected(p, "'='",
                 hs_lexer_at(&p->token, "[")
                     ? "; a statement assigns the whole field, so shift the right side"
                     : "");
}

static hs_statement parse_statement(parser *p, bool only_values) {
    hs_statement statement = {.place = p->token.place};
    if (accept(p, "return") || only_values)
        statement.kind = HS_STATEMENT_RETURN;
    else
        parse_targets(p, &statement);
    do
        HS_PUSH(p->arena, statement.values, statement.value_count, parse_level(p, LEVEL_OR));
    while (accept(p, ","));
    if (p->token.kind == HS_TOKEN_NEWLINE)
        hs_lexer_advance(&p->token);
    else if (p->token.kind != HS_TOKEN_END)
        expected(p, "an operator or the end of the line",
                 strchr(hs_lexer_text(&p->token), '=')
                     ? "; several statements need a block that starts with |"
                     : "");
    return statement;
}

static parser start(const hs_tree *scalar, bool lines, hs_arena *arena, hs_error *error) {
    parser p = {.token = {.place = scalar->place, .lines_matter = lines, .error = error},
                .arena = arena,
                .error = error};
    hs_lexer_advance(&p.token);
    return p;
}

hs_status hs_parse_expression(const hs_tree *scalar, hs_arena *arena, const hs_expr **expr, hs_error *error) {
    HS_TRY(hs_tree_expect_text(scalar, "a number or an expression", error));
    parser p = start(scalar, false, arena, error);
    *expr = parse_level(&p, LEVEL_OR);
    if (p.token.kind != HS_TOKEN_END)
        expected(&p, "an operator",
                 hs_lexer_at(&p.token, ",") ? "; a list goes in square brackets, and decimals follow a point"
                                            : "");
    return error->status;
}

hs_status hs_parse_statements(const hs_tree *scalar, hs_arena *arena, hs_block *block, hs_error *error) {
    HS_TRY(hs_tree_expect_text(scalar, "statements", error));
    parser p = start(scalar, true, arena, error);
    while (p.token.kind != HS_TOKEN_END)
        HS_PUSH(arena, block->statements, block->count, parse_statement(&p, false));
    return error->status;
}

hs_status hs_parse_body(const hs_tree *scalar, hs_arena *arena, hs_block *block, hs_error *error) {
    HS_TRY(hs_tree_expect_text(scalar, "an expression, or statements that end with return", error));
    parser p = start(scalar, false, arena, error);
    for (parser ahead = p; ahead.token.kind != HS_TOKEN_END; hs_lexer_advance(&ahead.token))
        if (hs_lexer_at(&ahead.token, "=") || hs_lexer_at(&ahead.token, "return"))
            return hs_parse_statements(scalar, arena, block, error);
    HS_PUSH(arena, block->statements, block->count, parse_statement(&p, true));
    return error->status;
}

bool hs_is_name(const char *text) {
    const hs_source source = {.name = "", .bytes = ""};
    hs_error ignored = {};
    hs_lexer token = {.place = {.source = &source, .text = text}, .error = &ignored};
    hs_lexer_advance(&token);
    return token.kind == HS_TOKEN_NAME && (size_t)token.length == strlen(text);
}

static const hs_expr *find(const hs_expr *expr, hs_expr_test *test, void *context, hs_map *visited) {
    if (expr->kind == HS_EXPR_SHARED) {
        void **seen = hs_map_slot(visited, (const void *)&expr, sizeof expr);
        if (*seen)
            return nullptr;
        *seen = visited;
    }
    const hs_expr *found = test(expr, context) ? expr : nullptr;
    for (int i = 0; !found && i < expr->count; i++)
        found = find(expr->args[i], test, context, visited);
    return found;
}

const hs_expr *hs_expr_find(const hs_expr *expr, hs_expr_test *test, void *context, hs_arena *arena) {
    return find(expr, test, context, &(hs_map){.arena = arena});
}

static bool is_named(const hs_expr *expr, void *name) {
    return expr->kind == HS_EXPR_NAME && strcmp(expr->name, name) == 0;
}

const hs_expr *hs_expr_find_name(const hs_expr *expr, const char *name, hs_arena *arena) {
    return hs_expr_find(expr, is_named, (void *)name, arena);
}
