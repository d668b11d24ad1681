/* SPDX-License-Identifier: BSD-3-Clause */

/* What a requester asks of a responder, in a form that does not depend on the transport. */

#ifndef SHCA_RDMA_REQUEST_H
#define SHCA_RDMA_REQUEST_H

#include "prm/prm_port.h"
#include "prm/prm_transport.h"

enum shca_action {
	SHCA_SEND,
	SHCA_WRITE,
	SHCA_READ,
	SHCA_ATOMIC,
};

struct shca_atomic {
	bool adds;
	struct prm_atomic_operands operands;
};

struct shca_request {
	uint8_t action; /* enum shca_action */
	bool has_immediate;
	bool invalidates;
	bool solicited;
	uint32_t length; /* an atomic's is its operand's */
	uint32_t operand; /* the immediate, or the key to invalidate */
	/* The rest is set only where it applies. */
	uint32_t rkey;
	uint64_t address;
	struct shca_atomic atomic;
	uint32_t srqn; /* XRC */
	uint32_t qkey; /* UD, as are the next two */
	uint32_t source_qpn;
	uint8_t grh[PRM_GRH_SIZE];
};

/* atomic.c: the memory is aligned to the length, 4 or 8. found gets what it held. */
void shca_atomic_apply(const struct shca_atomic *atomic, void *memory, uint32_t length,
		       void *found);

#endif
