/* SPDX-License-Identifier: BSD-3-Clause */

/* Turns SIGSEGV or SIGBUS on registered memory into a failed WQE or command. */

#ifndef SHCA_CORE_SIGSEGV_H
#define SHCA_CORE_SIGSEGV_H

#include <stdbool.h>

struct shca_qp;
struct shca_iovs;

/* For the whole process, while any adapter is open. */
void shca_guard_open(void);
void shca_guard_close(void);
/* Puts the handlers back in front, if the program has installed its own since. */
void shca_guard_renew(void);
/* False if the function was abandoned at a bad access. */
bool shca_catch_bad_access(void (*run)(void *argument), void *argument);
/* Whether all of the memory is still mapped. */
bool shca_probe(struct shca_qp *qp, struct shca_iovs *iovs);

#endif
