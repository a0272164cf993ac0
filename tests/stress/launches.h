/* Keeps count of the kernels that a single thread launches, through the linker's --wrap. */
#ifndef STRESS_LAUNCHES_H
#define STRESS_LAUNCHES_H

/* Ends the process unless each kernel that the program defines has been launched. */
void require_every_kernel_launched(void);

#endif
