/* SPDX-License-Identifier: BSD-3-Clause */

/* Numbers, dependencies and safe destruction of the adapter's objects. */

#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "core/hca.h"
#include "core/qp.h"

static const struct {
	const char *name;
	unsigned int log_size;
} types[SHCA_TYPE_COUNT] = {
	[SHCA_QP] = { "QP", SHCA_LOG_MAX_QUEUES },
	[SHCA_CQ] = { "CQ", SHCA_LOG_MAX_QUEUES },
	[SHCA_MKEY] = { "mkey", SHCA_LOG_MAX_KEYS },
	[SHCA_PSV] = { "PSV", SHCA_LOG_MAX_KEYS },
	[SHCA_DEK] = { "DEK", SHCA_LOG_MAX_KEYS },
	[SHCA_LOGIN] = { "login", 8 },
	[SHCA_UMEM] = { "UMEM", SHCA_LOG_MAX_KEYS },
	[SHCA_UAR] = { "UAR", SHCA_LOG_MAX_QUEUES },
	[SHCA_SRQ] = { "SRQ", SHCA_LOG_MAX_QUEUES },
	[SHCA_WQ] = { "RQ", SHCA_LOG_MAX_QUEUES },
	[SHCA_COUNTERS] = { "counter set", SHCA_LOG_MAX_COUNTER_SETS },
	[SHCA_XRCD] = { "XRC domain", SHCA_LOG_MAX_QUEUES },
	[SHCA_PD] = { "PD", SHCA_LOG_MAX_QUEUES },
};

const char *
shca_type_name(enum shca_type type)
{
	return types[type].name;
}

bool
shca_tables_init(struct softhca *hca)
{
	for (enum shca_type type = 0; type < SHCA_TYPE_COUNT; type++) {
		struct shca_table *table = &hca->tables[type];

		table->size = UINT32_C(1) << types[type].log_size;
		table->next = SHCA_FIRST_NUMBER;
		/* Pages that no number has reached take no memory. */
		table->slots = calloc(table->size, sizeof(*table->slots));
		table->retired = calloc(table->size / CHAR_BIT, sizeof(*table->retired));
		if (table->slots == NULL || table->retired == NULL)
			return false;
	}
	return true;
}

void
shca_tables_free(struct softhca *hca)
{
	for (enum shca_type type = 0; type < SHCA_TYPE_COUNT; type++) {
		struct shca_table *table = &hca->tables[type];

		for (uint32_t number = 0; table->count > 0; number++) {
			struct shca_object *object = shca_find(hca, type, number);

			if (object != NULL)
				shca_object_destroy(hca, object);
		}
		free(table->slots);
		free(table->retired);
	}
}

bool
shca_is_retired(const struct softhca *hca, enum shca_type type, uint32_t number)
{
	const struct shca_table *table = &hca->tables[type];

	return number < table->size &&
	       (atomic_load(&table->retired[number / CHAR_BIT]) >> number % CHAR_BIT & 1);
}

/* Once they are half of the free numbers, so that the search for another stays short. */
static void
reuse_retired(struct shca_table *table)
{
	if (2 * table->retired_count < table->size - SHCA_FIRST_NUMBER - table->count)
		return;
	for (uint32_t i = 0; i < table->size / CHAR_BIT; i++)
		atomic_store_explicit(&table->retired[i], 0, memory_order_relaxed);
	table->retired_count = 0;
}

void *
shca_object_new(struct softhca *hca, enum shca_type type, size_t size)
{
	struct shca_table *table = &hca->tables[type];
	struct shca_object *object;
	uint32_t draw;

	if (table->count == table->size - SHCA_FIRST_NUMBER ||
	    shca_fault_fires(hca, PRM_FAULT_ALLOCATION))
		return NULL;
	/* Whole cache lines: neighbours may be written from different cores. */
	size = (size + SHCA_CACHE_LINE - 1) / SHCA_CACHE_LINE * SHCA_CACHE_LINE;
	object = aligned_alloc(SHCA_CACHE_LINE, size);
	if (object == NULL)
		return NULL;
	memset(object, 0, size);
	object->type = type;
	/* A peer must not be able to guess one remote key from another. */
	if (type == SHCA_MKEY && hca->transport != NULL && getrandom(&draw, sizeof(draw), 0) > 0)
		table->next = SHCA_FIRST_NUMBER + draw % (table->size - SHCA_FIRST_NUMBER);
	reuse_retired(table);
	do {
		object->number = table->next;
		table->next = table->next + 1 == table->size ? SHCA_FIRST_NUMBER : table->next + 1;
	} while (shca_find(hca, type, object->number) != NULL ||
		 shca_is_retired(hca, type, object->number));
	return object;
}

void
shca_object_needs(struct shca_object *object, struct shca_object *other)
{
	shca_object_swap_need(object, NULL, other);
}

void
shca_object_swap_need(struct shca_object *object, struct shca_object *old,
		      struct shca_object *other)
{
	struct shca_object **slot = object->needs;

	if (old == other)
		return;
	while (*slot != old)
		slot++;
	*slot = other;
	if (old != NULL)
		old->users--;
	if (other != NULL)
		other->users++;
}

void
shca_object_publish(struct softhca *hca, struct shca_object *object)
{
	struct shca_table *table = &hca->tables[object->type];

	if (shca_is_retired(hca, object->type, object->number)) {
		table->retired[object->number / CHAR_BIT] &= ~(1U << object->number % CHAR_BIT);
		table->retired_count--;
	}
	table->count++;
	atomic_store(&table->slots[object->number], object);
}

/*
 * Waits for the executors that run without the adapter's lock. Each drops its pointers to objects
 * before it unlocks its QP, which changes the QP's epoch.
 */
static void
await_executors(struct softhca *hca)
{
	for (struct shca_qp *qp = atomic_exchange(&hca->rung, NULL), *next; qp != NULL; qp = next) {
		unsigned int seen;

		next = qp->next_rung;
		atomic_store(&qp->is_rung, false);
		seen = atomic_load(&qp->epoch);
		while (seen % 2 == 1 && atomic_load(&qp->epoch) == seen)
			sched_yield();
	}
}

/* As numbers go round, they would otherwise leave more and more of the table resident. */
static void
release_empty_page(const struct shca_table *table, uint32_t number)
{
	const uint32_t slots = getpagesize() / sizeof(*table->slots);
	const uint32_t first =
		number - (uintptr_t)&table->slots[number] / sizeof(*table->slots) % slots;

	if (first > number || first + slots > table->size || table->next - first < slots)
		return;
	for (uint32_t i = first; i < first + slots; i++)
		if (atomic_load_explicit(&table->slots[i], memory_order_relaxed) != NULL)
			return;
	madvise(&table->slots[first], getpagesize(), MADV_DONTNEED);
}

void
shca_object_destroy(struct softhca *hca, struct shca_object *object)
{
	struct shca_table *table = &hca->tables[object->type];

	table->count--;
	table->retired[object->number / CHAR_BIT] |= 1U << object->number % CHAR_BIT;
	table->retired_count++;
	atomic_store(&table->slots[object->number], NULL);
	release_empty_page(table, object->number);
	if (!hca->has_thread)
		await_executors(hca);
	if (object->release != NULL)
		object->release(hca, object);
	for (size_t i = 0; i < SHCA_MAX_NEEDS; i++)
		if (object->needs[i] != NULL)
			object->needs[i]->users--;
	free(object);
}
