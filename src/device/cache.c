/* An entry is a file named by its key, with the binary and then the binary's hash. */
#include "device/cache.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

hs_hash hs_cache_key_of(const char *compiler, const char *source) {
    const XXH128_hash_t hash =
        XXH3_128bits_withSeed(source, strlen(source), XXH3_64bits(compiler, strlen(compiler)));
    return (hs_hash){hash.high64, hash.low64};
}

static bool find_folder(hs_path *folder) {
    static const char *const places[][2] = {
        {"HALOSTEP_CACHE", ""}, {"XDG_CACHE_HOME", "/halostep"}, {"HOME", "/.cache/halostep"}};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        const char *base = getenv(places[i][0]);
        if (base && *base) {
            *folder = hs_path_format("%s%s", base, places[i][1]);
            return true;
        }
    }
    return false;
}

static hs_path entry_path(const hs_path *folder, hs_hash key) {
    return hs_path_format("%s/%016" PRIx64 "%016" PRIx64, folder->chars, key.high, key.low);
}

bool hs_cache_fetch(hs_hash key, hs_bytes *binary) {
    hs_path folder;
    hs_bytes entry;
    if (!find_folder(&folder) || !hs_file_read(entry_path(&folder, key).chars, 1 << 30, &entry))
        return false;
    uint64_t hash = 0;
    if (entry.size > sizeof hash) {
        entry.size -= sizeof hash;
        hash = XXH3_64bits_withSeed(entry.bytes, entry.size, key.low);
        if (memcmp(&hash, entry.bytes + entry.size, sizeof hash) == 0) {
            *binary = entry;
            return true;
        }
    }
    free(entry.bytes);
    return false;
}

void hs_cache_store(hs_hash key, hs_bytes binary) {
    hs_path folder;
    if (!find_folder(&folder) || !hs_folder_make(folder.chars))
        return;
    hs_path temporary = hs_path_format("%s/partial.XXXXXX", folder.chars);
    const int file = mkstemp(temporary.chars);
    if (file < 0)
        return;
    const uint64_t hash = XXH3_64bits_withSeed(binary.bytes, binary.size, key.low);
    const bool written = write(file, binary.bytes, binary.size) == (ssize_t)binary.size &&
                         write(file, &hash, sizeof hash) == sizeof hash;
    if (close(file) != 0 || !written || rename(temporary.chars, entry_path(&folder, key).chars) != 0)
        unlink(temporary.chars);
}
