/* Colour profiles for the tests of the command.
 *
 *     profile KIND        writes the profile
 *     profile KIND srgb   converts the samples on standard input to sRGB, with Little CMS */
#include <stdlib.h>

#include "tools/diagnostics/profiles.h"
#include "tools/read.h"
#include "tools/text.h"
#include "tools/values.h"

int main(int argc, char **argv)
{
    static const char *const names[] = {"p3", "adobe", "gray", "cmyk", NULL};
    static const profile_kind kinds[] = {PROFILE_DISPLAY_P3, PROFILE_ADOBE_RGB, PROFILE_GRAY,
                                         PROFILE_CMYK};
    static const size_t channels[] = {3, 3, 1, 4};
    const int choice = cli_choice("kind", argc > 1 ? argv[1] : "", names);
    const image_file profile = generate_profile(kinds[choice]);
    cli_file samples = {0};
    odct_error error;
    if (argc == 2) {
        fwrite(profile.data, profile.size, 1, stdout);
    } else if (cli_read(&(cli_input){.path = (char[]){"-"}}, SIZE_MAX, &samples, &error)) {
        uint8_t *converted = reference_srgb(profile, samples.data, samples.size / channels[choice]);
        fwrite(converted, 3, samples.size / channels[choice], stdout);
        free(converted);
    }
    free(samples.data);
    free(profile.data);
    return cli_flush() ? EXIT_SUCCESS : EXIT_FAILURE;
}
