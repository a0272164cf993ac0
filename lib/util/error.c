/* Reporting a failure to the caller. */
#include "util/error.h"

#include <stdarg.h>
#include <stdio.h>

void odct_say(odct_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (error)
        vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}
