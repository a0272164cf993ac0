/* Turns members into inputs. Their bytes are not read here: the library's threads read them from
 * their places in the archive. Members are given as they are listed, until a link or a search for
 * strays calls for the whole catalog. */
#include "archive.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "samples.h"
#include "tools/text.h"

struct cli_archive_search {
    const char *path;
    cli_archive_rules rules;
    cli_tar_reader *reader; /* NULL once the catalog has taken its place. */
    cli_catalog catalog;
    cli_role *roles; /* NULL unless strays are sought. */
    size_t next;     /* The position of the next member. */
};

/* The room for the strings that describe() writes. */
static size_t text_size(const char *archive, const cli_member *member)
{
    return 2 * strlen(archive) + strlen(member->name) + strlen(member->detail) + 4;
}

/* Fills in an input whose strings lie in `text`, with the path first. */
static void describe(const char *archive, const cli_member *member, char *text, cli_input *input)
{
    *input = (cli_input){
        .path = text, .offset = member->offset, .size = member->size, .modified = member->modified};
    char *end = stpcpy(text, archive);
    if (member->type != CLI_MEMBER_DAMAGE)
        *end++ = '/';
    input->relative = end;
    end = stpcpy(end, member->name) + 1;
    if (member->type != CLI_MEMBER_DAMAGE) {
        input->archive = end;
        end = stpcpy(end, archive) + 1;
    }
    if (member->type != CLI_MEMBER_FILE) {
        input->problem = end;
        stpcpy(end, member->detail);
    }
}

/* One allocation holds the input's strings, then its companions, and then their strings. */
static void give(const cli_archive_search *search, const cli_member *member, size_t first_companion,
                 cli_input *input)
{
    size_t count = 0, companions_text = 0;
    for (size_t i = first_companion; i != CLI_NO_MEMBER; i = search->roles[i].next, count++) {
        const cli_member companion = cli_catalog_resolve(&search->catalog, i);
        companions_text += text_size(search->path, &companion);
    }
    const size_t unit = alignof(cli_input);
    const size_t own_text = (text_size(search->path, member) + unit - 1) / unit * unit;
    char *text = cli_need(malloc(own_text + count * sizeof *input + companions_text));
    describe(search->path, member, text, input);
    if (member->type == CLI_MEMBER_FILE && member->size == 0)
        input->problem = "the file is empty";

    input->companions = (void *)(text + own_text);
    text += own_text + count * sizeof *input;
    for (size_t i = first_companion; i != CLI_NO_MEMBER; i = search->roles[i].next) {
        const cli_member companion = cli_catalog_resolve(&search->catalog, i);
        describe(search->path, &companion, text, &input->companions[input->companion_count++]);
        text += text_size(search->path, &companion);
    }
}

/* In the queue, the archive's path, the name and the detail follow it, each with its terminator. */
typedef struct stray_record {
    cli_member member;
    size_t text_size;
} stray_record;

static void add_stray(cli_strays *strays, const char *archive, const cli_member *member)
{
    char *text = cli_format("%s%c%s%c%s", archive, '\0', member->name, '\0', member->detail);
    stray_record record;
    memset(&record, 0, sizeof record); /* Its padding may be written to a file. */
    record.member = *member;
    record.text_size = strlen(archive) + strlen(member->name) + strlen(member->detail) + 3;
    cli_spool_append(&strays->records, &record, sizeof record);
    cli_spool_append(&strays->records, text, record.text_size);
    free(text);
}

bool cli_strays_next(cli_strays *strays, cli_input *stray)
{
    if (strays->next == strays->records.size)
        return false;
    stray_record record;
    cli_spool_read(&strays->records, strays->next, &record, sizeof record);
    char *archive = cli_need(malloc(record.text_size));
    cli_spool_read(&strays->records, strays->next + sizeof record, archive, record.text_size);
    strays->next += sizeof record + record.text_size;

    cli_member *member = &record.member;
    member->name = archive + strlen(archive) + 1;
    member->detail = member->name + strlen(member->name) + 1;
    describe(archive, member, cli_need(malloc(text_size(archive, member))), stray);
    free(archive);
    return true;
}

/* Tells images from other members. Which of those are companions takes cli_group_samples(). */
static cli_role role_of(const cli_archive_search *search, const cli_member *member)
{
    cli_role role = {CLI_ROLE_STRAY, CLI_NO_MEMBER};
    if (member->type == CLI_MEMBER_DAMAGE ||
        (member->type == CLI_MEMBER_FILE &&
         cli_is_apple_double(member->name, search->path, member->offset)))
        role.kind = CLI_ROLE_NONE;
    else if (cli_is_sought(cli_kind_of(member->name), search->rules.sought))
        role.kind = CLI_ROLE_IMAGE;
    return role;
}

static bool next_member(cli_archive_search *search, cli_member *member)
{
    if (search->reader) {
        if (!cli_tar_reader_next(search->reader, member))
            return false;
        const bool is_link =
            member->type == CLI_MEMBER_HARD_LINK || member->type == CLI_MEMBER_SYMBOLIC_LINK;
        if (!is_link || role_of(search, member).kind != CLI_ROLE_IMAGE)
            return true;
        cli_tar_reader_close(search->reader);
        search->reader = NULL;
        cli_catalog_read(&search->catalog, search->path);
    }
    if (search->next >= search->catalog.count)
        return false;
    *member = cli_catalog_resolve(&search->catalog, search->next);
    return true;
}

bool cli_archive_next(cli_archive_search *search, cli_input *input)
{
    for (cli_member member; next_member(search, &member);) {
        const cli_role role =
            search->roles ? search->roles[search->next] : role_of(search, &member);
        search->next++;
        if (role.kind == CLI_ROLE_IMAGE || member.type == CLI_MEMBER_DAMAGE) {
            give(search, &member, role.next, input);
            return true;
        }
        if (role.kind == CLI_ROLE_STRAY && cli_kind_of(member.name) != CLI_KIND_OTHER)
            search->rules.passed_over->counts[cli_kind_of(member.name)]++;
        if (role.kind == CLI_ROLE_STRAY && search->rules.strays)
            add_stray(search->rules.strays, search->path, &member);
    }
    return false;
}

/* A bitmap in the sample of a JPEG file, such as its mask, is a companion even where both kinds are
 * sought. So the JPEG files get their companions first, and only the bitmaps that are left count.
 */
static void leave_masks_alone(cli_archive_search *search)
{
    const cli_catalog *catalog = &search->catalog;
    cli_role *roles = search->roles;
    for (size_t i = 0; i < catalog->count; i++) {
        if (roles[i].kind == CLI_ROLE_IMAGE && cli_extension(catalog->paths[i], CLI_SEEK_BITMAPS))
            roles[i].kind = CLI_ROLE_STRAY;
    }
    cli_group_samples(catalog, roles);
    for (size_t i = 0; i < catalog->count; i++) {
        const cli_member member = cli_catalog_resolve(catalog, i);
        if (roles[i].kind == CLI_ROLE_STRAY)
            roles[i] = role_of(search, &member);
        else if (roles[i].kind == CLI_ROLE_COMPANION)
            roles[i].kind = CLI_ROLE_STRAY;
    }
}

cli_archive_search *cli_archive_open(const char *path, const cli_archive_rules *rules)
{
    cli_archive_search *search = cli_need(calloc(1, sizeof *search));
    search->path = path;
    search->rules = *rules;
    if (!rules->strays) {
        search->reader = cli_tar_reader_open(path);
        return search;
    }
    cli_catalog_read(&search->catalog, path);
    search->roles = cli_need(calloc(search->catalog.count + 1, sizeof *search->roles));
    for (size_t i = 0; i < search->catalog.count; i++) {
        const cli_member member = cli_catalog_resolve(&search->catalog, i);
        search->roles[i] = role_of(search, &member);
    }
    if (rules->companions && rules->sought == (CLI_SEEK_JPEG | CLI_SEEK_BITMAPS))
        leave_masks_alone(search);
    if (rules->companions)
        cli_group_samples(&search->catalog, search->roles);
    return search;
}

void cli_archive_close(cli_archive_search *search)
{
    if (!search)
        return;
    cli_tar_reader_close(search->reader);
    cli_catalog_clear(&search->catalog);
    free(search->roles);
    free(search);
}
