/* The subcommands that need libjpeg-turbo or the library's internals. Each takes the arguments
 * from its own name on, and returns the exit code. */
#ifndef ODCT_DIAGNOSTICS_COMMANDS_H
#define ODCT_DIAGNOSTICS_COMMANDS_H

int verify_main(int argc, char **argv);
int bench_main(int argc, char **argv);
int tune_main(int argc, char **argv);
int selftest_main(int argc, char **argv);

#endif
