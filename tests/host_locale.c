/* Preloaded, this makes the command a host program that has taken its user's locale, with a decimal comma. */
#include <locale.h>
#include <stdlib.h>

[[gnu::constructor]] static void take_locale(void) {
    if (!setlocale(LC_ALL, "") || *localeconv()->decimal_point != ',')
        abort();
    unsetenv("LD_PRELOAD");
}
