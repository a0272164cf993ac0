/* Follows a path one name at a time, since realpath() gives up at a name that does not exist. */
#include "paths.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/text.h"

enum { MAX_LINKS = 40 };

size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

bool have_same_folder(const char *a, const char *b)
{
    const size_t length = folder_length(a);
    return length == folder_length(b) && memcmp(a, b, length) == 0;
}

/* Adds one name to a path without links. If that is a link, it returns where the link leads. */
static char *follow(char **real, const char *name, int length)
{
    char *next = cli_format("%s/%.*s", *real, length, name), link[PATH_MAX];
    const ssize_t size = readlink(next, link, sizeof link);
    if (size <= 0) {
        free(*real);
        *real = next;
        return NULL;
    }
    free(next);
    if (link[0] == '/')
        **real = '\0';
    return cli_format("%.*s", (int)size, link);
}

char *resolve_folder(const char *folder)
{
    char *real = folder[0] == '/' ? NULL : realpath(".", NULL), *rest = cli_format("%s", folder);
    if (!real || strcmp(real, "/") == 0) {
        free(real);
        real = cli_need(calloc(1, 1));
    }
    const char *name = rest;
    for (int links = 0; *name && links < MAX_LINKS;) {
        const size_t length = strcspn(name, "/");
        const bool is_dots = length <= 2 && strspn(name, ".") == length;
        char *link = is_dots ? NULL : follow(&real, name, (int)length);
        if (is_dots && length == 2 && *real)
            *strrchr(real, '/') = '\0';
        name += length + (name[length] == '/');
        if (link) {
            char *longer = cli_format("%s/%s", link, name);
            free(rest);
            name = rest = longer;
            links++;
        }
        free(link);
    }
    free(rest);
    return real;
}
