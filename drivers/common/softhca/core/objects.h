/* SPDX-License-Identifier: BSD-3-Clause */

/* The tables that find an object by type and number, and the counts that keep it while in use. */

#ifndef SHCA_CORE_OBJECTS_H
#define SHCA_CORE_OBJECTS_H

#include "prm/prm_soft.h"

#include <stdatomic.h>
#include <stdbool.h>

/* An object depends only on later types, so closing can destroy them in this order. */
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
/* Clear of the reserved QP numbers, and of the special keys 0x100 and 0x400. */
#define SHCA_FIRST_NUMBER PRM_RESERVED_NUMBERS
#define SHCA_MAX_NEEDS 8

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
	/* A bit for each number whose object is destroyed. New objects avoid these. */
	_Atomic uint8_t *retired;
	uint32_t retired_count;
};

const char *shca_type_name(enum shca_type type);
bool shca_tables_init(struct softhca *hca);
void shca_tables_free(struct softhca *hca);
/* Whether an object had that number until lately. */
bool shca_is_retired(const struct softhca *hca, enum shca_type type, uint32_t number);
/* A zeroed object with a number, hidden until published. NULL if memory or numbers run out. */
void *shca_object_new(struct softhca *hca, enum shca_type type, size_t size);
/* Keeps the other object from being destroyed before this one. */
void shca_object_needs(struct shca_object *object, struct shca_object *other);
/* Replaces one dependency with another. Either may be NULL. */
void shca_object_swap_need(struct shca_object *object, struct shca_object *old,
			   struct shca_object *other);
/* Lets shca_find() see the object, so it must be complete. */
void shca_object_publish(struct softhca *hca, struct shca_object *object);
void shca_object_destroy(struct softhca *hca, struct shca_object *object);

#endif
