/* Making room in a folder. Only what halostep wrote, and is not reading, is ever removed. Anything else that
 * is in the way is set aside. */
#ifndef HS_IO_CLEARING_H
#define HS_IO_CLEARING_H

#include "io/folder.h"

bool hs_folder_has_results(const hs_folder *folder);

/* Moves a file into a subfolder "superseded-N" of this run's own. */
hs_status hs_folder_set_aside(hs_folder *folder, const char *name, hs_error *error);

/* The same for one that is about to be replaced. Where there are links, it keeps its name until then. */
hs_status hs_folder_keep_aside(hs_folder *folder, const char *name, hs_error *error);

/* Sets aside what has the name of a result that a deck would write after the steps that are `kept`, but is
 * none. */
hs_status hs_folder_sift(hs_folder *folder, const hs_deck *deck, const int64_t kept[HS_OUTPUT_KINDS],
                         hs_error *error);

/* The same for one file, which is halostep's if it has a mark near its start. */
hs_status hs_folder_sift_file(hs_folder *folder, const char *name, const char *mark, hs_error *error);

/* A copy of a folder may have a file for latest.h5, and no other checkpoint of its step. */
hs_status hs_folder_name_latest(const hs_folder *folder, int64_t step, hs_error *error);

hs_status hs_folder_clear(hs_folder *folder, hs_error *error);

/* Readies the folder for a run that goes on from the last steps that are `kept` of each kind. Later
 * checkpoints, and the results that go with them, are of a course that is being given up, and are set aside.
 */
hs_status hs_folder_rewind(hs_folder *folder, const int64_t kept[HS_OUTPUT_KINDS], hs_error *error);

/* Points latest.h5 at the checkpoint of a step, and only then removes earlier ones, so that `keep` are left.
 */
hs_status hs_folder_move_on(const hs_folder *folder, int64_t step, int64_t keep, hs_error *error);

#endif
