# One non-recursive build. Each folder lists its own files in a local.am.

ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120 \
	-I$(srcdir)/lib -I$(srcdir) $(OPENCL_CFLAGS) $(JPEG_CFLAGS) $(EXPAT_CFLAGS) $(LCMS_CFLAGS) \
	$(PNG_CFLAGS)
# Resize weights equal Pillow's only if no multiplication and addition are fused.
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden -ffp-contract=off $(WARNING_CFLAGS)

bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
TESTS =
CLEANFILES =
EXTRA_DIST = LICENSE docs

include lib/local.am
include lib/cl/local.am
include lib/icc/local.am
include lib/jpeg/local.am
include tools/local.am
include tools/inputs/local.am
include tools/diagnostics/local.am
include samples/local.am
include tests/local.am
include tests/diagnostics/local.am
include tests/drivers/local.am
include tests/stress/local.am
include bench/local.am
include packaging/local.am
include python/local.am
