/* Opens each deck that is named, as a run does before its first step, and prints its status and its message,
 * followed by a zero. One process is many times quicker than one for each deck. */
#include "halostep.h"

#include <stdio.h>

int main(int count, char **paths) {
    for (int i = 1; i < count; i++) {
        hs_simulation *simulation = nullptr;
        hs_error error = {};
        const hs_status status = hs_open_deck(paths[i], &(hs_options){}, &simulation, &error);
        hs_close(simulation);
        printf("%d %s%c", (int)status, error.message, 0);
    }
    return 0;
}
