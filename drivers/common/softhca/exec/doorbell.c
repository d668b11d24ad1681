/* SPDX-License-Identifier: BSD-3-Clause */

/* UARs, and what comes of a store to one. */

#include "cmd/command.h"
#include "core/qp.h"

struct uar {
	struct shca_object object;
	struct softhca *hca;
	struct shca_watch watch;
	_Atomic uint64_t *arm; /* NULL without a page */
	_Atomic uint64_t *doorbell;
	_Alignas(SHCA_CACHE_LINE) _Atomic uint64_t own_doorbell;
};

/* A card drops a doorbell on another page without a word, too. */
static inline struct shca_qp *
find_rung_qp(struct softhca *hca, uint32_t uar_page, uint64_t value)
{
	struct shca_qp *qp = shca_find(hca, SHCA_QP, PRM_GET(prm_ctrl, &value, qpn));

	if (SHCA_UNLIKELY(atomic_load_explicit(&hca->armed_faults, memory_order_relaxed)) &&
	    shca_fault_strikes(hca, PRM_FAULT_DOORBELL))
		return NULL;
	return qp != NULL && qp->context.uar_page == uar_page ? qp : NULL;
}

static uint64_t
take_register(_Atomic uint64_t *word)
{
	return word != NULL && atomic_load_explicit(word, memory_order_relaxed) != 0 ?
		       atomic_exchange(word, 0) :
		       0;
}

static bool
poll_uar(void *object)
{
	struct uar *uar = object;
	struct softhca *hca = uar->hca;
	const uint64_t doorbell = take_register(uar->doorbell), arm = take_register(uar->arm);
	struct shca_qp *qp = doorbell != 0 ? find_rung_qp(hca, uar->object.number, doorbell) : NULL;
	struct shca_cq *cq =
		arm != 0 ? shca_find(hca, SHCA_CQ, PRM_GET(prm_cq_arm, &arm, cqn)) : NULL;

	if (qp != NULL)
		shca_watch_visit(&hca->poller, &qp->watch);
	if (cq != NULL)
		shca_watch_visit(&hca->poller, &cq->watch);
	return (doorbell | arm) != 0;
}

static void
release_uar(struct softhca *hca, struct shca_object *object)
{
	shca_watch_stop(&hca->poller, &((struct uar *)object)->watch);
}

void
shca_alloc_uar(struct shca_command *command)
{
	uint8_t *page = (uint8_t *)(uintptr_t)PRM_GET(prm_alloc_uar, command->in, address);
	struct uar *uar;

	SHCA_REQUIRE(command, (uintptr_t)page % PRM_UAR_SIZE == 0, "%p is not the start of a page",
		     page);
	uar = shca_command_new(command, SHCA_UAR, sizeof(*uar));
	if (uar == NULL)
		return;
	uar->hca = command->hca;
	uar->doorbell = &uar->own_doorbell;
	if (page != NULL) {
		uar->arm = (_Atomic uint64_t *)(page + PRM_UAR_ARM_OFFSET);
		uar->doorbell = (_Atomic uint64_t *)(page + PRM_UAR_DOORBELL_OFFSET);
	}
	uar->object.release = release_uar;
	shca_watch_start(&uar->hca->poller.uars, &uar->watch, &uar->object, poll_uar);
	shca_command_created(command, &uar->object);
}

/* So that destroying an object waits for the QPs that are in use, and need not visit all. */
static __attribute__((noinline)) void
push_rung(struct shca_qp *qp)
{
	atomic_store(&qp->is_rung, true);
	qp->next_rung = atomic_load(&qp->hca->rung);
	while (!atomic_compare_exchange_weak(&qp->hca->rung, &qp->next_rung, qp))
		;
}

static void
serve_inline(struct shca_qp *qp)
{
	shca_qp_claim(qp);
	if (qp->is_private) {
		if (SHCA_UNLIKELY(!atomic_load(&qp->is_rung)))
			push_rung(qp);
		shca_qp_serve(qp);
		shca_qp_release(qp);
		return;
	}
	shca_qp_release(qp);
	shca_lock(qp->hca);
	shca_qp_claim(qp);
	shca_qp_serve(qp);
	shca_qp_release(qp);
	shca_unlock(qp->hca);
}

void
softhca_doorbell(struct softhca *hca, uint32_t uar_page, uint64_t value)
{
	if (hca->has_thread) {
		struct uar *uar = shca_find(hca, SHCA_UAR, uar_page);

		if (uar != NULL)
			atomic_store_explicit(uar->doorbell, value, memory_order_release);
	} else {
		struct shca_qp *qp = find_rung_qp(hca, uar_page, value);

		if (qp != NULL)
			serve_inline(qp);
	}
}
