/* In WebDataset's layout, the members of a sample agree up to the first dot of their names. But
 * names such as "shot 10.15.02.jpg" agree that far with those of other samples, so a member goes to
 * the image with which it agrees up to the latest dot. */
#include "samples.h"

#include <stdlib.h>
#include <string.h>

#include "tools/text.h"

/* The keys of an index from `first` on that have the same text. */
typedef struct run {
    size_t first, count;
} run;

static run find_run(const cli_member_index *index, const char *text, size_t length)
{
    const size_t first = cli_index_rank(index, (cli_key){text, length, 0});
    return (run){first, cli_index_rank(index, (cli_key){text, length, SIZE_MAX}) - first};
}

/* Indexes the images by stem, which is the path up to and with its last dot. */
static cli_member_index index_images(const cli_catalog *catalog, const cli_role *roles)
{
    cli_member_index images = {.keys = cli_need(calloc(catalog->count + 1, sizeof(cli_key)))};
    for (size_t i = 0; i < catalog->count; i++) {
        const char *path = catalog->paths[i], *dot = strrchr(path, '.');
        if (roles[i].kind == CLI_ROLE_IMAGE && dot)
            images.keys[images.count++] = (cli_key){path, (size_t)(dot - path) + 1, i};
    }
    cli_index_sort(&images);
    return images;
}

/* Returns the images of the stem that suits a path best, which may be none. For "a.cls", "a.jpg"
 * comes before "a.left.jpg", and that before "a.right.jpg". */
static run find_candidates(const cli_member_index *images, const char *path)
{
    /* The dot that starts a hidden name ends no key. */
    for (size_t length = strlen(path); length > 1 && path[length - 1] != '/'; length--) {
        if (path[length - 1] != '.' || path[length - 2] == '/')
            continue;
        const size_t rank = cli_index_rank(images, (cli_key){path, length, 0});
        const cli_key *image = &images->keys[rank];
        if (rank < images->count && image->length >= length &&
            memcmp(image->text, path, length) == 0)
            return find_run(images, image->text, image->length);
    }
    return (run){0};
}

/* Returns the position of a member's image, or CLI_NO_MEMBER. Where a key is repeated, the second
 * "a.cls" goes to the second "a.jpg" if there are as many of each, and otherwise to the nearest. */
static size_t find_image(const cli_catalog *catalog, const cli_member_index *images,
                         size_t position)
{
    const char *path = catalog->paths[position];
    const run candidates = find_candidates(images, path);
    if (candidates.count == 0)
        return CLI_NO_MEMBER;
    const cli_key *keys = &images->keys[candidates.first];
    if (candidates.count == 1)
        return keys[0].position;

    const cli_key own = {path, strlen(path), position};
    const run namesakes = find_run(&catalog->by_path, own.text, own.length);
    if (namesakes.count == candidates.count)
        return keys[cli_index_rank(&catalog->by_path, own) - namesakes.first].position;

    const size_t earlier =
        cli_index_rank(images, (cli_key){keys->text, keys->length, position}) - candidates.first;
    const size_t before = keys[earlier > 0 ? earlier - 1 : 0].position;
    const size_t after = keys[earlier < candidates.count ? earlier : earlier - 1].position;
    return position - before <= after - position ? before : after;
}

void cli_group_samples(const cli_catalog *catalog, cli_role *roles)
{
    const cli_member_index images = index_images(catalog, roles);
    for (size_t i = 0; i < catalog->count; i++)
        roles[i].next = CLI_NO_MEMBER;
    /* Going backwards leaves each image's companions in the archive's order. */
    for (size_t i = catalog->count; i-- > 0;) {
        const size_t image =
            roles[i].kind == CLI_ROLE_STRAY ? find_image(catalog, &images, i) : CLI_NO_MEMBER;
        if (image != CLI_NO_MEMBER) {
            roles[i] = (cli_role){CLI_ROLE_COMPANION, roles[image].next};
            roles[image].next = i;
        }
    }
    free(images.keys);
}
