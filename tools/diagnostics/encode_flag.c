/* The --encode option of the diagnostics. */
#include "encode_flag.h"

#include <stdlib.h>
#include <string.h>

#include "tools/text.h"
#include "tools/values.h"

/* The samplings are in the order of odct_subsampling. */
static const char *const words[] = {"444",      "422",         "420",     "440", "411",
                                    "optimize", "progressive", "restart", NULL};
enum { OPTIMIZE = ODCT_SUBSAMPLING_411, PROGRESSIVE, RESTART };

cli_flag encode_flag(const char **text)
{
    return (cli_flag){"encode", "LIST",
                      "encode each image: a quality, then any of 444, 422,\n"
                      "420, 440, 411, optimize, progressive and restart",
                      text, 0};
}

odct_encoding *parse_encode_flag(const char *text)
{
    if (!text)
        return NULL;
    char *copy = cli_need(strdup(text)), *rest = copy;
    /* A profile of our own keeps the library from carrying or applying the file's, which
     * libjpeg-turbo would not do. */
    odct_encoding encoding = {.struct_size = sizeof encoding, .icc = "", .icc_size = 1};
    encoding.quality = (uint32_t)cli_number("encode", strsep(&rest, ","), 1, 100);
    while (rest) {
        const int word = cli_choice("encode", strsep(&rest, ","), words);
        if (word < OPTIMIZE)
            encoding.subsampling = (odct_subsampling)(ODCT_SUBSAMPLING_444 + word);
        encoding.optimize |= word == OPTIMIZE;
        encoding.progressive |= word == PROGRESSIVE;
        encoding.restart_rows |= word == RESTART;
    }
    free(copy);
    return memcpy(cli_need(malloc(sizeof encoding)), &encoding, sizeof encoding);
}
