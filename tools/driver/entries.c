/* docs/formats.md describes the format. */
#include "entries.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/text.h"

/* An entry that has been read. It points into the entry's text. */
typedef struct entry {
    origin made;
    const char *key; /* The size, the time and the name, which identify one version of a file. */
    struct timespec modified;
    const char *name;
} entry;

size_t entry_format(char *text, const char *name, const struct stat *status, origin made)
{
    const int length = snprintf(text, ENTRY_SIZE, "%016" PRIx64 " %d %jd %jd.%09ld %s", made.stamp,
                                made.had_warning, (intmax_t)status->st_size,
                                (intmax_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec, name);
    return length < ENTRY_SIZE ? (size_t)length + 1 : 0;
}

static bool parse_entry(const char *text, entry *parsed)
{
    char *end;
    parsed->made.stamp = strtoull(text, &end, 16);
    if (end != text + 16 || *end != ' ' || !end[1] || end[2] != ' ')
        return false;
    parsed->made.had_warning = end[1] == '1';
    parsed->key = end + 3;
    const char *after_size = strchr(parsed->key, ' ');
    if (!after_size)
        return false;
    parsed->modified.tv_sec = (time_t)strtoll(after_size, &end, 10);
    if (*end != '.')
        return false;
    parsed->modified.tv_nsec = strtol(end + 1, &end, 10);
    parsed->name = end + 1;
    return *end == ' ';
}

void entries_close(entries *from)
{
    if (from->stream)
        fclose(from->stream);
    cli_ledger_clear(&from->by_key);
    cli_ledger_clear(&from->by_name);
}

/* Reads the entries that have been added since the last call. Returns whether there were any. */
static bool read_new_entries(entries *from)
{
    char *text = NULL;
    size_t capacity = 0;
    ssize_t size;
    bool has_read = false;
    clearerr(from->stream);
    while ((size = getdelim(&text, &capacity, '\0', from->stream)) > 0 && !text[size - 1]) {
        entry parsed;
        if (!parse_entry(text, &parsed))
            continue;
        cli_ledger_add(&from->by_key, parsed.key, text);
        cli_ledger_add(&from->by_name, parsed.name, text);
        has_read = true;
    }
    free(text);
    /* Another run may be in the middle of writing the last entry. */
    if (size > 0)
        fseeko(from->stream, -size, SEEK_CUR);
    return has_read;
}

/* These return an entry's text, from malloc(), or NULL. */

static char *find_unchanged(const entries *from, const char *name, const struct stat *status)
{
    char text[ENTRY_SIZE];
    entry wanted;
    if (!entry_format(text, name, status, (origin){0}) || !parse_entry(text, &wanted))
        return NULL;
    return cli_ledger_find(&from->by_key, wanted.key);
}

/* A file that is older than the entry is no edit of it: a killed run failed to replace that file.
 */
static char *find_edited(const entries *from, const char *name, const struct stat *status)
{
    char *text = cli_ledger_find(&from->by_name, name);
    entry latest;
    if (text && parse_entry(text, &latest) && !is_earlier(status->st_mtim, latest.modified))
        return text;
    free(text);
    return NULL;
}

record_match entries_find(entries *from, const char *name, const struct stat *status, origin *made)
{
    char *text = find_unchanged(from, name, status);
    if (!text && read_new_entries(from))
        text = find_unchanged(from, name, status);
    record_match match = text ? RECORD_UNCHANGED : RECORD_EDITED;
    if (!text)
        text = find_edited(from, name, status);

    entry found;
    const bool is_found = text && parse_entry(text, &found);
    if (is_found)
        *made = found.made;
    if (is_found && status->st_size < strtoll(found.key, NULL, 10)) /* It starts with the size. */
        match = RECORD_SHORTER;
    free(text);
    return is_found ? match : RECORD_UNKNOWN;
}

/* Whether an entry is the one that record_find() would give for the file of its name. */
static bool is_current(const char *folder, const entries *from, const char *text)
{
    entry parsed;
    if (!parse_entry(text, &parsed))
        return false;
    struct stat status;
    char *path = cli_format("%s%s", folder, parsed.name);
    const int error = stat(path, &status) == 0 ? 0 : errno;
    free(path);
    if (error != 0)
        return error != ENOENT && error != ENOTDIR;

    char *found = find_unchanged(from, parsed.name, &status);
    if (!found)
        found = find_edited(from, parsed.name, &status);
    const bool is_same = found && strcmp(found, text) == 0;
    free(found);
    return is_same;
}

int entries_copy_current(entries *from, const char *folder, off_t end, FILE *to)
{
    read_new_entries(from);
    if (ferror(from->stream) || fseeko(from->stream, 0, SEEK_SET) != 0)
        return EIO;
    char *text = NULL;
    size_t capacity = 0;
    off_t done = 0;
    for (ssize_t size; done < end; done += size) {
        size = getdelim(&text, &capacity, '\0', from->stream);
        if (size <= 0 || (is_current(folder, from, text) && fwrite(text, (size_t)size, 1, to) != 1))
            break;
    }
    free(text);
    return done == end ? 0 : EIO;
}
