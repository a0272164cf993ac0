/* Indexes an archive's members, and follows its links without touching the file system. */
#include "catalog.h"

#include <stdlib.h>
#include <string.h>

#include "tools/text.h"

/* The links and the parts of their targets that are followed for one member. */
enum { MAX_LINKS = 40, MAX_PARTS = 256 };

static int compare_keys(const void *first, const void *second)
{
    const cli_key *a = first, *b = second;
    const int order = memcmp(a->text, b->text, a->length < b->length ? a->length : b->length);
    if (order != 0)
        return order;
    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

void cli_index_sort(cli_member_index *index)
{
    qsort(index->keys, index->count, sizeof *index->keys, compare_keys);
}

size_t cli_index_rank(const cli_member_index *index, cli_key key)
{
    size_t low = 0, high = index->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (compare_keys(&index->keys[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Returns the name without "./" and spare slashes, from malloc(). */
static char *normalize(const char *name)
{
    char *path = cli_need(malloc(strlen(name) + 1)), *end = path;
    while (*name) {
        const size_t length = strcspn(name, "/");
        if (length > 1 || (length == 1 && name[0] != '.')) {
            if (end > path)
                *end++ = '/';
            memcpy(end, name, length);
            end += length;
        }
        name += length + (name[length] == '/');
    }
    *end = '\0';
    return path;
}

void cli_catalog_read(cli_catalog *catalog, const char *archive)
{
    cli_tar_reader *reader = cli_tar_reader_open(archive);
    size_t capacity = 0;
    for (cli_member member; cli_tar_reader_next(reader, &member);) {
        if (catalog->count == capacity) {
            capacity = 2 * capacity + 64;
            catalog->members = cli_need(realloc(catalog->members, capacity * sizeof member));
        }
        /* Both strings share one allocation. */
        member.name = cli_format("%s%c%s", member.name, '\0', member.detail);
        member.detail = member.name + strlen(member.name) + 1;
        catalog->members[catalog->count++] = member;
    }
    cli_tar_reader_close(reader);

    catalog->paths = cli_need(calloc(catalog->count + 1, sizeof(char *)));
    catalog->by_path.keys = cli_need(calloc(catalog->count + 1, sizeof(cli_key)));
    catalog->by_path.count = catalog->count;
    for (size_t i = 0; i < catalog->count; i++) {
        catalog->paths[i] = normalize(catalog->members[i].name);
        catalog->by_path.keys[i] = (cli_key){catalog->paths[i], strlen(catalog->paths[i]), i};
    }
    cli_index_sort(&catalog->by_path);
}

/* Returns the last member with this path that lies before a position, or NULL. */
static const cli_member *find(const cli_catalog *catalog, const char *path, size_t before)
{
    const size_t rank = cli_index_rank(&catalog->by_path, (cli_key){path, strlen(path), before});
    if (rank == 0 || path[0] == '\0')
        return NULL;
    const cli_key *key = &catalog->by_path.keys[rank - 1];
    return strcmp(key->text, path) == 0 ? &catalog->members[key->position] : NULL;
}

/* A hard link stands for the member that had the target's name when the link was stored. Returns
 * NULL if there is none, or if `member` is NULL. */
static const cli_member *follow_hard_links(const cli_catalog *catalog, const cli_member *member)
{
    for (int links = 0; member && member->type == CLI_MEMBER_HARD_LINK; links++) {
        char *target = normalize(member->detail);
        member =
            links < MAX_LINKS ? find(catalog, target, (size_t)(member - catalog->members)) : NULL;
        free(target);
    }
    return member;
}

/* Cuts the last part off a path. Returns false if it has none. */
static bool go_up(char *path)
{
    char *slash = strrchr(path, '/');
    const bool has_part = path[0] != '\0';
    *(slash ? slash : path) = '\0';
    return has_part;
}

static bool is_symbolic_link(const cli_member *member)
{
    return member && member->type == CLI_MEMBER_SYMBOLIC_LINK;
}

/* Takes the first part off `rest` and follows it from `*path`. Returns false if that leads above
 * the archive's top. */
static bool take_part(char **path, char *rest)
{
    const size_t length = strcspn(rest, "/");
    bool is_inside = true;
    if (length == 2 && strncmp(rest, "..", 2) == 0) {
        is_inside = go_up(*path);
    } else {
        char *longer = cli_format("%s%s%.*s", *path, **path ? "/" : "", (int)length, rest);
        free(*path);
        *path = longer;
    }
    const char *next = rest + length + (rest[length] == '/');
    memmove(rest, next, strlen(next) + 1);
    return is_inside;
}

/* Follows a link that lies at `start`, as the file system would after unpacking. Returns NULL if it
 * leaves the archive, goes round in circles or too far, or ends at no member. */
static const cli_member *follow_symbolic_link(const cli_catalog *catalog, const char *start,
                                              const cli_member *link)
{
    char *path = cli_need(strdup(start)), *rest = cli_need(strdup(""));
    const cli_member *found = link;
    bool is_inside = true;
    for (int links = 0, parts = 0; is_inside && (is_symbolic_link(found) || *rest);) {
        if (is_symbolic_link(found)) {
            is_inside = found->detail[0] != '/' && ++links <= MAX_LINKS && go_up(path);
            char *joined = cli_format("%s/%s", found->detail, rest);
            free(rest);
            rest = normalize(joined);
            free(joined);
            found = NULL;
        } else {
            is_inside = take_part(&path, rest) && ++parts <= MAX_PARTS;
            found = follow_hard_links(catalog, find(catalog, path, SIZE_MAX));
        }
    }
    free(path);
    free(rest);
    return is_inside ? found : NULL;
}

cli_member cli_catalog_resolve(const cli_catalog *catalog, size_t position)
{
    const cli_member *found = follow_hard_links(catalog, &catalog->members[position]);
    if (is_symbolic_link(found))
        found = follow_symbolic_link(catalog, catalog->paths[position], found);
    cli_member member = {.type = CLI_MEMBER_UNREADABLE,
                         .detail = "not a regular file, but a link to no file in the archive"};
    if (found)
        member = *found;
    member.name = catalog->members[position].name;
    return member;
}

void cli_catalog_clear(cli_catalog *catalog)
{
    for (size_t i = 0; i < catalog->count; i++) {
        free((char *)catalog->members[i].name);
        free(catalog->paths[i]);
    }
    free(catalog->members);
    free(catalog->paths);
    free(catalog->by_path.keys);
    *catalog = (cli_catalog){0};
}
