/* Reads the list of --files-from. The names are bytes, as the file system takes them. */
#include <errno.h>
#include <limits.h>
#include <string.h>

#include "tools/inputs.h"
#include "tools/text.h"

typedef struct list {
    const char *path;
    FILE *stream;
    bool has_lines;       /* Newlines end the names. Otherwise zero bytes do. */
    size_t previous_size; /* The size of the name before this one, or SIZE_MAX. */
    size_t size;
    char name[PATH_MAX];
} list;

static bool is_missing(const char *name)
{
    struct stat status;
    return lstat(name, &status) != 0;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Reads up to the next separator, and refuses what no list of names holds. Returns false at the
 * end.
 */
static bool read_name(list *names)
{
    names->previous_size = names->size;
    names->size = 0;
    int byte;
    while ((byte = getc(names->stream)) != EOF && byte != '\0' &&
           !(names->has_lines && (byte == '\n' || byte == '\r'))) {
        if (names->size == sizeof names->name - 1)
            cli_fail("%s: a name is longer than %zu bytes%s", names->path, names->size,
                     names->has_lines ? "; give one name a line" : "; for lines, leave out -0");
        names->name[names->size++] = (char)byte;
    }
    names->name[names->size] = '\0';

    if (ferror(names->stream))
        cli_fail("%s: cannot read: %s", names->path, strerror(errno));
    if (starts_with(names->name, "\xFF\xFE") || starts_with(names->name, "\xFE\xFF"))
        cli_fail("%s: the list is in UTF-16 or UTF-32; save it as UTF-8", names->path);
    if (byte == '\0' && names->has_lines)
        cli_fail("%s: the list holds NUL bytes; if they end the names, add -0, and if it is in "
                 "UTF-16, save it as UTF-8",
                 names->path);
    if (byte == EOF && names->size > 1 && strchr(names->name, '\n') && is_missing(names->name))
        cli_fail("%s: the list has lines; leave out -0, and if it is in UTF-16, save it as UTF-8",
                 names->path);
    return byte != EOF || names->size > 0;
}

/* Split at its zero bytes, UTF-16 without a byte order mark falls into single characters, among
 * them "/" and ".", which must not be searched. A true list may name folders such as "0" and "1".
 */
static bool is_piece_of_utf16(const list *names)
{
    const char *name = names->name;
    if (names->size == 0 || strcmp(name, ".") == 0)
        return names->previous_size == 1;
    if (names->size == 1)
        return name[0] == '/' || is_missing(name);
    const bool is_odd =
        names->previous_size == 0 || name[0] == '\n' || name[names->size - 1] == '\n';
    return is_odd && is_missing(name);
}

/* Takes the blanks and the quotes from around a line, unless they are part of a file's name. */
static const char *unwrap(char *line)
{
    char *start = line + strspn(line, " \t"), *end = start + strlen(start);
    while (end > start && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    if (end - start >= 2 && (*start == '"' || *start == '\'') && end[-1] == *start) {
        start++;
        end--;
    }
    if ((start == line && *end == '\0') || !is_missing(line))
        return line;
    *end = '\0';
    return start;
}

void cli_read_list(const char *path, char separator, cli_spool *listed)
{
    list names = {.path = path, .has_lines = separator == '\n', .size = SIZE_MAX};
    names.stream = cli_is_dash(path) ? stdin : fopen(path, "rb");
    if (!names.stream)
        cli_fail("%s: cannot read: %s", path, strerror(errno));
    while (read_name(&names)) {
        if (!names.has_lines && is_piece_of_utf16(&names))
            cli_fail("%s: the list seems to be in UTF-16; save it as UTF-8", path);
        /* Lists that were joined have a byte order mark in the middle too. */
        char *text = names.name + (starts_with(names.name, "\xEF\xBB\xBF") ? 3 : 0);
        const char *name = names.has_lines ? unwrap(text) : text;
        const size_t size = strlen(name);
        if (size > 0) {
            cli_spool_append(listed, &size, sizeof size);
            cli_spool_append(listed, name, size);
        }
    }
    if (names.stream != stdin)
        fclose(names.stream);
}
