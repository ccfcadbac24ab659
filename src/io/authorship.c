#include "io/authorship.h"

#include "io/folder.h"
#include "io/hdf5_support.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LOOKED_AT = 1024, LONGEST_HEADING = 1 << 20 };

/* A link to a result may stand for it, since only the link would be removed. */
static bool is_regular(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* A mark may lie up to `latest` bytes into the file. */
static bool has_mark(const char *path, const void *mark, size_t size, size_t latest) {
    hs_bytes start = {};
    const bool found = is_regular(path) && hs_file_read(path, latest + size, &start) &&
                       memmem(start.bytes, start.size, mark, size);
    free(start.bytes);
    return found;
}

static bool hdf5_passes(const char *path, bool (*test)(hid_t file)) {
    HS_USING_HDF5;
    const hid_t file = is_regular(path) ? hs_hdf5_open(path, false) : -1;
    const bool passes = file >= 0 && test(file);
    hs_hdf5_close(file);
    return passes;
}

static bool holds_state(hid_t file) {
    return H5Aexists(file, "format_version") > 0 && H5Aexists(file, "step") > 0;
}

static bool holds_deck(hid_t file) {
    return H5Aexists(file, "deck") > 0;
}

static bool holds_probes(hid_t file) {
    const hid_t first = H5Oopen_by_idx(file, ".", H5_INDEX_NAME, H5_ITER_INC, 0, H5P_DEFAULT);
    const bool found =
        H5Lexists(first, "position", H5P_DEFAULT) > 0 && H5Lexists(first, "step", H5P_DEFAULT) > 0;
    hs_hdf5_close(first);
    return found;
}

bool hs_wrote_state(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && !S_ISLNK(status.st_mode) && hdf5_passes(path, holds_state);
}

bool hs_wrote_checkpoint(const char *path) {
    return hs_wrote_state(path) && hdf5_passes(path, holds_deck);
}

bool hs_wrote_latest(const char *path) {
    char target[NAME_MAX + 1] = "";
    return readlink(path, target, NAME_MAX) > 0 && hs_folder_owns(target);
}

bool hs_wrote_report(const char *path) {
    static const char mark[] = "\"gcells_per_second\"";
    return has_mark(path, mark, strlen(mark), LOOKED_AT);
}

bool hs_wrote_image(const char *path) {
    static const char mark[] = "tEXtSoftware\0halostep";
    return has_mark(path, mark, sizeof mark - 1, LOOKED_AT);
}

bool hs_wrote_marked(const char *path, const char *mark) {
    return has_mark(path, mark, strlen(mark), LONGEST_HEADING);
}

bool hs_wrote_xdmf(const char *path) {
    return has_mark(path, HS_MARKUP_MARK, strlen(HS_MARKUP_MARK), LOOKED_AT);
}

bool hs_wrote_history(const char *path) {
    static const char mark[] = "step,time,";
    return has_mark(path, mark, strlen(mark), 0);
}

bool hs_wrote_probes(const char *path) {
    return hdf5_passes(path, holds_probes);
}

/* Its first record has -1 for a step. */
bool hs_wrote_journal(const char *path) {
    const int64_t mark = -1;
    return has_mark(path, &mark, sizeof mark, sizeof mark);
}
