/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A PMD's burst is a series of like groups: a UMR, its SET_PSVs and an RDMA write. Once one group
 * has passed every check and has become a single job, those after it need only be shown to have the
 * same bytes, but for their keys, addresses, tags and tweak, which are checked for each.
 */

#ifndef SHCA_EXEC_SERIES_H
#define SHCA_EXEC_SERIES_H

#include "core/qp.h"

#define SHCA_MAX_GROUP_WQEBBS 8

/* The executor's copies of the WQEs from the last UMR on. It lasts for one doorbell. */
struct shca_group {
	_Alignas(SHCA_CACHE_LINE) uint8_t bytes[SHCA_MAX_GROUP_WQEBBS * PRM_WQEBB_SIZE];
	unsigned int wqebbs;
};

/* Executes the groups that are like this one, and stops before anything else. It never fails. */
void shca_series_run(struct shca_qp *qp, const struct shca_group *group, uint16_t producer);

/* After each WQE of a QP that loops back. */
static inline void
shca_series_follow(struct shca_qp *qp, struct shca_group *group, unsigned int wqebbs,
		   uint16_t producer)
{
	const unsigned int opcode = PRM_GET(prm_ctrl, qp->sq.wqe, opcode);
	const unsigned int start = opcode == PRM_OPCODE_UMR ? 0 : group->wqebbs;

	group->wqebbs = 0;
	if ((opcode != PRM_OPCODE_UMR && start == 0) || start + wqebbs > SHCA_MAX_GROUP_WQEBBS)
		return;
	shca_copy_wqebbs(group->bytes + (size_t)start * PRM_WQEBB_SIZE, qp->sq.wqe, wqebbs);
	group->wqebbs = start + wqebbs;
	if (opcode == PRM_OPCODE_RDMA_WRITE &&
	    (uint16_t)(producer - qp->sq.consumer) >= group->wqebbs)
		shca_series_run(qp, group, producer);
	if (opcode != PRM_OPCODE_UMR && opcode != PRM_OPCODE_SET_PSV)
		group->wqebbs = 0;
}

#endif
