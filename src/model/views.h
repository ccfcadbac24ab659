/* The arrays that a result holds: a field or a defined name, at all of its points or some. */
#ifndef HS_MODEL_VIEWS_H
#define HS_MODEL_VIEWS_H

#include "deck/deck.h"

/* The most points that are moved at a time, and that an image has. */
enum { HS_CHUNK_POINTS = 1 << 20 };

typedef struct {
    const char *name, *units;
    int source; /* as in a subject */
    bool staggered[HS_AXES];
    int64_t first[HS_AXES], stride[HS_AXES]; /* among the source's points */
    hs_box points;                           /* its own, from 0 */
} hs_view;

typedef struct {
    hs_view *items;
    int count;
} hs_views;

hs_view hs_view_whole(const hs_deck *deck, int field);

/* `parities` has, for each defined name that is shown, a bit for each axis along which it falls on centres.
 */
hs_views hs_views_make(const hs_deck *deck, hs_output_kind kind, const int *parities, hs_arena *arena);

/* Those of its own points that are taken from a box of the source's. */
hs_box hs_view_part(const hs_view *view, hs_box source);

double hs_view_coordinate(const hs_grid *grid, const hs_view *view, int axis, int64_t index);

/* It is stored in chunks of this size, which are the cheapest pieces to move. */
void hs_view_chunk(const hs_view *view, int64_t size[HS_AXES]);

/* The nth of the pieces into which its chunks cut a part. False past the last. */
bool hs_view_piece(const hs_view *view, hs_box part, int64_t n, hs_box *piece);

#endif
