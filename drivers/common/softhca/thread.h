/* SPDX-License-Identifier: BSD-3-Clause */

/* The adapter's thread. */

#ifndef SHCA_THREAD_H
#define SHCA_THREAD_H

#include "core/hca.h"

int shca_thread_start(struct softhca *hca);
void shca_thread_stop(struct softhca *hca);

#endif
