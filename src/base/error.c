#include "base/error.h"

#include "base/c_locale.h"

void hs_error_set(hs_error *error, hs_status status, const char *format, ...) {
    if (error->status != HS_OK && (error->status != HS_STOPPED || status == HS_STOPPED))
        return;
    error->status = status;
    va_list arguments;
    va_start(arguments, format);
    hs_vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

hs_status hs_fail_errno(hs_error *error, const char *verb, const char *path) {
    return hs_fail(error, HS_MACHINE_FAILED, "cannot %s '%s': %m", verb, path);
}
