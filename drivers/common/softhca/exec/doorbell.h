/* SPDX-License-Identifier: BSD-3-Clause */

/* A UAR: the page of registers that a driver stores doorbells to. */

#ifndef SHCA_EXEC_DOORBELL_H
#define SHCA_EXEC_DOORBELL_H

#include "core/hca.h"

struct shca_uar {
	struct shca_object object;
	struct softhca *hca;
	struct shca_watch watch;
	_Atomic uint64_t *arm; /* NULL without a page */
	_Atomic uint64_t *doorbell;
	_Alignas(SHCA_CACHE_LINE) _Atomic uint64_t own_doorbell;
};

/* The poll function of a UAR's watch. */
bool shca_uar_poll(void *object);

#endif
