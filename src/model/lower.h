/* From a pool of nodes to graphs of stages. */
#ifndef HS_MODEL_LOWER_H
#define HS_MODEL_LOWER_H

#include "model/model.h"
#include "model/staging.h"

/* Fills in a graph for each segment, and gives the model the cells and the variables that they need. `share`
 * is as for hs_choose_stages; without it, a field that is computed in a wider type than it is stored in is
 * read unrounded. */
hs_status hs_lower(hs_model *model, hs_pool *pool, hs_segments segments, int word, bool share,
                   hs_graph *graphs, hs_error *error);

/* The rest is shared by lower.c, flatten.c and walls.c. */

/* Writes the code of one stage. After a failure, every function gives instruction 0. */
typedef struct hs_writer {
    const hs_model *model;
    hs_pool *pool;
    const hs_home *homes; /* of the first `home_count` nodes */
    int home_count, segment;
    bool unrounded;
    const double *even; /* as in the model, or null where fields are to be read all the same */
    hs_graph *graph;
    const hs_home *home; /* of the stage; null for the writer of uniforms */
    hs_code *code;
    hs_box evaluated;      /* the points for which values are being written */
    const hs_node *reader; /* whose operands are being written, if any */
    hs_map values, reads, instructions;
    struct hs_writer *uniforms;
    hs_error *error;
} hs_writer;

/* flatten.c. Each gives the number of an instruction. */

int hs_write(hs_writer *writer, hs_instruction instruction);
int hs_write_value(hs_writer *writer, hs_value value);

/* A read of a node that is staged, from the points of `used`. */
int hs_write_read(hs_writer *writer, const hs_node *node, const int offset[HS_AXES], hs_box used);

/* Null for a node that is not staged. */
const hs_home *hs_writer_home(const hs_writer *writer, const hs_node *node);

/* walls.c */

/* A read of a VIEW or a FIELD, with a case for each point that looks beyond a wall. */
int hs_write_field_read(hs_writer *writer, const hs_node *node, const int offset[HS_AXES]);

/* The code of a stage that is a field's state: its value, its held points and its layer. */
int hs_write_state(hs_writer *writer, const hs_node *state);

/* A value with half its weight on each wall. */
int hs_write_weighted(hs_writer *writer, int value);

#endif
