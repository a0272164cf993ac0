/* The two locks of this folder. A fork waits for both, so that a child can go on converting. */
#ifndef ODCT_ICC_LOCKS_H
#define ODCT_ICC_LOCKS_H

#include <lcms2.h>

/* Takes the lock that every call of Little CMS but cmsDoTransform() needs, since a child must not
 * inherit Little CMS's own locks while they are held. It gives a context that is apart from the
 * application's plug-ins and error handler, or NULL without memory. */
cmsContext odct_lcms_enter(void);
void odct_lcms_leave(void);

/* The lock of the cache's list. A thread that needs both takes this one second. */
void odct_icc_cache_lock(void);
void odct_icc_cache_unlock(void);

#endif
