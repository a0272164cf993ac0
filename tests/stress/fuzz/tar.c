/* The fuzz target for a tar archive. libarchive parses the headers, and our code finds damage,
 * follows links and groups the members. */
#include "targets.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/diagnostics/rng.h"
#include "tools/inputs/archive.h"
#include "tools/text.h"
#include "util/numbers.h"

/* The size of a block, and the places in a header. */
enum { BLOCK = 512, MODE = 100, SIZE = 124, CHECKSUM = 148, TYPE = 156, LINK = 157, MAGIC = 257 };

static void set_checksum(char *header)
{
    unsigned sum = 0;
    memset(header + CHECKSUM, ' ', 8);
    for (size_t i = 0; i < BLOCK; i++)
        sum += (uint8_t)header[i];
    snprintf(header + CHECKSUM, 7, "%06o", sum & 0777777);
}

static void check_and_free(cli_input *input, size_t archive_size)
{
    assert(input->problem || input->offset + input->size <= archive_size);
    for (size_t i = 0; i < input->companion_count; i++) {
        const cli_input *each = &input->companions[i];
        assert(each->problem || each->offset + each->size <= archive_size);
    }
    free(input->path);
}

static void search(const char *path, size_t size, bool seeks_all)
{
    cli_census census = {0};
    cli_strays strays = {0};
    const cli_archive_rules rules = {CLI_SEEK_JPEG | CLI_SEEK_BITMAPS, &census,
                                     seeks_all ? &strays : NULL, seeks_all};
    cli_archive_search *archive = cli_archive_open(path, &rules);
    for (cli_input input; cli_archive_next(archive, &input) || cli_strays_next(&strays, &input);)
        check_and_free(&input, size);
    cli_archive_close(archive);
    cli_spool_clear(&strays.records);
}

/* A changed header would only count as damage, so each gets its checksum, unless that is empty. */
void fuzz_tar(const uint8_t *data, size_t size)
{
    char *copy = memcpy(cli_need(malloc(size + 1)), data, size);
    for (size_t at = 0; at + BLOCK <= size; at += BLOCK)
        if (copy[at + CHECKSUM] && memcmp(copy + at + MAGIC, "ustar", 5) == 0)
            set_checksum(copy + at);
    const int fd = memfd_create("archive", MFD_CLOEXEC);
    assert(fd >= 0 && write(fd, copy, size) == (ssize_t)size);
    char *path = cli_format("/proc/self/fd/%d", fd);
    search(path, size, false);
    search(path, size, true);
    free(path);
    close(fd);
    free(copy);
}

void write_tar_seed(FILE *stream, uint64_t seed)
{
    static const struct {
        char type;
        const char *name, *link, *contents;
    } members[] = {{'0', "d/a.jpg", "", "image"},
                   {'0', "./d/a.cls", "", "1"},
                   {'0', "d/a.mask.png", "", ""},
                   {'0', "d/a.jpg", "", ""},
                   {'1', "b.1.jpg", "d/a.jpg", ""},
                   {'2', "e", "d/../d", ""},
                   {'2', "d/c.jpg", "../e/a.jpg", ""},
                   {'0', "._a.jpg", "", ""},
                   {'5', "d/", "", ""},
                   {'L', "././@LongLink", "", "a long.name.png"},
                   {'x', "header", "", "14 path=p.jpg\n14 linkpath=e\n"},
                   {'6', "pipe.txt", "", ""}};
    rng random = {seed};
    for (size_t i = 0; i < ODCT_COUNT(members); i++) {
        if (rng_one_in(&random, 4))
            continue;
        char blocks[2][BLOCK] = {{0}}, *header = blocks[0];
        const size_t size = strlen(members[i].contents);
        snprintf(header, MODE, "%s", members[i].name);
        snprintf(header + SIZE, 12, "%011o", (unsigned)size);
        header[TYPE] = members[i].type;
        snprintf(header + LINK, MAGIC - LINK, "%s", members[i].link);
        memcpy(header + MAGIC, "ustar  ", 8);
        set_checksum(header);
        memcpy(blocks[1], members[i].contents, size);
        fwrite(blocks, BLOCK, size ? 2 : 1, stream);
    }
    fwrite((char[BLOCK]){0}, BLOCK, 1, stream);
}
