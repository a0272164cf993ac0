/* Parses numbers, sizes and words from the command line, strictly. */
#include "values.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "text.h"

/* Reads digits and returns what follows them, or NULL. strtoull() alone would take a sign. */
static const char *read_digits(const char *text, uint64_t *number)
{
    if (!isdigit((unsigned char)*text))
        return NULL;
    char *rest;
    errno = 0;
    *number = strtoull(text, &rest, 10);
    return errno == 0 ? rest : NULL;
}

uint64_t cli_number(const char *flag, const char *text, uint64_t min, uint64_t max)
{
    uint64_t number;
    const char *rest = read_digits(text, &number);
    if (!rest || *rest || number < min || number > max)
        cli_fail("--%s '%s': expected a whole number from %" PRIu64 " to %" PRIu64, flag, text, min,
                 max);
    return number;
}

uint64_t cli_bytes(const char *flag, const char *text)
{
    static const char units[] = "KMGT";
    uint64_t number = 0;
    const char *rest = read_digits(text, &number);

    unsigned shift = 0;
    const char *unit = rest && *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    if (unit) {
        shift = 10 * (unsigned)(unit - units + 1);
        rest += strcasecmp(rest + 1, "iB") == 0 ? 3 : 1;
    }
    if (!rest || *rest || number == 0 || number > UINT64_MAX >> shift)
        cli_fail("--%s '%s': expected a size above zero, such as 65536, 64K, 512M or 2G", flag,
                 text);
    return number << shift;
}

void cli_color(const char *flag, const char *text, uint8_t rgb[3])
{
    const char *digits = strcasecmp(text, "white") == 0   ? "fff"
                         : strcasecmp(text, "black") == 0 ? "000"
                                                          : text + (*text == '#');
    const size_t length = strspn(digits, "0123456789abcdefABCDEF");
    if (digits[length] || (length != 3 && length != 6))
        cli_fail("--%s '%s': expected white, black or RRGGBB in hexadecimal, such as f5f5dc", flag,
                 text);
    /* As in CSS, each of three digits stands for two. */
    for (size_t c = 0, each = length / 3; c < 3; c++)
        rgb[c] =
            (uint8_t)strtoul((char[]){digits[c * each], digits[c * each + each - 1], 0}, NULL, 16);
}

int cli_choice(const char *flag, const char *text, const char *const *names)
{
    char allowed[256] = "";
    for (int i = 0; names[i]; i++) {
        if (strcasecmp(text, names[i]) == 0)
            return i;
        const char *separator = i == 0 ? "" : names[i + 1] ? ", " : " or ";
        const size_t used = strlen(allowed);
        snprintf(allowed + used, sizeof allowed - used, "%s%s", separator, names[i]);
    }
    cli_fail("--%s '%s': expected %s", flag, text, allowed);
}

bool cli_split_numbers(const char *text, const char *separators, uint32_t *numbers)
{
    for (size_t i = 0;; i++) {
        uint64_t number;
        const char *rest = read_digits(text, &number);
        if (!rest || number > UINT32_MAX || tolower((unsigned char)*rest) != separators[i])
            return false;
        numbers[i] = (uint32_t)number;
        if (*rest == '\0')
            return true;
        text = rest + 1;
    }
}

void cli_box(const char *flag, const char *text, uint32_t box[4])
{
    if (!cli_split_numbers(text, "x++", box) || box[0] == 0 || box[1] == 0)
        cli_fail("--%s '%s': expected WxH+X+Y with W and H above zero, such as 640x480+0+16", flag,
                 text);
}
