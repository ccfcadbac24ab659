#include "plan/turn.h"

#define TURN(array)                                                                                          \
    do {                                                                                                     \
        const typeof(*(array)) middle = (array)[1];                                                          \
        (array)[1] = (array)[2];                                                                             \
        (array)[2] = middle;                                                                                 \
    } while (0)

const hs_plan *hs_plan_turn(const hs_plan *plan, hs_arena *arena) {
    hs_plan *turned = HS_NEW(arena, hs_plan, 1);
    hs_model *model = HS_NEW(arena, hs_model, 1);
    hs_deck *deck = HS_NEW(arena, hs_deck, 1);
    *deck = *plan->model->deck;
    *model = *plan->model;
    *turned = *plan;
    model->deck = deck;
    turned->model = model;
    turned->upright = plan;
    turned->stored = hs_box_turn(plan->stored);
    turned->room = hs_box_turn(plan->room);
    deck->grid.dimensions = HS_AXES;
    TURN(deck->grid.name);
    TURN(deck->grid.cells);
    TURN(deck->grid.periodic);
    TURN(turned->pieces);
    TURN(turned->cut);
    TURN(turned->wraps);
    return turned;
}

static const hs_stage *turn_stage(const hs_stage *stage, hs_arena *arena) {
    hs_stage *turned = HS_NEW(arena, hs_stage, 1);
    *turned = *stage;
    turned->box = hs_box_turn(stage->box);
    turned->clear = hs_box_turn(stage->clear);
    turned->hole = hs_box_turn(stage->hole);
    turned->reads = HS_NEW(arena, hs_read, stage->read_count);
    for (hs_walls walls = 0; walls <= HS_ALL_WALLS; walls++) {
        turned->weights[walls] = stage->weights[hs_walls_turn(walls)];
        TURN(turned->weights[walls].cases);
    }
    for (int r = 0; r < stage->read_count; r++) {
        hs_read *read = &turned->reads[r];
        *read = stage->reads[r];
        read->used = hs_box_turn(read->used);
        read->variants = 0;
        TURN(read->offset);
        for (hs_walls walls = 0; walls <= HS_ALL_WALLS; walls++)
            read->variants |= (unsigned)hs_variant_needs(stage->reads[r].variants, hs_walls_turn(walls))
                              << walls;
    }
    return turned;
}

hs_pass hs_pass_turn(const hs_pass *pass, hs_arena *arena) {
    hs_pass turned = *pass;
    turned.box = hs_box_turn(pass->box);
    turned.region = hs_box_turn(pass->region);
    turned.gap = hs_box_turn(pass->gap);
    turned.clear = hs_box_turn(pass->clear);
    turned.tasks = HS_NEW(arena, hs_task, pass->task_count);
    for (int t = 0; t < pass->task_count; t++) {
        turned.tasks[t] = pass->tasks[t];
        turned.tasks[t].stage = turn_stage(pass->tasks[t].stage, arena);
    }
    return turned;
}
