/* SPDX-License-Identifier: BSD-3-Clause */

/* What a verbs QP has that its context in the adapter does not tell. */

#ifndef SHCA_QP_H
#define SHCA_QP_H

#include <infiniband/verbs.h>

#include "uverbs/events.h"

struct shuv_qp {
	struct shuv_source source;
	enum ib_uverbs_qp_type type;
	bool signals_all;
	bool answers_no_reads; /* it was given a max_dest_rd_atomic of 0 */
	uint32_t access;
};

#endif
