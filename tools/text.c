/* Escapes text for a terminal, and prints the command's complaints. */
#include "text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "progress.h"

size_t cli_utf8_decode(const char *text, unsigned *code)
{
    static const unsigned smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;

    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4)
        return 0;

    const size_t length = bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    *code &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3FU);
    }
    const int surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code < smallest[length] || *code > 0x10FFFF || surrogate ? 0 : length;
}

int cli_is_control(unsigned code)
{
    if (code < 0x20 || (code >= 0x7F && code < 0xA0))
        return 1;
    /* Unicode's line separators, and its overrides and isolates of the writing direction. */
    return (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

static void put_escaped(FILE *stream, const char *text, int keep_lines)
{
    while (*text) {
        unsigned code;
        const size_t length = cli_utf8_decode(text, &code);
        if (length > 0 && (!cli_is_control(code) || (keep_lines && code == '\n'))) {
            fwrite(text, 1, length, stream);
            text += length;
        } else {
            fprintf(stream, "\\x%02x", (unsigned char)*text++);
        }
    }
}

void cli_put_text(FILE *stream, const char *text)
{
    put_escaped(stream, text, 0);
}

static void put_complaint(const char *message, int keep_lines)
{
    flockfile(stderr);
    cli_progress_clear();
    fputs("octodct: ", stderr);
    put_escaped(stderr, message, keep_lines);
    fputc('\n', stderr);
    funlockfile(stderr);
}

CLI_PRINTF(1, 0) static char *format_list(const char *format, va_list arguments)
{
    char *text;
    return cli_need(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

CLI_PRINTF(1, 0) static void complain_list(const char *format, va_list arguments)
{
    char *message = format_list(format, arguments);
    put_complaint(message, 0);
    free(message);
}

void cli_complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain_list(format, arguments);
    va_end(arguments);
}

void cli_complain_lines(const char *message)
{
    put_complaint(message, 1);
}

void cli_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain_list(format, arguments);
    va_end(arguments);
    exit(CLI_EXIT_FAILURE);
}

bool cli_refuse(odct_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

bool cli_flush(void)
{
    static bool failed;
    if (failed)
        return false;
    errno = 0;
    failed = fflush(stdout) != 0 || ferror(stdout);
    if (failed && errno != EPIPE)
        cli_complain("cannot write to standard output: %s", strerror(errno ? errno : EIO));
    return !failed;
}

void *cli_need(void *memory)
{
    if (!memory) {
        put_complaint("out of memory", 0);
        exit(CLI_EXIT_FAILURE);
    }
    return memory;
}

char *cli_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}
