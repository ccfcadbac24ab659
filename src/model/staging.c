#include "model/staging.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Past this many cases at the walls for each read, a field is first extended beyond them. */
enum { MOST_CASES = 150 };

/* A value that is made from this many others is a funnel: to keep it is much less than to keep those. */
enum { FUNNEL = 4 };

/* Different nodes, up to that many. */
typedef struct {
    const hs_node *items[FUNNEL];
    int count;
} few;

typedef struct {
    /* The first use that was found, and whether there is any other. */
    const hs_node *stage;
    int shift[HS_AXES];
    bool several;
    int least[HS_AXES], most[HS_AXES]; /* of the shifts of all its uses */
    /* In half cells: how far beyond the walls the node is needed, and the stages that read it are. */
    int beyond[HS_AXES], readers_beyond[HS_AXES];
    bool even;           /* it reads no field but even ones */
    bool extended;       /* a VIEW within one that is staged for its many cases */
    few stages, sources; /* that it reads: those that are computed, and fields too */
    int depth,
        floor; /* the most reads of neighbours, one of another, that lead to it; and to one of its sources */
    int stage_depth; /* of `stage` */
} usage;

static bool is_leaf(const hs_node *node) {
    return node->form.op == HS_OP_FIELD || node->form.op == HS_OP_VIEW || !node->reads_field;
}

/* One light operation costs less to repeat than to keep, if it needs nothing more kept: one on fields, or on
 * one stage or, in 3D where planes are dear, the product of a field and a stage. `staged` may be null. */
static bool is_cheap(const hs_grid *grid, const hs_node *node, const hs_home *staged) {
    const hs_node *stage = nullptr;
    int fields = 0;
    bool cheap = hs_ops[node->form.op].cost <= 1;
    for (int i = 0; i < hs_form_operands(&node->form); i++) {
        const hs_node *operand = node->form.args[i].node;
        fields += is_leaf(operand) && operand->reads_field;
        if (!is_leaf(operand)) {
            cheap &= staged && staged[operand->id].staged && (!stage || stage == operand);
            stage = operand;
        }
    }
    if (stage && fields)
        cheap &= grid->dimensions == 3 && node->form.op == HS_OP_MUL;
    return (cheap && (!node->name || fields + (stage != nullptr) < 2)) || hs_ops[node->form.op].cost == 0;
}

/* Cases multiply in the corners of a stage that lies beyond the walls. Stages that extend a field along
 * one axis after another only add them up. */
static bool has_many_cases(const hs_grid *grid, const usage *use) {
    int64_t corners = 1, longest = 0;
    HS_EACH_AXIS(axis)
        if (hs_grid_walled(grid, axis)) {
            corners *= 1 + use->readers_beyond[axis];
            longest = hs_max(longest, use->beyond[axis]);
        }
    return grid->dimensions > 1 && corners > 1 && corners * longest > MOST_CASES;
}

static int middle_of(const hs_node *node, int axis) {
    return (node->footprint.lo[axis] - node->footprint.hi[axis]) / 2;
}

/* Whether a stage of its own would spare many values a move to another point, or a wait for deeper stages. */
static bool is_useful_funnel(const hs_node *node, const usage *use) {
    bool moved = false;
    HS_EACH_AXIS(axis)
        moved |= use->shift[axis] != middle_of(node, axis);
    return (use->stages.count == FUNNEL && moved) ||
           (use->sources.count == FUNNEL && use->depth < use->stage_depth);
}

static bool deserves_stage(const hs_grid *grid, const hs_node *node, usage *use, bool outlives, bool share,
                           const hs_home *before) {
    const hs_op op = node->form.op;
    if (op == HS_OP_FIELD || op == HS_OP_REDUCE || op == HS_OP_TAP)
        return true;
    if (!share || !node->reads_field)
        return false;
    if (op == HS_OP_VIEW) {
        use->extended |= has_many_cases(grid, use);
        return outlives || (use->extended && hs_grid_walled(grid, node->form.index));
    }
    const bool crosses_kernels = node->name && use->stage->origin.kernel != node->origin.kernel;
    return outlives || (!use->even && (crosses_kernels || is_useful_funnel(node, use) ||
                                       (use->several && !is_cheap(grid, node, before))));
}

/* A stage's points sit in the middle of what it reads, so that it reaches equally far each way, or, but for a
 * funnel, as near to that as any of its readers looks. */
static void place(hs_node *node, const usage *use, hs_home *home) {
    home->value.node = node;
    HS_EACH_AXIS(axis) {
        const int middle = middle_of(node, axis);
        home->value.shift[axis] = is_leaf(node) ? 0
                                  : use->stages.count == FUNNEL
                                      ? middle
                                      : (int)hs_within(middle, use->least[axis], use->most[axis]);
        home->parity[axis] = (node->parity[axis] - home->value.shift[axis]) & 1;
    }
}

/* `own` is how the node is used by the stage that computes it. */
static void note_operand(const usage *own, hs_value operand, usage *use) {
    const hs_value value = hs_value_shift(operand, own->shift);
    use->several |=
        own->several ||
        (use->stage && (use->stage != own->stage || memcmp(use->shift, value.shift, sizeof use->shift) != 0));
    HS_EACH_AXIS(axis) {
        const int least = own->least[axis] + operand.shift[axis],
                  most = own->most[axis] + operand.shift[axis];
        use->least[axis] = use->stage ? (int)hs_min(use->least[axis], least) : least;
        use->most[axis] = use->stage ? (int)hs_max(use->most[axis], most) : most;
    }
    use->stage = own->stage;
    use->stage_depth = own->stage_depth;
    memcpy(use->shift, value.shift, sizeof use->shift);
    use->extended |= own->extended;
    HS_EACH_AXIS(axis) {
        const int middle = middle_of(operand.node, axis);
        const int far = own->several ? own->beyond[axis] + abs(operand.shift[axis])
                                     : own->readers_beyond[axis] + abs(value.shift[axis] - middle);
        use->beyond[axis] = (int)hs_within(use->beyond[axis], far, 1 << 10);
        use->readers_beyond[axis] = (int)hs_max(use->readers_beyond[axis], own->readers_beyond[axis]);
    }
}

static void find_even(const hs_pool *pool, const double *even, usage *uses) {
    for (int id = 0; id < pool->count; id++) {
        const hs_form *form = &pool->nodes[id]->form;
        const int operands = form->op == HS_OP_FIELD  ? 0
                             : form->op == HS_OP_VIEW ? 1
                                                      : hs_form_operands(form);
        uses[id].even = form->op != HS_OP_FIELD || !isnan(even[form->index]);
        for (int i = 0; i < operands; i++)
            uses[id].even &= !form->args[i].node->reads_field || uses[form->args[i].node->id].even;
    }
}

static void add_few(few *set, const hs_node *const *nodes, int count) {
    for (int i = 0; i < count && set->count < FUNNEL; i++) {
        int place = 0;
        while (place < set->count && set->items[place] != nodes[i])
            place++;
        set->items[place] = nodes[i];
        set->count += place == set->count;
    }
}

static void note_source(const hs_node *node, hs_value operand, bool source, const usage *below, usage *use) {
    const hs_node *from = operand.node;
    if (source) {
        add_few(&use->stages, &from, !is_leaf(from));
        add_few(&use->sources, &from, 1);
    } else {
        add_few(&use->stages, below->stages.items, below->stages.count);
        add_few(&use->sources, below->sources.items, below->sources.count);
    }
    const int floor = source ? below->depth : below->floor;
    bool beside = false;
    HS_EACH_AXIS(axis)
        beside |= middle_of(node, axis) + operand.shift[axis] != middle_of(from, axis);
    use->floor = (int)hs_max(use->floor, floor);
    use->depth = (int)hs_max(use->depth, hs_max(below->depth, floor + beside));
}

static void find_sources(const hs_pool *pool, const hs_home *before, usage *uses) {
    for (int id = 0; id < pool->count; id++) {
        const hs_form *form = &pool->nodes[id]->form;
        for (int i = 0;
             i < (is_leaf(pool->nodes[id]) ? form->args[0].node != nullptr : hs_form_operands(form)); i++) {
            const hs_node *operand = form->args[i].node;
            if (operand->reads_field && !uses[operand->id].even)
                note_source(pool->nodes[id], form->args[i], is_leaf(operand) || before[operand->id].staged,
                            &uses[operand->id], &uses[id]);
        }
    }
}

static hs_home *choose(const hs_pool *pool, hs_segments segments, bool share, const double *even,
                       const hs_home *before) {
    usage *uses = HS_NEW(pool->arena, usage, pool->count);
    find_even(pool, even, uses);
    if (before)
        find_sources(pool, before, uses);
    hs_home *homes = HS_NEW(pool->arena, hs_home, pool->count);
    for (const hs_segment *segment = segments.items; segment < segments.items + segments.count; segment++) {
        for (int field = 0; field < pool->deck->field_count; field++) {
            uses[segment->entries[field].node->id].stage = segment->entries[field].node;
            uses[segment->results[field].node->id].stage = segment->results[field].node;
        }
        for (int i = 0; i < segment->output_count; i++)
            uses[segment->outputs[i].value.node->id].stage = segment->outputs[i].value.node;
    }
    for (int id = pool->count - 1; id >= 0; id--) {
        hs_node *node = pool->nodes[id];
        hs_home *home = &homes[id];
        if (!uses[id].stage)
            continue;
        home->staged = deserves_stage(&pool->deck->grid, node, &uses[id],
                                      home->last_segment > node->origin.segment, share, before);
        usage own = uses[id];
        if (home->staged) {
            place(node, &uses[id], home);
            own = (usage){.stage = node,
                          .stage_depth = own.depth,
                          .extended = own.extended && node->form.op == HS_OP_VIEW};
            HS_EACH_AXIS(axis) {
                own.shift[axis] = own.least[axis] = own.most[axis] = home->value.shift[axis];
                own.beyond[axis] = own.readers_beyond[axis] =
                    node->reads_field && node->form.op != HS_OP_FIELD ? uses[id].beyond[axis] : 0;
            }
        }
        for (int i = 0; i < hs_form_operands(&node->form); i++) {
            const int operand = node->form.args[i].node->id;
            note_operand(&own, node->form.args[i], &uses[operand]);
            homes[operand].last_segment = (int)hs_max(homes[operand].last_segment, node->origin.segment);
        }
    }
    return homes;
}

/* Readers are settled before what they read, so only a second round knows which operands are stages. */
hs_home *hs_choose_stages(const hs_pool *pool, hs_segments segments, bool share, const double *even) {
    return choose(pool, segments, share, even,
                  share ? choose(pool, segments, share, even, nullptr) : nullptr);
}
