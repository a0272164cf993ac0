/* Turns the operands of a subcommand into input files, one at a time. */
#ifndef CLI_INPUTS_H
#define CLI_INPUTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#include "spool.h"

typedef struct cli_input {
    char *path; /* From malloc(); the caller frees it. "-" is standard input. */
    /* The end of `path` that names its output: below the folder or archive that was given, or else
     * the base name. It never starts with a slash or has a ".." in it. */
    const char *relative;
    const char *problem; /* Why it cannot be an input, or NULL. It lasts as long as `path`. */
    /* Why it cannot be an input, as an errno value, or 0. Reading the input reports this and
     * `problem`. */
    int error;
    bool is_stream; /* Standard input, a pipe or a device: it can be read only once. */

    /* If the input is a member of an archive, the archive's path, which is freed with `path`.
     * Otherwise NULL. */
    const char *archive;
    uint64_t offset, size;
    time_t modified;

    /* The other members of an image's sample, such as "a.cls" for "a.jpg", if the search asks for
     * them. They are freed with `path`: do not free their own paths.
     *
     * A member belongs to one image only, wherever it lies in the archive: the one with which its
     * name agrees up to the latest dot, or the first by name of several. Copy each right after the
     * image with cli_tar_copy(), named by its `relative` as the image is, unless it has a
     * `problem`. That name may be an output's too, as with a mask "a.png" beside "a.jpg". */
    struct cli_input *companions;
    size_t companion_count;
} cli_input;

/* The kinds of image that a search can take, to be combined. A bitmap is a PNG or PNM file. */
enum { CLI_SEEK_JPEG = 1, CLI_SEEK_BITMAPS = 2 };

/* What to search. All that it points to must outlast the walk. */
typedef struct cli_search {
    char *const *operands;
    size_t count;
    const cli_spool *listed; /* More operands, from cli_read_list(). May be NULL. */
    unsigned sought;
    bool parents;    /* `relative` is all of the path that it can be. */
    bool strays;     /* Give the members of archives that are no inputs too. */
    bool companions; /* With `strays`: give those that belong to an image with it. */
} cli_search;

typedef struct cli_walk cli_walk;

/* Starts on files, folders, tar archives and "-". Folders are searched recursively by extension, in
 * the order of names and through symbolic links, but each only once for an operand. Memory does not
 * grow with the number of files, except that an archive's names are held while it is searched for
 * companions, or once an image in it turns out to be a link. */
cli_walk *cli_walk_search(const cli_search *search);

/* The same for JPEG files among these operands. */
cli_walk *cli_walk_open(char *const *operands, size_t count);

/* Leaves out this folder wherever the search meets it below an operand. */
void cli_walk_exclude(cli_walk *walk, const char *folder_path);

/* Gives the next input, or returns false. An operand that is missing or holds no file of the kind,
 * a folder that cannot be listed, and a place where an archive may have lost members, each give an
 * input that fails to read. */
bool cli_walk_next(cli_walk *walk, cli_input *input);

/* Gives the next member of the archives searched so far that belongs to no image, or returns false.
 * There are some only if the search asks for them. They come in the archives' order, so copy
 * them after the last image. The caller frees `path`. */
bool cli_walk_next_stray(cli_walk *walk, cli_input *stray);

/* Names the files in folders, and the images in archives, that the walk has passed over because of
 * their kind, such as "2 PNG files and 1 HEIC file". Companions are not among them. Returns a
 * string from malloc(), or NULL if there were none. */
char *cli_walk_passed_over(const cli_walk *walk);

/* Counts the inputs that a walk gives, up to `most`, and closes it. */
uint64_t cli_walk_count(cli_walk *walk, uint64_t most);

void cli_walk_close(cli_walk *walk);

/* Reads the names in a file or "-", each ended by `separator`, which is a newline or zero. It fails
 * on a list that cannot be read or is in UTF-16, before any name is used. */
void cli_read_list(const char *path, char separator, cli_spool *listed);

/* The dot of the name's extension if that is of a sought kind, and otherwise NULL. */
const char *cli_extension(const char *name, unsigned sought);

/* Whether a path stands for standard input or output. */
bool cli_is_dash(const char *path);

/* The path of the file that holds an input: its archive, or its own. */
const char *cli_holder(const cli_input *input);

bool cli_same_file(const struct stat *a, const struct stat *b);

#endif
