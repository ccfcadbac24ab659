/* A pass as C: for each variant of each loop, a function that computes a box of points. The march over
 * planes is the same for every deck, so it is not generated: see device/cpu_march.c. */
#include "emit/printer.h"
#include "plan/loops.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    const hs_deck *deck;
    const hs_pass *pass;
    const hs_loop *loop;
    hs_walls walls;
    hs_map rows; /* the pointers that have been named */
    hs_text *text;
} printer;

static const hs_stage *stage_of(const printer *p, int member) {
    return p->pass->tasks[p->loop->members[member].task].stage;
}

/* The user's name comes last, so it can be no keyword and no macro. */
static const char *value_name(const printer *p, int member) {
    return hs_arena_format(p->text->arena, "v%d_%s", member, stage_of(p, member)->name);
}

/* A point of a window. The first use of a row declares its pointer. */
static const char *print_point(printer *p, int operand, const hs_stage *stage, const int offset[HS_AXES]) {
    hs_arena *arena = p->text->arena;
    const int key[] = {operand, offset[1], offset[2]};
    char **row = (char **)hs_map_slot(&p->rows, key, sizeof key);
    if (!*row) {
        *row = hs_arena_format(arena, "r%zu_%s", p->rows.count, stage->name);
        hs_text_line(p->text, "%s *const %s = (%s *)windows[%d][%s]%s;", hs_kept_type(stage), *row,
                     hs_kept_type(stage), operand, hs_print_sum(arena, "plane", offset[2]),
                     offset[1] ? hs_arena_format(arena, "%s * pitch", hs_print_sum(arena, "", offset[1]))
                               : "");
    }
    return hs_arena_format(arena, "%s[%s]", *row, hs_print_sum(arena, "i", offset[0]));
}

/* A window has no values in a stage's hole, so a read that may fall there is a choice. */
static const char *print_outside_hole(const printer *p, hs_box hole, const int offset[HS_AXES],
                                      const char *value) {
    hs_text test = {.arena = p->text->arena};
    HS_EACH_AXIS(axis) {
        if (p->walls >> axis & 1 && hole.lo[axis] > -HS_FAR)
            hs_text_add(&test, " | (%c < %" PRId64 ")", "xyz"[axis], hole.lo[axis] - offset[axis]);
        if (p->walls >> axis & 1 && hole.hi[axis] < HS_FAR)
            hs_text_add(&test, " | (%c >= %" PRId64 ")", "xyz"[axis], hole.hi[axis] - offset[axis]);
    }
    return hs_arena_format(test.arena, "hs_pick%s(%s, %s, 0)", p->deck->word == 4 ? "f" : "",
                           test.chars ? test.chars + strlen(" | ") : "0", value);
}

static const char *print_read(printer *p, int member, int index) {
    const hs_read *read = &stage_of(p, member)->reads[index];
    const hs_task *source = &p->pass->tasks[p->pass->tasks[p->loop->members[member].task].sources[index]];
    const int input = p->loop->members[member].inputs[index];
    if (hs_task_vanishes(source, p->walls))
        return "(stored)0";
    if (input < 0)
        return value_name(p, ~input);
    const hs_box hole = source->stage->hole;
    const char *point = print_point(p, input, &p->pass->graph->stages[read->stage], read->offset);
    const hs_stage *reader = stage_of(p, member);
    const bool has_cases =
        !hs_read_moves(read) && hs_box_equal(hole, reader->hole) && !hs_stage_copies(reader);
    return hs_box_empty(hole) || has_cases ? point : print_outside_hole(p, hole, read->offset, point);
}

static const char **print_reads(printer *p, int member) {
    const hs_stage *stage = stage_of(p, member);
    const char **reads = HS_NEW(p->text->arena, const char *, stage->read_count);
    for (int r = 0; r < stage->read_count; r++)
        if (hs_variant_needs(stage->reads[r].variants, p->walls))
            reads[r] =
                hs_arena_format(p->text->arena, "%s%s", p->pass->graph->word == p->deck->word ? "" : "(real)",
                                print_read(p, member, r));
    return reads;
}

static void print_uniforms(const printer *p) {
    const int count = p->pass->graph->uniform_count;
    bool *used = HS_NEW(p->text->arena, bool, count);
    for (int m = 0; m < p->loop->member_count; m++)
        for (int i = 0; i < stage_of(p, m)->code.count; i++)
            if (stage_of(p, m)->code.items[i].op == HS_OP_UNIFORM)
                used[stage_of(p, m)->code.items[i].index] = true;
    if (count)
        hs_text_line(p->text, "real uniforms[%d];", count);
    for (int u = 0; u < count; u++)
        if (used[u])
            hs_text_line(p->text, "uniforms[%d] = call->uniforms[%d];", u, u);
}

/* Copies, which no store can change. */
static void print_dials(const printer *p) {
    hs_arena *arena = p->text->arena;
    if (hs_graph_has_dials(p->pass->graph))
        hs_text_line(p->text, "struct %s dials, *const given = (void *)call->dials;",
                     hs_print_dials_type(arena, p->pass->graph));
    for (int m = 0; m < p->loop->member_count; m++) {
        const hs_code *code = &stage_of(p, m)->code;
        for (const hs_instruction *in = code->items; in < code->items + code->count; in++)
            for (int further = 0; in->dial && further <= (in->op == HS_OP_TABLE); further++)
                hs_text_line(p->text, "%s = given->%s;", hs_print_dial(arena, in, further),
                             hs_print_dial(arena, in, further) + strlen("dials."));
    }
}

static void print_member(const printer *p, int member, const char **reads, const char *output) {
    const hs_spelling spelling = {.deck = p->deck,
                                  .word = p->pass->graph->word,
                                  .walls = p->walls,
                                  .index = {"x", "y", "z"},
                                  .reads = reads,
                                  .uniforms = "uniforms",
                                  .step = "step",
                                  .round = "round"};
    const char *name = value_name(p, member);
    hs_text_line(p->text, "%s %s;", hs_kept_type(stage_of(p, member)), name);
    hs_text_line(p->text, "{");
    hs_text_line(p->text, "%s%s%s = %s;", output ? output : "", output ? " = " : "", name,
                 hs_print_stage(stage_of(p, member), &spelling, p->text));
    hs_text_line(p->text, "}");
}

static void print_plane(printer *p) {
    hs_text *text = p->text;
    const int count = p->loop->member_count;
    const char ***reads = HS_NEW(text->arena, const char **, count);
    const char **outputs = HS_NEW(text->arena, const char *, count);
    for (int m = 0; m < count; m++) {
        if (hs_task_vanishes(&p->pass->tasks[p->loop->members[m].task], p->walls))
            continue;
        reads[m] = print_reads(p, m);
        if (p->loop->members[m].output >= 0)
            outputs[m] = print_point(p, p->loop->members[m].output, stage_of(p, m), (int[HS_AXES]){});
    }
    hs_text_line(text, "for (int row = 0; row < height; row++) {");
    hs_text_line(text, "const int y = call->y + row, z = call->z + plane;");
    hs_text_line(text, "const long start = call->first + row * pitch;");
    hs_text_line(text, "for (long at = start; at < start + width; at += LANES) {");
    hs_text_line(text, "const index column = left + (at - start);");
    hs_text_line(text, "#pragma omp simd");
    hs_text_line(text, "for (index lane = 0; lane < LANES; lane++) {");
    hs_text_line(text, "const long i = at + lane;");
    hs_text_line(text, "const index x = column + lane;");
    for (int m = 0; m < count; m++)
        if (reads[m])
            print_member(p, m, reads[m], outputs[m]);
    for (int depth = 0; depth < 3; depth++)
        hs_text_line(text, "}");
}

static void print_function(printer *p, const char *prefix) {
    hs_text *text = p->text;
    hs_text_line(text, "\nvoid %shs_loop_%d_walls_%u(const hs_call *restrict call) {", prefix,
                 p->loop->function, p->walls);
    hs_text_line(text, "typedef %s real;", hs_type_name(p->pass->graph->word));
    hs_text_line(text, "typedef %s stored;", hs_type_name(p->deck->word));
    hs_text_line(text, "typedef hs_index_%s index;", hs_type_name(p->deck->word));
    hs_text_line(text, "enum { LANES = HS_VECTOR_BYTES / sizeof(stored) };");
    hs_text_line(
        text, "const int left = call->x, width = call->width, height = call->height, round = call->round;");
    hs_text_line(text, "const long long step = call->step, pitch = call->pitch;");
    hs_text_line(text, "char *const *const *const windows = call->windows;");
    print_uniforms(p);
    print_dials(p);
    hs_text_line(text, "for (long plane = 0; plane < call->depth; plane++) {");
    print_plane(p);
    hs_text_line(text, "}");
    hs_text_line(text, "}");
}

/* Steps share their functions, so passes of any number of steps mostly have one text, which is compiled once.
 */
void hs_print_c_pass(const hs_plan *plan, const hs_pass *pass, const char *prefix, hs_text *text) {
    int printed = 0;
    for (const hs_loop *loop = pass->loops->items; loop < pass->loops->items + pass->loops->count; loop++) {
        if (loop->loads || loop->function != printed)
            continue;
        printed++;
        for (hs_walls walls = 0; walls <= HS_ALL_WALLS; walls++)
            if (hs_loop_variant(loop, walls) == walls)
                print_function(&(printer){plan->model->deck, pass, loop, walls, {.arena = text->arena}, text},
                               prefix);
    }
}
