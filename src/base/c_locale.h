/* Numbers to and from text with a decimal point, whatever locale the process or the thread has. */
#ifndef HS_BASE_C_LOCALE_H
#define HS_BASE_C_LOCALE_H

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>

/* The thread has the C locale until the end of the block, which no longjmp may leave. */
#define HS_IN_C_LOCALE                                                                                       \
    [[gnu::cleanup(hs_locale_restore), maybe_unused]] const locale_t callers_locale =                        \
        uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0)) /* which is built in, and takes no memory */

static inline void hs_locale_restore(const locale_t *earlier) {
    freelocale(uselocale(*earlier));
}

static inline int hs_vsnprintf(char *text, size_t size, const char *format, va_list arguments) {
    HS_IN_C_LOCALE;
    return vsnprintf(text, size, format, arguments);
}

#endif
