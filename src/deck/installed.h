/* The decks that come with halostep. */
#ifndef HS_DECK_INSTALLED_H
#define HS_DECK_INSTALLED_H

#include "base/files.h"
#include "deck/tree.h"

/* The folder that holds models/ and examples/: share/halostep, beside the library or up to two folders above
 * it. A program that has the library's code in it counts as the library. The folder may not exist. */
hs_path hs_installed_folder();

/* include.c. The file that an item of `include` names: beside its deck, or among those installed. */
hs_status hs_include_find(const hs_tree *name, hs_arena *arena, const char **path, hs_error *error);

#endif
