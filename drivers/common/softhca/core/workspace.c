/* SPDX-License-Identifier: BSD-3-Clause */

/* What a QP needs to transform data. Most QPs of a verbs program never do, and go without. */

#include <stdlib.h>

#include "core/qp.h"

/* Holds the largest data unit, or AAD and a payload of that size. Untouched, it costs nothing. */
#define FIRST_BUFFER_SIZE ((1 << 20) + (1 << 17))

bool
shca_workspace_equip(struct shca_qp *qp)
{
	if (qp->is_equipped)
		return true;
	if (qp->engines == NULL)
		qp->engines = shca_engines_new(qp->hca->path);
	if (qp->codecs == NULL)
		qp->codecs = shca_codecs_new(qp->hca->path);
	if (qp->engines == NULL || qp->codecs == NULL ||
	    (qp->source.at == NULL && !shca_spans_grow(&qp->source)) ||
	    (qp->destination.at == NULL && !shca_spans_grow(&qp->destination)) ||
	    !shca_buffer_reserve(&qp->gathered, FIRST_BUFFER_SIZE) ||
	    !shca_buffer_reserve(&qp->staged, FIRST_BUFFER_SIZE))
		return SHCA_REFUSE(qp, "no memory for the QP's workspace");
	qp->is_equipped = true;
	return true;
}

void
shca_workspace_free(struct shca_qp *qp)
{
	if (qp->engines != NULL)
		shca_engines_free(qp->engines);
	if (qp->codecs != NULL)
		shca_codecs_free(qp->codecs);
	explicit_bzero(qp->wqe, sizeof(qp->wqe)); /* it may hold a key tag */
	free(qp->source.at);
	free(qp->destination.at);
	shca_buffer_free(&qp->gathered);
	shca_buffer_free(&qp->staged);
	shca_buffer_free(&qp->message);
}
