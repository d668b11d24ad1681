/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What the kernel keeps: the device, a context for each open file, and a context's objects by
 * handle. The state of an object is the adapter's. We hold its number and the commands that undo
 * it.
 */

#ifndef SHCA_DEVICE_H
#define SHCA_DEVICE_H

#include <pthread.h>
#include <sys/queue.h>

#include "call.h"
#include "prm_cap.h"
#include "prm_soft.h"
#include "softhca.h"

#define SHUV_DIM(array) (sizeof(array) / sizeof((array)[0]))
#define SHUV_MAX_UNDO 3
#define SHUV_MAX_NEEDS 2
#define SHUV_COMP_VECTORS 1

enum shuv_type {
	SHUV_ANY,
	SHUV_PD,
	SHUV_MR,
	SHUV_UAR,
	SHUV_UMEM,
	SHUV_DEVX,
};

struct shuv_device {
	struct softhca *hca;
	struct prm_caps caps;
	struct prm_soft_caps soft_caps;
	uint32_t null_key;
	uint16_t last_uid;
	unsigned int context_count;
	struct shuv_device *forked_from;
};

/* The first member of every object. */
struct shuv_object {
	enum shuv_type type;
	uint32_t handle;
	uint32_t number; /* the adapter's */
	unsigned int users;
	struct shuv_object *needs[SHUV_MAX_NEEDS];
	unsigned int undo_count;
	uint8_t undo[SHUV_MAX_UNDO][PRM_HEADER_SIZE]; /* run last to first */
};

struct shuv_slot {
	struct shuv_object *object;
	uint32_t next_free;
};

struct shuv_context {
	struct shuv_device *device;
	uint16_t uid; /* 0 until GET_CONTEXT */
	bool has_devx;
	struct shuv_slot *slots;
	uint32_t slot_count;
	uint32_t first_free; /* slot_count if there is none */
	LIST_HEAD(, shuv_queue) queues;
};

/* device.c */
/* Starts the adapter if this is the only context. NULL with errno set on failure. */
struct shuv_context *shuv_context_new(void);
void shuv_context_free(struct shuv_context *context);
/* The errno that Linux gives for the status of a command. */
int shuv_errno(enum prm_status status);
void shuv_command(struct shuv_call *call, void *in, size_t in_len, void *out, size_t out_len);

/* object.c */
/* A zeroed object, which becomes the call's. NULL on failure. */
void *shuv_object_new(struct shuv_call *call, enum shuv_type type, size_t size);
/* NULL on failure. */
void *shuv_object_find(struct shuv_call *call, enum shuv_type type, uint64_t handle);
void shuv_object_needs(struct shuv_call *call, struct shuv_object *other);
/* Notes how to undo a command that has succeeded, and returns the number of what it made. */
uint32_t shuv_object_made(struct shuv_object *object, const void *in, const void *out);
/* Runs a command that makes a part of the call's object, and returns the number of the part. */
uint32_t shuv_make(struct shuv_call *call, void *in, size_t in_len);
uint32_t shuv_make_number(struct shuv_call *call, unsigned int opcode);
uint32_t shuv_make_umem(struct shuv_call *call, uint64_t address, uint64_t length, bool writable);
/* Returns 0 or an errno. */
int shuv_object_destroy(struct shuv_context *context, struct shuv_object *object);
void shuv_objects_free(struct shuv_context *context);

static inline void *
shuv_object_in(struct shuv_call *call, enum shuv_type type, unsigned int id)
{
	return shuv_object_find(call, type, shuv_handle(call, id));
}

#endif
