/* SPDX-License-Identifier: BSD-3-Clause */

/* The entry point of each command, for the table in main.c. The outcome is left in the report. */

#ifndef TESTSIG_CLI_COMMANDS_H
#define TESTSIG_CLI_COMMANDS_H

#include "cli/options.h"

void command_protect(const struct options *options);
void command_recover(const struct options *options);
void command_verify(const struct options *options);
void command_compress(const struct options *options);
void command_decompress(const struct options *options);
void command_decode(const struct options *options);
void command_doctor(const struct options *options);
void command_bench(const struct options *options);
void command_shell(const struct options *options);

#endif
