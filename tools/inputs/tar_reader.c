/* libarchive parses the headers. It takes any block of zeros, and the end of the file, for the end
 * of the archive, so wherever it stops, the rest of the file is examined here. */
#include "tar_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libarchive.h"
#include "tools/text.h"

struct cli_tar_reader {
    int fd;
    uint64_t file_size;
    struct archive *parser; /* NULL once nothing is left to list. */
    uint64_t start;         /* Where the parser began. */
    uint64_t end;           /* Where the next header belongs. */
    char *last_name;        /* The name of the last member that was given, or NULL. */
    char *damage;           /* The words for the latest damage, or NULL. */
    bool damage_is_pending; /* The latest damage is yet to be given. */
};

/* Takes over `words`. */
static void note_damage(cli_tar_reader *reader, char *words)
{
    free(reader->damage);
    reader->damage = words;
    reader->damage_is_pending = true;
}

#ifdef HAVE_LIBARCHIVE
enum {
    BLOCK = 512,
    MAGIC_OFFSET = 257,
    END_MARKER = 2 * BLOCK,
    USUAL_RECORD = 20 * BLOCK,
    READ_SIZE = 4 * BLOCK, /* The members' bytes are skipped, so more would be read in vain. */
    SCAN_SIZE = 64 * BLOCK,
};

static void stop_parser(cli_tar_reader *reader)
{
    if (reader->parser)
        LATE(archive_free)(reader->parser);
    reader->parser = NULL;
}

static bool start_parser(cli_tar_reader *reader, uint64_t offset)
{
    reader->start = reader->end = offset;
    reader->parser = cli_need(LATE(archive_read_new)());
    if (lseek(reader->fd, (off_t)offset, SEEK_SET) < 0 ||
        LATE(archive_read_support_format_tar)(reader->parser) != ARCHIVE_OK ||
        LATE(archive_read_open_fd)(reader->parser, reader->fd, READ_SIZE) != ARCHIVE_OK)
        stop_parser(reader);
    return reader->parser;
}

static uint64_t parser_position(const cli_tar_reader *reader)
{
    return reader->start + (uint64_t)LATE(archive_filter_bytes)(reader->parser, 0);
}

static bool holds_data(const char *block)
{
    static const char zeros[BLOCK];
    return memcmp(block, zeros, BLOCK) != 0;
}

static bool is_header(const char *block)
{
    return memcmp(block + MAGIC_OFFSET, "ustar", 5) == 0;
}

/* Returns the offset of the first block from `offset` on that passes the test or cannot be read, or
 * else the size of the file. */
static uint64_t find_block(const cli_tar_reader *reader, uint64_t offset, bool test(const char *))
{
    while (offset < reader->file_size) {
        char blocks[SCAN_SIZE] = {0};
        const ssize_t got = pread(reader->fd, blocks, sizeof blocks, (off_t)offset);
        if (got <= 0)
            return offset;
        for (ssize_t at = 0; at < got; at += BLOCK, offset += BLOCK) {
            if (test(blocks + at))
                return offset;
        }
    }
    return reader->file_size;
}

/* Writers pad the end marker to a whole record, which has the usual size or a power of two. More
 * zeros than that stand in the place of members, as in a download that never finished. */
static bool is_proper_ending(uint64_t zeros, uint64_t file_size)
{
    const uint64_t power_of_two = file_size & -file_size;
    const uint64_t record = power_of_two > USUAL_RECORD ? power_of_two : USUAL_RECORD;
    return zeros >= BLOCK && zeros < END_MARKER + record;
}

/* Notes why the parser has stopped, unless the archive ends there, and starts it again further on.
 * The seam of two joined archives counts as damage, since members that were overwritten with zeros
 * can look just the same. */
static void examine_rest(cli_tar_reader *reader)
{
    const uint64_t end = reader->end, size = reader->file_size;
    const uint64_t data = find_block(reader, end, holds_data);
    const uint64_t zeros = data > end ? data - end : 0;
    stop_parser(reader);
    if (data == size && is_proper_ending(zeros, size))
        return;

    uint64_t next = find_block(reader, zeros > 0 ? data : end + BLOCK, is_header);
    while (next < size && !start_parser(reader, next))
        next = find_block(reader, next + BLOCK, is_header);

    const char *cause = zeros < BLOCK || !reader->parser
                            ? "is damaged or cut short"
                            : "is damaged by a stretch of zeros, or two archives were joined";
    char *loss = reader->parser
                     ? cli_format("any members from byte %" PRIu64 " to %" PRIu64, end, next)
                     : cli_format("any members from byte %" PRIu64 " on", end < size ? end : size);
    note_damage(reader, cli_format("the archive %s: %s are lost, after %s", cause, loss,
                                   reader->last_name ? reader->last_name : "its start"));
    free(loss);
}

/* No such name can be unpacked, and the time for following or grouping it could be quadratic. */
static bool is_too_long(const char *path)
{
    return path && strnlen(path, PATH_MAX) == PATH_MAX;
}

static void classify(const cli_tar_reader *reader, struct archive_entry *entry, cli_member *member)
{
    const char *hard_target = LATE(archive_entry_hardlink)(entry);
    const char *symbolic_target = LATE(archive_entry_symlink)(entry);
    member->type = CLI_MEMBER_UNREADABLE;
    if (is_too_long(hard_target) || is_too_long(symbolic_target)) {
        member->detail = "a link whose target is too long for a path";
    } else if (hard_target && member->size == 0) { /* In pax, a link may repeat the bytes. */
        member->type = CLI_MEMBER_HARD_LINK;
        member->detail = hard_target;
    } else if (symbolic_target) {
        member->type = CLI_MEMBER_SYMBOLIC_LINK;
        member->detail = symbolic_target;
    } else if (!hard_target && LATE(archive_entry_filetype)(entry) != AE_IFREG) {
        member->detail = "not a regular file";
    } else if (LATE(archive_entry_sparse_count)(entry) > 0) {
        member->detail = "not a regular file but a sparse one; unpack the archive first";
    } else if (member->offset + member->size > reader->file_size) {
        member->detail = "the archive is cut short within this member";
    } else {
        member->type = CLI_MEMBER_FILE;
        member->detail = "";
    }
}

/* Reads one header. Returns true if it has given a member. */
static bool parse_header(cli_tar_reader *reader, cli_member *member)
{
    struct archive_entry *entry;
    /* It warns of names that are not in the locale's encoding, and gives their bytes. */
    const int status = LATE(archive_read_next_header)(reader->parser, &entry);
    const char *name =
        status == ARCHIVE_OK || status == ARCHIVE_WARN ? LATE(archive_entry_pathname)(entry) : NULL;
    if (!name) {
        examine_rest(reader);
        return false;
    }
    /* Without its extended header, a member may have a shortened name. Only the words tell this
     * warning from harmless ones. */
    const char *warning =
        status == ARCHIVE_WARN ? LATE(archive_error_string)(reader->parser) : NULL;
    if (warning && strstr(warning, "malformed pax"))
        note_damage(reader, cli_format("the archive is damaged in the header of %s", name));

    const uint64_t offset = parser_position(reader);
    const bool is_whole = LATE(archive_read_data_skip)(reader->parser) == ARCHIVE_OK;
    reader->end = is_whole ? parser_position(reader) : reader->file_size;
    if (LATE(archive_entry_filetype)(entry) == AE_IFDIR)
        return false;
    if (is_too_long(name)) {
        note_damage(reader, cli_format("the member %.60s... is lost, since its name is too long "
                                       "for a path",
                                       name));
        return false;
    }

    free(reader->last_name);
    reader->last_name = cli_need(strdup(name));
    *member = (cli_member){.name = reader->last_name,
                           .offset = offset,
                           .size = (uint64_t)LATE(archive_entry_size)(entry),
                           .modified = LATE(archive_entry_mtime)(entry)};
    classify(reader, entry, member);
    return true;
}

static void start_listing(cli_tar_reader *reader)
{
    if (!start_parser(reader, 0))
        note_damage(reader, cli_format("not a tar archive, or a compressed one"));
}

#else
static void start_listing(cli_tar_reader *reader)
{
    note_damage(reader, cli_format(CLI_NO_LIBARCHIVE));
}

static bool parse_header(cli_tar_reader *reader, cli_member *member)
{
    (void)reader, (void)member;
    return false;
}

static void stop_parser(cli_tar_reader *reader)
{
    (void)reader;
}
#endif

cli_tar_reader *cli_tar_reader_open(const char *path)
{
    cli_tar_reader *reader = cli_need(calloc(1, sizeof *reader));
    struct stat status;
    reader->fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (reader->fd < 0 || fstat(reader->fd, &status) != 0) {
        note_damage(reader, cli_format("cannot read: %s", strerror(errno)));
        return reader;
    }
    reader->file_size = (uint64_t)status.st_size;
    start_listing(reader);
    return reader;
}

bool cli_tar_reader_next(cli_tar_reader *reader, cli_member *member)
{
    while (!reader->damage_is_pending) {
        if (!reader->parser)
            return false;
        if (parse_header(reader, member))
            return true;
    }
    reader->damage_is_pending = false;
    *member = (cli_member){.type = CLI_MEMBER_DAMAGE, .name = "", .detail = reader->damage};
    return true;
}

void cli_tar_reader_close(cli_tar_reader *reader)
{
    if (!reader)
        return;
    stop_parser(reader);
    if (reader->fd >= 0)
        close(reader->fd);
    free(reader->last_name);
    free(reader->damage);
    free(reader);
}
