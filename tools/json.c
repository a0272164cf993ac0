/* Writes JSON lines that are valid UTF-8 and safe on a terminal, whatever the strings hold. */
#include "json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "text.h"

static unsigned depth;
static bool needs_comma;

static void put_string(const char *text)
{
    putchar('"');
    while (*text) {
        unsigned code;
        const size_t length = cli_utf8_decode(text, &code);
        if (length == 0)
            fputs("\\ufffd", stdout);
        else if (code == '"' || code == '\\')
            printf("\\%c", *text);
        else if (cli_is_control(code))
            printf("\\u%04x", code);
        else
            fwrite(text, 1, length, stdout);
        text += length > 0 ? length : 1;
    }
    putchar('"');
}

static void begin_value(const char *key)
{
    if (needs_comma)
        fputs(", ", stdout);
    needs_comma = true;
    if (key) {
        put_string(key);
        fputs(": ", stdout);
    }
}

static void begin_group(const char *key, char bracket)
{
    begin_value(key);
    putchar(bracket);
    needs_comma = false;
    depth++;
}

static void end_group(char bracket)
{
    putchar(bracket);
    needs_comma = --depth > 0;
    if (depth == 0)
        putchar('\n');
}

void cli_json_object(const char *key)
{
    begin_group(key, '{');
}

void cli_json_end_object(void)
{
    end_group('}');
}

void cli_json_array(const char *key)
{
    begin_group(key, '[');
}

void cli_json_end_array(void)
{
    end_group(']');
}

void cli_json_string(const char *key, const char *value)
{
    begin_value(key);
    if (value)
        put_string(value);
    else
        fputs("null", stdout);
}

void cli_json_integer(const char *key, uint64_t value)
{
    begin_value(key);
    printf("%" PRIu64, value);
}

void cli_json_number(const char *key, double value)
{
    begin_value(key);
    if (isfinite(value))
        printf("%.6g", value);
    else
        fputs("null", stdout);
}

void cli_json_bool(const char *key, bool value)
{
    begin_value(key);
    fputs(value ? "true" : "false", stdout);
}
