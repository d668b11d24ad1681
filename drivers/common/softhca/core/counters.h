/* SPDX-License-Identifier: BSD-3-Clause */

/* A set of error and traffic counters, which QPs may share. */

#ifndef SHCA_CORE_COUNTERS_H
#define SHCA_CORE_COUNTERS_H

#include "core/objects.h"

enum shca_counter {
	SHCA_WRITES_RECEIVED,
	SHCA_READS_RECEIVED,
	SHCA_ATOMICS_RECEIVED,
	SHCA_OUT_OF_BUFFER,
	SHCA_RNR_NAKS_RECEIVED,
	SHCA_ACK_TIMEOUTS,
	SHCA_RESPONDER_ERRORS,
	SHCA_REQUESTER_ERRORS,
	SHCA_RESPONDER_FLUSHES,
	SHCA_REQUESTER_FLUSHES,
	SHCA_COUNTER_COUNT,
};

struct shca_counters {
	struct shca_object object;
	uint32_t values[SHCA_COUNTER_COUNT];
};

#endif
