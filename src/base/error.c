#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_set(struct error *error, enum error_kind kind, const char *format, ...)
{
    /* The arguments may point into the old message. */
    struct error fresh = {.kind = kind};
    va_list args;
    va_start(args, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, args);
    va_end(args);
    *error = fresh;
}

void error_prefix(struct error *error, const char *subject)
{
    error_set(error, error->kind, "%s: %s", subject, error->message);
}

void error_from_errno(struct error *error, const char *subject)
{
    error_set(error, errno == ENOENT ? ERROR_NOT_FOUND : ERROR_FAILED, "%s: %s", subject,
              strerror(errno));
}
