/* SPDX-License-Identifier: BSD-3-Clause */

/* The error of one command. Unlike report_error(), it is printed at once and the run goes on. */

#ifndef TESTSIG_SHELL_REFUSAL_H
#define TESTSIG_SHELL_REFUSAL_H

#include <rte_common.h>

/* The line that later refusals name; a NULL script for none. */
void refusal_set_place(const char *script, unsigned int line);

void refusal_print(const char *format, ...) __rte_format_printf(1, 2);
#define REFUSE(...) (refusal_print(__VA_ARGS__), -1)

/* For a failed DPDK call. */
int refuse_call(const char *what, int error);

#endif
