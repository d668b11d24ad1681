/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The kernel's half of verbs, on softhca: the device, a context for each open file, and a context's
 * objects by handle. The adapter holds an object's state; this layer holds the object's number and
 * the commands that destroy it.
 *
 * Errors, here and in cm/: a function that can fail returns 0 or a positive errno, or, if it takes
 * a struct shuv_call, leaves that errno in the call. A constructor returns NULL. Only the
 * operations of struct shuv_node negate an errno, because they stand for system calls.
 */

#ifndef SHCA_DEVICE_H
#define SHCA_DEVICE_H

#include <pthread.h>
#include <sys/queue.h>

#include "prm/prm_cap.h"
#include "prm/prm_kernel.h"
#include "softhca/softhca.h"
#include "util/compiler.h"
#include "uverbs/call.h"

#define SHUV_MAX_UNDO 3
#define SHUV_MAX_NEEDS 4
#define SHUV_MAX_UARS 1024
#define SHUV_COMP_VECTORS 1

enum shuv_type {
	SHUV_ANY,
	SHUV_PD,
	SHUV_MR,
	SHUV_MW,
	SHUV_AH,
	SHUV_XRCD,
	SHUV_UAR,
	SHUV_UMEM,
	SHUV_DEVX,
	SHUV_CQ,
	SHUV_QP,
	SHUV_SRQ,
	SHUV_WQ,
};

struct shuv_device {
	struct softhca *hca;
	struct prm_caps caps;
	struct prm_roce_caps roce_caps;
	struct prm_soft_caps soft_caps;
	uint32_t null_key;
	struct softhca_binding binding;
	/* As the adapter's events have told. */
	_Atomic bool port_is_down;
	_Atomic bool is_removed;
	uint16_t last_uid;
	unsigned int context_count;
	/* Held while a verbs event is written or taken back, and never for a command. */
	pthread_mutex_t queue_lock;
	LIST_HEAD(, shuv_queue) async_queues; /* of all contexts */
	struct shuv_routes *routes;
	void *shared; /* a tsearch() tree, by type and name */
	struct shuv_device *forked_from;
};

/* The first member of every object. */
struct shuv_object {
	enum shuv_type type;
	uint32_t handle;
	uint32_t number; /* in the adapter */
	unsigned int users;
	struct shuv_object *needs[SHUV_MAX_NEEDS];
	unsigned int undo_count;
	uint8_t undo[SHUV_MAX_UNDO][PRM_HEADER_SIZE]; /* DESTROY commands, run last to first */
	struct shuv_shared *shared;
	/* Optional: called once the adapter's objects are destroyed. */
	void (*release)(struct shuv_context *context, struct shuv_object *object);
};

/* An XRC domain or target QP, which several handles of any context may stand for. */
struct shuv_shared {
	enum shuv_type type;
	uint64_t name[2];
	uint32_t number;
	unsigned int handles;
	uint8_t undo[PRM_HEADER_SIZE];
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
	void *queues_by_inode; /* a tsearch() tree */
	struct shuv_queue *default_async;
	struct shuv_queue *next_to_check; /* where the search for closed queues resumes */
	/* Our view of the file that the program maps. The UARs are its first pages. */
	uint8_t *pages;
	struct softhca_clock clock;
	bool uar_taken[SHUV_MAX_UARS];
};

/* Takes an event of the port or of the whole device, from any thread. */
void shuv_note_device_event(struct shuv_device *device, const void *eqe);
/* NULL if the process has none. It stays for as long as a context is open. */
struct softhca *shuv_running_adapter(void);

/* object.c */
/* What a verbs call returns for the status of a command. */
int shuv_errno(enum prm_status status);
void shuv_command(struct shuv_call *call, void *in, size_t in_len, void *out, size_t out_len);
/* The adapter's log callback. */
void shuv_log_refusal(void *context, const char *reason);

/* Allocates a zeroed object and makes it call->created. NULL on failure. */
void *shuv_object_new(struct shuv_call *call, enum shuv_type type, size_t size);
/* NULL on failure. */
void *shuv_object_find(struct shuv_call *call, enum shuv_type type, uint64_t handle);
/* Keeps the other object from being destroyed while call->created exists. */
void shuv_object_needs(struct shuv_call *call, struct shuv_object *other);
/* shuv_object_needs() for the object in an attribute. Returns its number in the adapter. */
uint32_t shuv_use(struct shuv_call *call, enum shuv_type type, unsigned int id);
/* Notes how to undo a command that has succeeded, and the number of what it made. */
void shuv_object_made(struct shuv_object *object, const void *in, const void *out);
/* Each runs a command that creates an adapter object for call->created, and returns its number. */
uint32_t shuv_make(struct shuv_call *call, void *in, size_t in_len);
uint32_t shuv_make_number(struct shuv_call *call, unsigned int opcode);
uint32_t shuv_make_umem_of(struct shuv_call *call, struct prm_create_umem request);
uint32_t shuv_make_umem(struct shuv_call *call, uint64_t address, uint64_t length, bool writable);
/* Lets other handles find call->created by this name. It must own one adapter object. */
void shuv_share(struct shuv_call *call, uint64_t scope, uint64_t name);
/* Makes call->created stand for the shared one of its type and this name, if there is one. */
bool shuv_join(struct shuv_call *call, uint64_t scope, uint64_t name);
/* Destroys call->created. */
void shuv_discard(struct shuv_call *call);
/* Destroys the adapter's objects, but keeps the handle. */
int shuv_object_undo(struct shuv_context *context, struct shuv_object *object);
int shuv_object_destroy(struct shuv_context *context, struct shuv_object *object);
/* As shuv_object_destroy(), but silent: the caller expects that the object may be in use. */
int shuv_object_try_destroy(struct shuv_context *context, struct shuv_object *object);
void shuv_objects_free(struct shuv_context *context);

/* Timestamps are offered where they count nanoseconds, and not in the real-time format. */
static inline bool
shuv_has_clock(const struct shuv_device *device)
{
	return device->roce_caps.qp_timestamps != PRM_TIMESTAMPS_REAL_TIME;
}

static inline bool
shuv_is_rnic(const struct shuv_device *device)
{
	return device->binding.transport == SOFTHCA_IWARP;
}

/* Rounded up. */
static inline unsigned int
shuv_log2(uint64_t count)
{
	return count <= 1 ? 0 : 64 - __builtin_clzll(count - 1);
}

static inline void *
shuv_object_in(struct shuv_call *call, enum shuv_type type, unsigned int id)
{
	return shuv_object_find(call, type, shuv_handle(call, id));
}

#endif
