/* A sweep stamps its folder, and each case's once it has begun there. A case's checkpoints are the sweep's
 * own only if the stamps agree: an --overwrite that was cut short leaves others. */
#ifndef HS_IO_STAMP_H
#define HS_IO_STAMP_H

#include "base/text.h"
#include "io/folder.h"

/* One that no folder has had. */
hs_short_text hs_stamp_make();

/* Empty where the folder has none. */
hs_short_text hs_stamp_read(const hs_folder *folder);

hs_status hs_stamp_write(const hs_folder *folder, hs_short_text stamp, hs_error *error);
void hs_stamp_remove(const hs_folder *folder);

#endif
