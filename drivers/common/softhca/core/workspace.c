/* SPDX-License-Identifier: BSD-3-Clause */

/* Allocates a QP's workspace. Most QPs of a verbs program never transform data, and have none. */

#include <stdlib.h>

#include "core/qp.h"

/* Holds the largest data unit, or AAD and a payload of that size. Untouched, it costs nothing. */
#define FIRST_BUFFER_SIZE ((1 << 20) + (1 << 17))

bool
shca_workspace_alloc(struct shca_qp *qp)
{
	if (qp->ws.is_allocated)
		return true;
	if (qp->ws.engines == NULL)
		qp->ws.engines = shca_engines_new(qp->hca->path);
	if (qp->ws.codecs == NULL)
		qp->ws.codecs = shca_codecs_new(qp->hca->path);
	if (qp->ws.groups == NULL && shca_qp_may_be_loopback_only(qp)) {
		qp->ws.groups = aligned_alloc(SHCA_CACHE_LINE, sizeof(*qp->ws.groups));
		if (qp->ws.groups != NULL)
			memset(qp->ws.groups, 0, sizeof(*qp->ws.groups));
	}
	if (qp->ws.engines == NULL || qp->ws.codecs == NULL ||
	    (qp->ws.groups == NULL && shca_qp_may_be_loopback_only(qp)) ||
	    (qp->ws.source.at == NULL && !shca_iovs_grow(&qp->ws.source)) ||
	    (qp->ws.destination.at == NULL && !shca_iovs_grow(&qp->ws.destination)) ||
	    !shca_buffer_reserve(&qp->ws.gathered, FIRST_BUFFER_SIZE) ||
	    !shca_buffer_reserve(&qp->ws.staged, FIRST_BUFFER_SIZE))
		return SHCA_REFUSE(qp, "no memory for the QP's workspace");
	qp->ws.is_allocated = true;
	return true;
}

void
shca_workspace_forget_groups(struct shca_qp *qp)
{
	struct shca_groups *groups = qp->ws.groups;

	if (groups == NULL)
		return;
	for (size_t i = 0; i < ARRAY_DIM(groups->by_hash); i++)
		groups->by_hash[i].wqebbs = 0;
	groups->rest = 0;
}

void
shca_workspace_free(struct shca_qp *qp)
{
	if (qp->ws.engines != NULL)
		shca_engines_free(qp->ws.engines);
	if (qp->ws.codecs != NULL)
		shca_codecs_free(qp->ws.codecs);
	explicit_bzero(qp->sq.wqe, sizeof(qp->sq.wqe)); /* it and the record may hold a key tag */
	if (qp->ws.groups != NULL)
		explicit_bzero(qp->ws.groups->record, sizeof(qp->ws.groups->record));
	free(qp->ws.groups);
	free(qp->ws.source.at);
	free(qp->ws.destination.at);
	shca_buffer_free(&qp->ws.gathered);
	shca_buffer_free(&qp->ws.staged);
	shca_buffer_free(&qp->ws.message);
}
