/* SPDX-License-Identifier: BSD-3-Clause */

/* The far side of an RDMA. This is all that a requester knows of it. */

#ifndef SHCA_RESPONDER_H
#define SHCA_RESPONDER_H

#include "transform.h"

struct shca_request {
	uint64_t address;
	uint32_t rkey;
	uint32_t length;
	bool writes;
};

/* Opens the peer's memory for the request, or fails the requester's WQE as the peer's NAK would. */
bool shca_respond(struct shca_qp *requester, const struct shca_request *request,
		  struct shca_end *end);

#endif
