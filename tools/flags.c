/* getopt_long() does not suit: it accepts any unique prefix, which an option added later could make
 * ambiguous, and it takes djpeg's "-outfile" for "-o utfile". */
#include "flags.h"

#include <string.h>

#include "text.h"

enum { HELP_COLUMN = 26 };

/* The options of djpeg and cjpeg, and ours for them. */
static const struct {
    const char *theirs, *ours;
} foreign[] = {
    {"-outfile", "-o PATH"},
    {"-optimize", "--optimize"},
    {"-optimise", "--optimize"},
    {"-opt", "--optimize"},
    {"-progressive", "--progressive"},
    {"-quality", "--quality"},
    {"-sample", "--subsampling"},
    {"-restart", "--restart"},
    {"-grayscale", "--color gray"},
    {"-greyscale", "--color gray"},
    {"-rgb", "--color rgb"},
    {"-scale", "--scale"},
    {"-nosmooth", "--no-smooth"},
    {"-crop", "--crop"},
    {"-pnm", "--format pnm"},
    {"-ppm", "--format pnm"},
    {"-strict", "--strict"},
    {"-maxscans", "--max-scans"},
    {"-icc", "--keep icc"},
    {"-copy", "--keep"},
    {"-verbose", "--json"},
    {"-version", "octodct --version"},
    {"-baseline", NULL},
    {"-onepass", NULL},
    {"-os2", NULL},
    {"-dct", NULL},
    {"-fast", NULL},
    {"-arithmetic", NULL},
};

/* Returns an option's short form, which is the same in every subcommand, or 0. */
static int letter_of(const cli_flag *flag)
{
    const char *name = flag->name;
    return !strcmp(name, "output") ? 'o'
           : !strcmp(name, "null") ? '0'
           : !strcmp(name, "help") ? 'h'
                                   : 0;
}

void cli_print_flags(const cli_flag *flags)
{
    for (const cli_flag *flag = flags; flag->name; flag++) {
        int column = letter_of(flag) ? printf("  -%c, ", letter_of(flag)) : printf("  ");
        column += printf("--%s %s", flag->name, flag->argument ? flag->argument : "");
        for (const char *line = flag->help; *line; column = 0) {
            const int length = (int)strcspn(line, "\n");
            printf("%*s%.*s\n", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", length, line);
            line += length + (line[length] == '\n');
        }
    }
}

/* Both of these fail on an unknown option. `attached` receives a value that is part of the word. */

static const cli_flag *find_short(const cli_flag *flags, const char *command, const char *word,
                                  const char **attached)
{
    for (size_t i = 0; i < sizeof foreign / sizeof *foreign; i++) {
        if (strcmp(word, foreign[i].theirs) != 0)
            continue;
        if (strstr(word, "yscale") && strcmp(command, "transform") == 0)
            cli_fail("'%s' is an option of jpegtran; here it is --gray", word);
        if (foreign[i].ours)
            cli_fail("'%s' is an option of djpeg or cjpeg; here it is %s", word, foreign[i].ours);
        cli_fail("'%s' is an option of djpeg or cjpeg, and has no equivalent here", word);
    }
    const cli_flag *found = NULL;
    for (const cli_flag *flag = flags; flag->name; flag++) {
        if (strcmp(word + 1, flag->name) == 0)
            cli_fail("unknown option '%s'; did you mean -%s?", word, word);
        found = letter_of(flag) == word[1] ? flag : found;
    }
    if (!found)
        cli_fail("unknown option '%s'; see 'octodct %s --help'", word, command);
    *attached = word[2] ? word + 2 : NULL;
    return found;
}

static const cli_flag *find_long(const cli_flag *flags, const char *command, const char *word,
                                 const char **attached)
{
    const size_t length = strcspn(word + 2, "=");
    const char *longer = NULL;
    *attached = word[2 + length] ? word + 3 + length : NULL;
    for (const cli_flag *flag = flags; flag->name; flag++) {
        if (strncmp(word + 2, flag->name, length) != 0)
            continue;
        if (!flag->name[length])
            return flag;
        longer = longer ? longer : flag->name;
    }
    if (longer)
        cli_fail("unknown option '%.*s'; did you mean --%s?", (int)length + 2, word, longer);
    cli_fail("unknown option '%s'; see 'octodct %s --help'", word, command);
}

size_t cli_read_flags(const cli_flag *flags, int argc, char **argv)
{
    size_t operands = 0;
    bool takes_options = true;
    for (int at = 1; at < argc; at++) {
        const char *word = argv[at], *value;
        if (!takes_options || word[0] != '-' || !word[1]) {
            argv[++operands] = argv[at];
            continue;
        }
        takes_options = strcmp(word, "--") != 0;
        if (!takes_options)
            continue;
        const cli_flag *flag =
            (word[1] == '-' ? find_long : find_short)(flags, argv[0], word, &value);
        if (flag->argument && !value)
            value = argv[++at];
        if (!flag->argument != !value)
            cli_fail("--%s %s", flag->name, value ? "takes no value" : "needs a value");
        if (letter_of(flag) == 'o' && *flag->value)
            cli_fail("-o is given twice: '%s' and '%s'", *flag->value, value);
        *flag->value = value ? value : "";
    }
    argv[operands + 1] = NULL;
    return operands;
}
