/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The adapter and its table of objects.
 *
 * Commands, the adapter's thread and QPs that talk to others run under one lock. A private QP,
 * which has no receive queue and no peer but itself, needs none: its executor finds objects through
 * atomic slots, and a destroyed object is freed only when every executor that could have seen it
 * has paused.
 */

#ifndef SHCA_CORE_HCA_H
#define SHCA_CORE_HCA_H

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#include "core/poller.h"
#include "decode/prm_decode.h"
#include "engines/engines.h"
#include "prm/prm_cap.h"
#include "prm/prm_eqe.h"
#include "prm/prm_port.h"
#include "prm/prm_soft.h"
#include "prm/prm_transport.h"
#include "softhca/softhca.h"

#define SHCA_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SHCA_DIM(array) (sizeof(array) / sizeof((array)[0]))
#define SHCA_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define SHCA_COLD_PRINTF(at) __attribute__((cold, format(printf, at, (at) + 1)))
#define SHCA_CACHE_LINE 64
#define SHCA_SMALLEST_PAGE 4096
#define SHCA_REASON_SIZE 256

/* An object depends only on later types. */
enum shca_type {
	SHCA_QP,
	SHCA_SRQ,
	SHCA_WQ,
	SHCA_CQ,
	SHCA_MKEY,
	SHCA_PSV,
	SHCA_DEK,
	SHCA_LOGIN,
	SHCA_UMEM,
	SHCA_UAR,
	SHCA_COUNTERS,
	SHCA_XRCD,
	SHCA_PD,
	SHCA_TYPE_COUNT,
};

#define SHCA_LOG_MAX_QUEUES 16
#define SHCA_LOG_MAX_KEYS 20
#define SHCA_LOG_MAX_COUNTER_SETS 8
#define SHCA_FIRST_NUMBER \
	PRM_RESERVED_NUMBERS /* clear of the reserved QPs, and of the keys 0x100 and 0x400 */
#define SHCA_MAX_NEEDS 8
#define SHCA_GIDS 8

struct softhca;

/* The first member of every object. */
struct shca_object {
	uint32_t number;
	uint32_t users; /* objects that need this one */
	enum shca_type type;
	struct shca_object *needs[SHCA_MAX_NEEDS];
	/* Optional: frees what the object owns, once no executor can reach it by number. */
	void (*release)(struct softhca *hca, struct shca_object *object);
};

struct shca_table {
	_Atomic(struct shca_object *) *slots;
	uint32_t size;
	uint32_t count;
	uint32_t next; /* numbers go round, so that a stale one rarely names a new object */
};

struct shca_fault_plan {
	atomic_uint countdown;
	atomic_uint period;
};

enum shca_counter {
	SHCA_WRITES_RECEIVED,
	SHCA_READS_RECEIVED,
	SHCA_ATOMICS_RECEIVED,
	SHCA_OUT_OF_BUFFER,
	SHCA_RNR_NAKS_RECEIVED,
	SHCA_ACK_TIMEOUTS,
	SHCA_RESPONDER_ERRORS,
	SHCA_REQUESTER_ERRORS,
	SHCA_RESPONDER_FLUSHES,
	SHCA_REQUESTER_FLUSHES,
	SHCA_COUNTER_COUNT,
};

struct shca_counters {
	struct shca_object object;
	uint32_t values[SHCA_COUNTER_COUNT];
};

struct softhca {
	struct shca_table tables[SHCA_TYPE_COUNT];
	struct prm_caps caps;
	struct prm_roce_caps roce_caps;
	struct prm_atomic_caps atomic_caps;
	struct prm_crypto_caps crypto_caps;
	struct prm_soft_caps soft_caps;
	struct softhca_config config;
	enum shca_path path;
	uint32_t null_key_index;
	bool has_thread;
	/* How the adapter really treats a tweak. A flaw makes that differ from the capabilities. */
	bool tweak_is_big_endian;
	bool tweak_counts_64;

	atomic_uint armed_faults; /* a bit for each enum prm_fault */
	atomic_bool dead;
	struct shca_fault_plan faults[PRM_FAULT_COUNT];

	_Alignas(SHCA_CACHE_LINE) pthread_mutex_t lock;
	/* The thread stands back until those who have asked for the lock have had it. */
	atomic_uint lock_requests;
	atomic_uint lock_grants;
	LIST_HEAD(, shca_qp) qps;
	_Atomic(struct shca_qp *) rung; /* a stack of the QPs served without the lock, lately */
	uint64_t registered_bytes;
	LIST_HEAD(, softhca_clock) clocks;
	struct shca_poller poller;
	struct prm_roce_address gids[SHCA_GIDS];
	uint32_t qkey_violations;
	struct shca_wire *wire; /* NULL unless it is plugged in */
	pthread_t thread;
	atomic_bool thread_stops;
};

/* NULL if there is none. Sequentially consistent, to pair with shca_object_destroy()'s wait. */
static inline void *
shca_find(const struct softhca *hca, enum shca_type type, uint32_t number)
{
	const struct shca_table *table = &hca->tables[type];

	return number < table->size ? atomic_load(&table->slots[number]) : NULL;
}

/* The free-running clock, in nanoseconds. */
static inline uint64_t
shca_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

/* adapter.c */
void shca_lock(struct softhca *hca);
void shca_unlock(struct softhca *hca);
void shca_raise(const struct softhca *hca, enum prm_event event, uint32_t number);
void shca_explain(const struct softhca *hca, const char *format, ...) SHCA_COLD_PRINTF(2);

/* clock.c: shca_now(), which the programs then see too. */
uint64_t shca_clock_tick(const struct softhca *hca);

/* model.c */
void shca_model_set_caps(struct softhca *hca);

/* objects.c */
const char *shca_type_name(enum shca_type type);
bool shca_tables_init(struct softhca *hca);
void shca_tables_free(struct softhca *hca);
/* A zeroed object with a number, not yet to be found. NULL if memory or numbers have run out. */
void *shca_object_new(struct softhca *hca, enum shca_type type, size_t size);
void shca_object_needs(struct shca_object *object, struct shca_object *other);
/* Either may be NULL. */
void shca_object_swap_need(struct shca_object *object, struct shca_object *old,
			   struct shca_object *other);
void shca_object_publish(struct softhca *hca, struct shca_object *object);
void shca_object_destroy(struct softhca *hca, struct shca_object *object);

/* faults.c */
void shca_fault_arm(struct softhca *hca, enum prm_fault fault, uint32_t nth, uint32_t period);
/* Counts one chance. */
bool shca_fault_strikes(struct softhca *hca, enum prm_fault fault);

/* guard.c */
/* For the whole process, while any adapter is open. */
void shca_guard_open(void);
void shca_guard_close(void);
/* Puts the handlers back in front, if the program has installed its own since. */
void shca_guard_renew(void);
/* False if the function was abandoned at a bad access. */
bool shca_guarded(void (*run)(void *argument), void *argument);

/* port.c */
bool shca_is_own_gid(const struct softhca *hca, const uint8_t *gid);
/* The IP header that a datagram with that many bytes after its DETH would have come with. */
void shca_grh_build(const struct softhca *hca, const struct prm_datagram *to, uint32_t payload,
		    uint8_t *grh);

/* trace.c: a heading and, unless it is NULL, an item below it. */
void shca_print_trace(const struct prm_item *item, const char *format, ...) SHCA_COLD_PRINTF(2);
#define shca_trace(hca, ...) \
	(SHCA_UNLIKELY((hca)->config.trace) ? shca_print_trace(__VA_ARGS__) : (void)0)

/* thread.c */
int shca_thread_start(struct softhca *hca);
void shca_thread_stop(struct softhca *hca);

#endif
