#include "deck/installed.h"

#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The kernel knows the real path. dladdr gives the name that the file was loaded by, which may be a link, or
 * relative to a folder that the host has since left. */
static hs_path folder_of_this_code() {
    const uintptr_t here = (uintptr_t)folder_of_this_code;
    hs_path folder = {"."};
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return folder;
    char *line = nullptr, *rest = nullptr;
    for (size_t room = 0; getline(&line, &room, maps) > 0;)
        if (strtoumax(line, &rest, 16) <= here && here < strtoumax(rest + 1, nullptr, 16) &&
            strchr(line, '/')) {
            folder = hs_path_format("%s", dirname(strchr(line, '/')));
            break;
        }
    free(line);
    fclose(maps);
    return folder;
}

hs_path hs_installed_folder() {
    /* From the build's folder; from lib; from lib/x86_64-linux-gnu. */
    static const char *const ways[] = {"", "/..", "/../.."};
    const hs_path own = folder_of_this_code();
    for (int i = 0; i < HS_COUNT(ways); i++) {
        const hs_path folder = hs_path_format("%s%s/share/halostep", own.chars, ways[i]);
        if (access(folder.chars, F_OK) == 0)
            return folder;
    }
    return hs_path_format("%s/share/halostep", own.chars);
}
