/* Writes a generated photo to standard output, for the tests of the command. */
#include <stdlib.h>
#include <string.h>

#include "tools/diagnostics/generate.h"
#include "tools/text.h"
#include "tools/values.h"

static void set_colorspace(image_spec *spec, odct_colorspace colorspace)
{
    spec->colorspace = colorspace;
    spec->h_sampling[0] = spec->v_sampling[0] = 1;
}

int main(int argc, char **argv)
{
    uint32_t size[2];
    if (argc < 3 || !cli_split_numbers(argv[2], "x", size))
        cli_fail("usage: make-jpeg SEED WxH [gray|rgb|cmyk] [progressive] [bits=N] [predictor=N] "
                 "[ORIENTATION]");

    image_spec spec = photo_spec(cli_number("seed", argv[1], 0, UINT64_MAX), size[0], size[1]);
    for (int i = 3; i < argc; i++) {
        if (strcmp(argv[i], "gray") == 0)
            set_colorspace(&spec, ODCT_COLORSPACE_GRAY);
        else if (strcmp(argv[i], "rgb") == 0)
            set_colorspace(&spec, ODCT_COLORSPACE_RGB);
        else if (strncmp(argv[i], "bits=", 5) == 0)
            spec.precision = (uint32_t)cli_number("bits", argv[i] + 5, 2, 16);
        else if (strncmp(argv[i], "predictor=", 10) == 0)
            spec.predictor = (uint32_t)cli_number("predictor", argv[i] + 10, 1, 7);
        else if (strcmp(argv[i], "cmyk") == 0)
            set_colorspace(&spec, ODCT_COLORSPACE_CMYK);
        else if (strcmp(argv[i], "progressive") == 0)
            spec.coding = CODING_PROGRESSIVE;
        else
            spec.orientation = (uint32_t)cli_number("orientation", argv[i], 1, 8);
    }

    const image_file file = generate_jpeg(&spec);
    fwrite(cli_need(file.data), file.size, 1, stdout);
    free(file.data);
    return cli_flush() ? EXIT_SUCCESS : EXIT_FAILURE;
}
