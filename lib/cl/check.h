/* Checking OpenCL calls. */
#ifndef ODCT_CL_CHECK_H
#define ODCT_CL_CHECK_H

#include "octodct_cl.h"
#include "util/error.h"

/* "CL_INVALID_WORK_GROUP_SIZE" for -54, and so on. */
const char *odct_cl_error_name(cl_int code);

/* ODCT_OK for CL_SUCCESS, or else ODCT_ERR_DEVICE with a message that names the call and code. */
static inline odct_status odct_cl_check(cl_int code, const char *call, odct_error *error)
{
    if (code == CL_SUCCESS)
        return ODCT_OK;
    return ODCT_FAIL(error, ODCT_ERR_DEVICE, "%s failed with %s (%d)", call,
                     odct_cl_error_name(code), code);
}

/* Makes and checks a call that returns its code: `ODCT_CL(error, clFinish, queue)`. */
#define ODCT_CL(error, call, ...) odct_cl_check(call(__VA_ARGS__), #call, error)

#endif
