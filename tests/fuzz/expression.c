/* Fuzzes expressions and statements. What parses goes on into a small deck, as far as its model. */
#include "support.h"

#include "base/text.h"
#include "deck/syntax.h"

#include <string.h>

static const char surroundings[] = "parameters: {n: 6, k: 0.5}\n"
                                   "grid: {cells: [n, 5], periodic: y}\n"
                                   "fields: {u: {initial: x}, v: {stagger: x}, c: , w: {layer: {x: 2}}}\n"
                                   "scalars: {s: 1}\n"
                                   "tables: {table: {points: [[0, 1], [2, 3]]}}\n"
                                   "boundary: {x_low: {value: t}, x_high: {gradient: k}}\n"
                                   "time: {steps: 1}\n"
                                   "define:\n"
                                   "  f(q, a): q[a+1] - q\n";

/* `lead` ends in the key that the text is the value of. */
static void try_in_deck(const char *lead, const char *text, const char *rest, hs_arena *arena) {
    hs_text deck = {.arena = arena};
    hs_text_add(&deck, "%s%s |\n    ", surroundings, lead);
    for (const char *c = text; *c; c++)
        hs_text_add(&deck, *c == '\n' ? "%c    " : "%c", *c);
    hs_text_add(&deck, "\n%s", rest);
    fuzz_deck(deck.chars, deck.length, nullptr, arena);
}

void fuzz_one(const char *text, size_t size, hs_arena *arena) {
    const hs_source source = {.name = "text", .bytes = text, .size = size};
    const hs_tree *scalar = hs_tree_text(text, (hs_place){.source = &source}, arena);
    const hs_expr *expr = nullptr;
    hs_error errors[3] = {};
    if (fuzz_accepted(hs_parse_expression(scalar, arena, &expr, &errors[0]), &errors[0]))
        try_in_deck("seed:", text, "", arena);
    if (fuzz_accepted(hs_parse_statements(scalar, arena, &(hs_block){}, &errors[1]), &errors[1]))
        try_in_deck(strstr(text, "/dt") ? "equations:" : "kernels:", text, "", arena);
    if (fuzz_accepted(hs_parse_body(scalar, arena, &(hs_block){}, &errors[2]), &errors[2]))
        try_in_deck("  e:", text, "kernels: u += e\n", arena);
}
