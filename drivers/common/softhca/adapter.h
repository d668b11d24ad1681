/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The adapter and its table of objects.
 *
 * Commands run under one mutex. Executors take no lock: they find objects through atomic slots,
 * and a destroyed object is freed only when every executor that could have seen it has paused.
 */

#ifndef SHCA_ADAPTER_H
#define SHCA_ADAPTER_H

#include <pthread.h>
#include <stdatomic.h>

#include "engines/engines.h"
#include "prm_cap.h"
#include "prm_soft.h"
#include "softhca.h"

#define SHCA_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SHCA_DIM(array) (sizeof(array) / sizeof((array)[0]))
#define SHCA_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define SHCA_COLD_PRINTF(at) __attribute__((cold, format(printf, at, (at) + 1)))
#define SHCA_CACHE_LINE 64
#define SHCA_REASON_SIZE 256

/* An object depends only on later types. */
enum shca_type {
	SHCA_QP,
	SHCA_CQ,
	SHCA_MKEY,
	SHCA_PSV,
	SHCA_DEK,
	SHCA_LOGIN,
	SHCA_UMEM,
	SHCA_UAR,
	SHCA_PD,
	SHCA_TYPE_COUNT,
};

#define SHCA_LOG_MAX_QUEUES 16
#define SHCA_LOG_MAX_KEYS 20
#define SHCA_MAX_NEEDS 6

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

struct shca_qp;

struct softhca {
	struct shca_table tables[SHCA_TYPE_COUNT];
	struct prm_caps caps;
	struct prm_roce_caps roce_caps;
	struct prm_crypto_caps crypto_caps;
	struct prm_soft_caps soft_caps;
	struct softhca_config config;
	enum shca_path path;
	uint32_t null_key_index;
	_Atomic(struct shca_qp *) qps; /* a list, for the thread and for grace periods */

	atomic_uint armed_faults; /* a bit for each enum prm_fault */
	atomic_bool dead;
	struct shca_fault_plan faults[PRM_FAULT_COUNT];

	_Alignas(SHCA_CACHE_LINE) pthread_mutex_t command_lock;
	pthread_t thread;
	bool has_thread;
	atomic_bool thread_stops;
	atomic_uint thread_turns; /* odd while the thread walks the list of QPs */
};

/* NULL if there is none. Sequentially consistent, to pair with shca_await_turn(). */
static inline void *
shca_find(const struct softhca *hca, enum shca_type type, uint32_t number)
{
	const struct shca_table *table = &hca->tables[type];

	return number < table->size ? atomic_load(&table->slots[number]) : NULL;
}

/* adapter.c */
void shca_explain(const struct softhca *hca, const char *format, ...) SHCA_COLD_PRINTF(2);

/* model.c */
void shca_model_set_caps(struct softhca *hca);

/* objects.c */
const char *shca_type_name(enum shca_type type);
bool shca_tables_init(struct softhca *hca);
void shca_tables_free(struct softhca *hca);
/* A zeroed object with a number, not yet to be found. NULL if memory or numbers have run out. */
void *shca_object_new(struct softhca *hca, enum shca_type type, size_t size);
void shca_object_needs(struct shca_object *object, struct shca_object *other);
void shca_object_publish(struct softhca *hca, struct shca_object *object);
void shca_object_destroy(struct softhca *hca, struct shca_object *object);
/* Waits until a counter that is odd during someone's turn shows that this turn has ended. */
void shca_await_turn(const atomic_uint *turns);

/* faults.c */
void shca_fault_arm(struct softhca *hca, enum prm_fault fault, uint32_t nth, uint32_t period);
/* Counts one chance. */
bool shca_fault_strikes(struct softhca *hca, enum prm_fault fault);

/* thread.c */
int shca_thread_start(struct softhca *hca);
void shca_thread_stop(struct softhca *hca);

#endif
