/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The adapter's state, its lock, its log and its events.
 *
 * Locking. Commands, rounds (round.c) and QPs that talk to other QPs run under the adapter's
 * lock. A loopback-only QP, which has no receive queue and no peer but itself, runs without it. Its
 * executor (the thread that is executing its WQEs) finds objects through atomic slots, and a
 * destroyed object is freed only once every executor that could have seen it has left its QP.
 *
 * Errors in core/. A function that can fail returns false or NULL. If it takes a QP, the reason is
 * then in qp->failure: see core/qp.h.
 */

#ifndef SHCA_CORE_HCA_H
#define SHCA_CORE_HCA_H

#include <pthread.h>
#include <stdatomic.h>

#include "core/faults.h"
#include "core/objects.h"
#include "core/poller.h"
#include "engines/engines.h"
#include "prm/prm_cap.h"
#include "prm/prm_eqe.h"
#include "prm/prm_port.h"
#include "prm/prm_soft.h"
#include "prm/prm_transport.h"
#include "softhca/softhca.h"
#include "util/compiler.h"

#define SHCA_CACHE_LINE 64
#define SHCA_SMALLEST_PAGE 4096
#define SHCA_REASON_SIZE 256
#define SHCA_GIDS 8

/* How the thread shares its rounds with a program that polls: see thread.c. */
struct shca_handover {
	_Atomic uint64_t last_poll; /* when the program last found a CQ empty */
	_Atomic uint64_t no_parking_until;
	atomic_bool is_parked;
	atomic_bool is_woken; /* so wakeup is readable, or about to be */
	int wakeup; /* an eventfd */
};

/* An entry of the GID table, as the command that sets it has it. */
struct shca_gid_entry {
	uint8_t gid[PRM_GID_SIZE];
	uint8_t attributes[16];
};

struct softhca {
	struct shca_table tables[SHCA_TYPE_COUNT];
	struct prm_caps caps;
	struct prm_atomic_caps atomic_caps;
	struct prm_crypto_caps crypto_caps;
	struct prm_soft_caps soft_caps;
	struct softhca_config config;
	enum shca_path path;
	uint32_t null_key_index;
	bool has_thread;
	/* How XTS tweaks are treated. With flaw= this differs from what the capabilities say. */
	bool tweak_is_big_endian;
	bool tweak_counts_64;

	atomic_uint armed_faults; /* a bit for each enum prm_fault */
	atomic_bool dead;
	atomic_bool is_removed; /* it is dead too, and its port is down */
	atomic_bool port_is_down;
	_Atomic uint64_t outage_end; /* when the port comes up again; 0 for never */
	struct shca_fault_schedule faults[PRM_FAULT_COUNT];

	_Alignas(SHCA_CACHE_LINE) pthread_mutex_t lock;
	/* No round starts until all who have asked for the lock have had it. */
	atomic_uint lock_requests;
	atomic_uint lock_grants;
	LIST_HEAD(, shca_qp) qps;
	_Atomic(struct shca_qp *) rung; /* QPs served without the lock since the last destroy */
	uint64_t registered_bytes;
	LIST_HEAD(, softhca_clock) clocks;
	struct shca_poller poller;
	struct shca_fault_watch fault_watch;
	struct shca_gid_entry gids[SHCA_GIDS];
	uint32_t qkey_violations;
	/* Both are NULL until the adapter is bound to an address. */
	const struct shca_transport *transport;
	void *netdev; /* the transport's state for the port */
	struct softhca_binding binding;
	pthread_t thread;
	atomic_bool thread_stops;
	_Alignas(SHCA_CACHE_LINE) struct shca_handover handover;
};

/* NULL if there is none. Sequentially consistent, to pair with shca_object_destroy()'s wait. */
static inline void *
shca_find(const struct softhca *hca, enum shca_type type, uint32_t number)
{
	const struct shca_table *table = &hca->tables[type];

	return number < table->size ? atomic_load(&table->slots[number]) : NULL;
}

void shca_lock(struct softhca *hca);
void shca_unlock(struct softhca *hca);
/* Reports an asynchronous event of the object with that number. */
void shca_raise(const struct softhca *hca, enum prm_event event, uint32_t number);
/* The text completes the sentence "softhca refuses ...". */
void shca_log(const struct softhca *hca, const char *format, ...) COLD_PRINTF(2);

#endif
