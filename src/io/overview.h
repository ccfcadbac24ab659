/* Results in words. Nothing here changes a file, so it may look at a run that is still going. */
#ifndef HS_IO_OVERVIEW_H
#define HS_IO_OVERVIEW_H

#include "io/folder.h"

/* overview_file.c. Adds lines about a checkpoint or a snapshot, all of whose values it reads, and so checks.
 * With `deck` it adds a checkpoint's deck instead. After a failure it has added nothing. */
hs_status hs_overview_file(const char *path, bool deck, hs_text *text, hs_error *error);

/* overview_folder.c. The same for the folder of a run, a sweep or a scaling study. What it has added holds
 * even after a failure. */
hs_status hs_overview_folder(const hs_folder *folder, bool deck, hs_text *text, hs_error *error);

#endif
