/* SPDX-License-Identifier: BSD-3-Clause */

/* Commands for completion queues. */

#include "cmd/command.h"
#include "core/qp.h"
#include "core/sigsegv.h"

static uint8_t *
find_ring(struct shca_command *command, const struct prm_cqc *cqc, const struct shca_umem *umem,
	  uint64_t offset)
{
	if (cqc->log_size > command->hca->caps.log_max_cq_size)
		shca_reject(command, PRM_STATUS_BAD_CQ_SIZE, "2^%u entries: the most is 2^%u",
			    cqc->log_size, command->hca->caps.log_max_cq_size);
	SHCA_REQUIRE(command, cqc->cqe_size_128 <= 1 && !cqc->collapsed && !cqc->compression,
		     "the adapter has plain entries of 64 or 128 bytes only");
	return shca_umem_ring(command, umem, offset,
			      (uint64_t)PRM_CQE_SIZE << cqc->cqe_size_128 << cqc->log_size, true);
}

static void
set_ring(struct shca_cq *cq, const struct prm_cqc *cqc, struct shca_umem *umem, uint8_t *ring)
{
	cq->ring = ring;
	cq->entry_size = PRM_CQE_SIZE << cqc->cqe_size_128;
	cq->log_size = cqc->log_size;
	shca_object_swap_need(&cq->object, cq->ring_umem, &umem->object);
	cq->ring_umem = &umem->object;
}

static void
release_cq(struct softhca *hca, struct shca_object *object)
{
	shca_watch_stop(&hca->poller, &((struct shca_cq *)object)->watch);
}

void
shca_create_cq(struct shca_command *command)
{
	struct softhca *hca = command->hca;
	const bool has_events = hca->config.event != NULL;
	const struct prm_create_cq request = prm_create_cq_load(command->in);
	const struct prm_cqc cqc = prm_cqc_load(command->in + PRM_HEADER_SIZE);
	struct shca_object *uar = shca_command_find(command, SHCA_UAR, cqc.uar_page);
	struct shca_umem *ring_umem = shca_command_find(command, SHCA_UMEM, request.umem);
	struct shca_umem *record_umem = shca_command_find(command, SHCA_UMEM, cqc.record_umem);
	_Atomic uint32_t *record = shca_umem_record(command, record_umem, cqc.record_offset, false);
	uint8_t *ring = find_ring(command, &cqc, ring_umem, request.umem_offset);
	uint32_t taken_word = 0;
	struct shca_cq *cq;

	if (has_events && command->status == PRM_STATUS_OK)
		taken_word = shca_cq_disarm(record, record_umem->writable);
	cq = shca_command_new(command, SHCA_CQ, sizeof(*cq));
	if (cq == NULL)
		return;
	cq->hca = hca;
	cq->record = record;
	cq->marks_record = record_umem->writable;
	cq->ignore_overrun = cqc.ignore_overrun;
	cq->is_observed = has_events || hca->config.trace;
	cq->object.release = release_cq;
	set_ring(cq, &cqc, ring_umem, ring);
	shca_object_needs(&cq->object, uar);
	shca_object_needs(&cq->object, &record_umem->object);
	if (has_events)
		shca_cq_watch(cq, taken_word);
	shca_command_created(command, &cq->object);
}

/* To lock and unlock the QPs that may write to the CQ without the adapter's lock. */
static void
for_each_user(struct shca_cq *cq, void (*action)(struct shca_qp *qp))
{
	struct shca_qp *qp;

	/* The thread serves every QP under the lock, which the command holds. */
	if (cq->hca->has_thread)
		return;
	LIST_FOREACH(qp, &cq->hca->qps, link)
		if (qp->send_cq == cq || qp->recv_cq == cq)
			action(qp);
}

struct resize {
	struct shca_command *command;
	struct shca_cq *cq;
	unsigned int log_size;
};

/* A RESIZE CQE ends the old ring. On it, libmlx5 moves the unpolled CQEs to the new one. */
static void
close_ring(void *argument)
{
	const struct resize *resize = argument;
	struct shca_cq *cq = resize->cq;
	const uint32_t backlog = shca_cq_backlog(cq, atomic_load(&cq->producer));
	uint8_t cqe[PRM_CQE_SIZE];

	if (atomic_load(&cq->overflowed) || backlog >> MIN(cq->log_size, resize->log_size) != 0) {
		shca_reject(
			resize->command, PRM_STATUS_BAD_CQ_SIZE,
			"CQ 0x%x has %u entries, and needs room for one more in both rings; poll it first",
			cq->object.number, backlog);
		return;
	}
	PRM_STORE(prm_cqe, cqe, .opcode = PRM_CQE_RESIZE);
	shca_cq_post(cq, cqe);
}

void
shca_modify_cq(struct shca_command *command)
{
	const struct prm_modify_cq request = prm_modify_cq_load(command->in);
	const struct prm_cqc cqc = prm_cqc_load(command->in + PRM_HEADER_SIZE);
	struct shca_cq *cq = shca_command_find(command, SHCA_CQ, request.cqn);
	struct shca_umem *umem;
	uint8_t *ring;

	SHCA_REQUIRE(command,
		     request.change == PRM_CQ_RESIZE &&
			     (request.field_mask & PRM_CQ_RESIZE_LOG_SIZE),
		     "only the size of a CQ can change");
	umem = shca_command_find(command, SHCA_UMEM, request.umem);
	ring = find_ring(command, &cqc, umem, request.umem_offset);
	if (command->status != PRM_STATUS_OK)
		return;
	for_each_user(cq, shca_qp_lock);
	if (!shca_catch_bad_access(close_ring, &(struct resize){ command, cq, cqc.log_size }))
		shca_reject_unmapped(command);
	if (command->status == PRM_STATUS_OK)
		set_ring(cq, &cqc, umem, ring);
	for_each_user(cq, shca_qp_unlock);
}

void
shca_query_cq(struct shca_command *command)
{
	struct shca_cq *cq = shca_command_subject(command, SHCA_CQ);

	if (cq == NULL)
		return;
	PRM_STORE(prm_cqc, command->out + PRM_HEADER_SIZE,
		  .status = atomic_load(&cq->overflowed) ? PRM_CQ_STATUS_OVERFLOW : 0,
		  .cqe_size_128 = cq->entry_size > PRM_CQE_SIZE,
		  .ignore_overrun = cq->ignore_overrun, .log_size = cq->log_size,
		  .consumer_counter = be32toh(atomic_load(&cq->record[PRM_CQ_RECORD_CONSUMER])),
		  .producer_counter = atomic_load(&cq->producer));
}
