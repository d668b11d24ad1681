/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Doorbells, where the data path enters the adapter. With exec=inline the caller's thread executes
 * the WQEs and sends their first packets at once. With exec=thread the doorbell is left in the UAR
 * for the adapter's thread.
 */

#include "exec/doorbell.h"
#include "core/qp.h"
#include "core/transport.h"
#include "exec/sq.h"

/* A doorbell on a UAR page that is not the QP's is dropped silently, as on a card. */
static inline struct shca_qp *
find_rung_qp(struct softhca *hca, uint32_t uar_page, uint64_t value)
{
	struct shca_qp *qp = shca_find(hca, SHCA_QP, PRM_GET(prm_ctrl, &value, qpn));

	if (UNLIKELY(atomic_load_explicit(&hca->armed_faults, memory_order_relaxed)) &&
	    shca_fault_fires(hca, PRM_FAULT_DOORBELL))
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

bool
shca_uar_poll(void *object)
{
	struct shca_uar *uar = object;
	struct softhca *hca = uar->hca;
	const uint64_t doorbell = take_register(uar->doorbell), arm = take_register(uar->arm);
	struct shca_qp *qp = doorbell != 0 ? find_rung_qp(hca, uar->object.number, doorbell) : NULL;
	struct shca_cq *cq =
		arm != 0 ? shca_find(hca, SHCA_CQ, PRM_GET(prm_cq_arm, &arm, cqn)) : NULL;

	/* Nothing promises an order between QPs, so strict=1 lets the later doorbell overtake. */
	if (qp != NULL && hca->config.strict)
		shca_watch_visit(&hca->poller, &qp->watch);
	else if (qp != NULL)
		shca_watch_visit_last(&hca->poller, &qp->watch);
	if (cq != NULL)
		shca_watch_visit(&hca->poller, &cq->watch);
	return (doorbell | arm) != 0;
}

/* So that destroying an object waits for the QPs that are in use, and need not visit all. */
static COLD void
push_rung(struct shca_qp *qp)
{
	atomic_store(&qp->is_rung, true);
	qp->next_rung = atomic_load(&qp->hca->rung);
	while (!atomic_compare_exchange_weak(&qp->hca->rung, &qp->next_rung, qp))
		;
}

static __attribute__((noinline)) void
serve_with_peer(struct shca_qp *qp)
{
	struct softhca *hca = qp->hca;

	shca_lock(hca);
	shca_qp_lock(qp);
	/* A bound adapter has timers, and a doorbell must not use up a waiting WQE's retries. */
	if (hca->transport != NULL)
		shca_qp_poll(qp);
	else
		shca_qp_serve(qp);
	shca_qp_unlock(qp);
	if (hca->transport != NULL)
		hca->transport->poll(hca->netdev);
	shca_unlock(hca);
}

static void
serve_inline(struct shca_qp *qp)
{
	shca_qp_lock(qp);
	if (qp->is_loopback_only) {
		if (UNLIKELY(!atomic_load(&qp->is_rung)))
			push_rung(qp);
		shca_qp_serve(qp);
		shca_qp_unlock(qp);
		return;
	}
	/* The adapter's lock comes before a QP's. */
	shca_qp_unlock(qp);
	serve_with_peer(qp);
}

void
softhca_doorbell(struct softhca *hca, uint32_t uar_page, uint64_t value)
{
	if (hca->has_thread) {
		struct shca_uar *uar = shca_find(hca, SHCA_UAR, uar_page);

		if (uar != NULL)
			atomic_store_explicit(uar->doorbell, value, memory_order_release);
	} else {
		struct shca_qp *qp = find_rung_qp(hca, uar_page, value);

		if (qp != NULL)
			serve_inline(qp);
	}
}
