/* SPDX-License-Identifier: BSD-3-Clause */

/* Starts and stops the adapter's thread, for exec=thread. */

#ifndef SHCA_THREAD_H
#define SHCA_THREAD_H

#include "core/hca.h"

/* Returns 0 or an errno, as pthread_create() does. */
int shca_thread_start(struct softhca *hca);
void shca_thread_stop(struct softhca *hca);

#endif
