AC_PREREQ([2.69])
AC_INIT([octodct], [2.0.0])
AC_CONFIG_SRCDIR([lib/octodct.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_SYS_LARGEFILE
LT_INIT

AC_SEARCH_LIBS([dlopen], [dl])
PKG_CHECK_MODULES([JPEG], [libjpeg >= 2.1])
PKG_CHECK_MODULES([EXPAT], [expat >= 2.4])
PKG_CHECK_MODULES([LCMS], [lcms2 >= 2.12])
PKG_CHECK_MODULES([PNG], [libpng >= 1.6])
PKG_CHECK_MODULES([ARCHIVE], [libarchive >= 3.2],
    [AC_DEFINE([HAVE_LIBARCHIVE], [1], [The command reads and writes tar archives.])],
    [AC_MSG_NOTICE([without libarchive, the command will not take tar archives])])
PKG_CHECK_MODULES([CHECK], [check >= 0.15], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])
# Only a sample uses libtiff.
PKG_CHECK_MODULES([TIFF], [libtiff-4 >= 4.1], [have_tiff=yes], [have_tiff=no])
AM_CONDITIONAL([HAVE_TIFF], [test "$have_tiff" = yes])

PKG_CHECK_MODULES([OPENCL], [OpenCL], [], [
    AC_CHECK_HEADER([CL/cl.h], [], [AC_MSG_ERROR([the OpenCL headers are missing])],
        [#define CL_TARGET_OPENCL_VERSION 120])
    AC_CHECK_LIB([OpenCL], [clGetPlatformIDs], [OPENCL_LIBS=-lOpenCL],
        [AC_MSG_ERROR([the OpenCL ICD loader is missing])])])

# Only the benchmark's peer uses CUDA.
AC_ARG_VAR([CUDA_HOME], [where to look for nvJPEG, for the benchmark @<:@/usr/local/cuda@:>@])
: "${CUDA_HOME:=/usr/local/cuda}"
AC_MSG_CHECKING([for nvJPEG in $CUDA_HOME])
AS_IF([test -f "$CUDA_HOME/include/nvjpeg.h" && test -f "$CUDA_HOME/lib64/libnvjpeg.so"],
    [have_nvjpeg=yes], [have_nvjpeg=no])
AC_MSG_RESULT([$have_nvjpeg])
AM_CONDITIONAL([HAVE_NVJPEG], [test "$have_nvjpeg" = yes])

AM_CONDITIONAL([HAVE_VERSION_SCRIPT], [test "$with_gnu_ld" = yes])

WARNING_CFLAGS="-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla"
WARNING_CFLAGS="$WARNING_CFLAGS -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings"
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
