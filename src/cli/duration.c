#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>

static const double seconds_in[] = {86400, 3600, 60, 1};

/* Each number is followed by one of the marks, which stand for those units in turn. With `all`, none but the
 * first may be left out. */
static double add_up(const char *text, const char *marks, bool all) {
    double seconds = 0;
    for (int unit = 0; unit < 4; unit++) {
        const size_t length = strspn(text, "0123456789.");
        char *end = nullptr;
        const double number = strtod(text, &end);
        if (length && end == text + length && *end == marks[unit]) {
            seconds += number * seconds_in[unit];
            text = end + (*end != 0);
            text += strspn(text, " ");
        } else if (all && unit) {
            return 0;
        }
    }
    return *text ? 0 : seconds;
}

/* A bare number, or one with one colon, means different things to different batch systems. */
double hs_read_duration(const char *text) {
    return strchr(text, ':') ? add_up(text, "-::", true) : add_up(text, "dhms", false);
}
