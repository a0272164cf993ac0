/* Photos with a colour profile, and what Little CMS makes of them. */
#ifndef ODCT_TESTS_PROFILED_H
#define ODCT_TESTS_PROFILED_H

#include "tests/support/fixtures.h"
#include "tools/diagnostics/profiles.h"

/* A small photo in the colours that this kind of profile describes, but without the profile. */
image_file photo_for(profile_kind kind);

/* The profile must fit one segment. */
void insert_profile(image_file *file, image_file profile);

/* Decodes on the host, or encodes if there is an `encoding`, and expects this status. */
odct_result run_on_host(image_file file, const odct_options *options, const odct_encoding *encoding,
                        odct_status status);

/* Little CMS's RGB for the samples that the options give in the profile's own format. */
uint8_t *expected_srgb(image_file file, odct_options options, profile_kind kind);

#endif
