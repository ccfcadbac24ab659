#include "io/stamp.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define STAMP_FILE "sweep.stamp"

hs_short_text hs_stamp_make() {
    struct timespec now = {};
    hs_short_text stamp;
    timespec_get(&now, TIME_UTC);
    snprintf(stamp.chars, sizeof stamp.chars, "%x.%x.%x", (unsigned)now.tv_sec, (unsigned)now.tv_nsec,
             (unsigned)getpid());
    return stamp;
}

hs_short_text hs_stamp_read(const hs_folder *folder) {
    hs_short_text stamp = {""};
    hs_bytes text;
    if (hs_file_read(hs_folder_file(folder, STAMP_FILE).chars, sizeof stamp.chars - 1, &text))
        snprintf(stamp.chars, sizeof stamp.chars, "%s", text.bytes);
    free(text.bytes);
    return stamp;
}

hs_status hs_stamp_write(const hs_folder *folder, hs_short_text stamp, hs_error *error) {
    return hs_folder_write(folder, STAMP_FILE, stamp.chars, error);
}

void hs_stamp_remove(const hs_folder *folder) {
    unlink(hs_folder_file(folder, STAMP_FILE).chars);
}
