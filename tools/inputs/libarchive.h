/* Calls libarchive, which is loaded when an archive turns up. Linked, it would bring a dozen
 * libraries into every run: they cost a short one 7%, and their libstdc++ keeps some OpenCL drivers
 * from loading. */
#ifndef CLI_LIBARCHIVE_H
#define CLI_LIBARCHIVE_H

#ifdef HAVE_LIBARCHIVE
#include <archive.h>
#include <archive_entry.h>
#endif

#define CLI_NO_LIBARCHIVE "this octodct was built without libarchive, which tar archives need"

/* Returns the address of one of its functions, or fails. */
void *cli_libarchive_function(const char *name);

#define LATE(name) (__extension__(__typeof__(name) *) cli_libarchive_function(#name))

#endif
