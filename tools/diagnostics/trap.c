/* Catches libjpeg's warnings and errors. */
#include "trap.h"

/* libjpeg calls this for the first warning only. */
static void keep_message(j_common_ptr codec)
{
    error_trap *trap = (error_trap *)codec->err;
    trap->manager.format_message(codec, trap->message);
}

static void escape(j_common_ptr codec)
{
    keep_message(codec);
    longjmp(((error_trap *)codec->err)->escape, 1);
}

struct jpeg_error_mgr *error_trap_init(error_trap *trap)
{
    jpeg_std_error(&trap->manager);
    trap->manager.output_message = keep_message;
    trap->manager.error_exit = escape;
    trap->message[0] = '\0';
    return &trap->manager;
}
