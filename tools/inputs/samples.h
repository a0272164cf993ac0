/* Tells which image of an archive each of its other members belongs to. */
#ifndef CLI_SAMPLES_H
#define CLI_SAMPLES_H

#include "catalog.h"

#define CLI_NO_MEMBER SIZE_MAX

/* There is one for each member of the catalog. */
typedef struct cli_role {
    enum { CLI_ROLE_NONE, CLI_ROLE_IMAGE, CLI_ROLE_COMPANION, CLI_ROLE_STRAY } kind;
    /* The position of the first companion of an image, or of the one after a companion. After the
     * last, it is CLI_NO_MEMBER. */
    size_t next;
} cli_role;

/* Turns each stray that belongs to an image into its companion, and fills in every `next`. */
void cli_group_samples(const cli_catalog *catalog, cli_role *roles);

#endif
