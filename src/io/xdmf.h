/* snapshots.xdmf, which shows a folder's snapshots to ParaView and VisIt as a series in time. */
#ifndef HS_IO_XDMF_H
#define HS_IO_XDMF_H

#include "io/folder.h"

/* Start from all zero. */
typedef struct {
    hs_arena arena;
    hs_text entries;
    bool stale;       /* the file lacks some */
    double not_until; /* a wall time before which it is not worth writing again */
} hs_xdmf;

/* Lists the snapshots that the folder has. */
hs_status hs_xdmf_open(const hs_folder *folder, hs_xdmf *index, hs_error *error);

/* The file is written anew each time, unless that would be most of the work. */
hs_status hs_xdmf_add(const hs_folder *folder, hs_xdmf *index, int64_t step, hs_error *error);

hs_status hs_xdmf_close(const hs_folder *folder, hs_xdmf *index, hs_error *error);

#endif
