/* The subcommands that use only the public API. Each takes the arguments from its own name on, and
 * returns the exit code. */
#ifndef CLI_SUBCOMMANDS_H
#define CLI_SUBCOMMANDS_H

int decode_main(int argc, char **argv);
int encode_main(int argc, char **argv);
int thumbnail_main(int argc, char **argv);
int transform_main(int argc, char **argv);
int check_main(int argc, char **argv);
int info_main(int argc, char **argv);
int devices_main(int argc, char **argv);

#endif
