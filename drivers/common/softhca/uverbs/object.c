/* SPDX-License-Identifier: BSD-3-Clause */

/* Commands to the adapter, a context's handles, and the creation and destruction of objects. */

#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "uverbs/device.h"

#define FIRST_SLOT_COUNT 64

/* Set while a refusal is expected, and is no mistake of the program's. */
static _Thread_local bool is_quiet;

void
shuv_log_refusal(void *context UNUSED, const char *reason)
{
	if (!is_quiet)
		fprintf(stderr, "softhca refuses %s\n", reason);
}

int
shuv_errno(enum prm_status status)
{
	switch (status) {
	case PRM_STATUS_OK:
		return 0;
	case PRM_STATUS_BAD_OPCODE:
		return EOPNOTSUPP;
	case PRM_STATUS_RESOURCE_BUSY:
		return EBUSY;
	case PRM_STATUS_LIMIT_EXCEEDED:
	case PRM_STATUS_NO_RESOURCES:
		return ENOMEM;
	case PRM_STATUS_INTERNAL:
	case PRM_STATUS_BAD_SYSTEM_STATE:
		return EIO;
	default:
		return EINVAL;
	}
}

void
shuv_command(struct shuv_call *call, void *in, size_t in_len, void *out, size_t out_len)
{
	if (!shuv_good(call)) {
		memset(out, 0, out_len);
		return;
	}
	PRM_SET(prm_in, in, uid, call->context->uid);
	call->error = shuv_errno(softhca_command(call->device->hca, in, in_len, out, out_len));
}

static int
grow_table(struct shuv_context *context)
{
	const uint32_t count =
		context->slot_count == 0 ? FIRST_SLOT_COUNT : 2 * context->slot_count;
	struct shuv_slot *slots = reallocarray(context->slots, count, sizeof(*slots));

	if (slots == NULL)
		return ENOMEM;
	for (uint32_t i = context->slot_count; i < count; i++)
		slots[i] = (struct shuv_slot){ .next_free = i + 1 };
	context->slots = slots;
	context->slot_count = count;
	return 0;
}

void *
shuv_object_new(struct shuv_call *call, enum shuv_type type, size_t size)
{
	struct shuv_context *context = call->context;
	struct shuv_object *object = NULL;

	if (shuv_good(call) &&
	    (context->first_free < context->slot_count || grow_table(context) == 0))
		object = calloc(1, size);
	shuv_require(call, object != NULL, ENOMEM);
	if (object == NULL)
		return NULL;
	object->type = type;
	object->handle = context->first_free;
	context->first_free = context->slots[object->handle].next_free;
	context->slots[object->handle].object = object;
	call->created = object;
	return object;
}

void *
shuv_object_find(struct shuv_call *call, enum shuv_type type, uint64_t handle)
{
	const struct shuv_context *context = call->context;
	struct shuv_object *object =
		handle < context->slot_count ? context->slots[handle].object : NULL;

	shuv_check(call, object != NULL, ENOENT,
		   "handle %" PRIu64 ": this context has no such object", handle);
	shuv_check(call, object == NULL || object->type == type || type == SHUV_ANY, EINVAL,
		   "handle %" PRIu64 ": its object is of another kind than this verb takes",
		   handle);
	return shuv_good(call) ? object : NULL;
}

void
shuv_object_needs(struct shuv_call *call, struct shuv_object *other)
{
	struct shuv_object **slot = call->created->needs;

	while (*slot != NULL)
		slot++;
	*slot = other;
	other->users++;
}

uint32_t
shuv_use(struct shuv_call *call, enum shuv_type type, unsigned int id)
{
	struct shuv_object *object = shuv_object_in(call, type, id);

	if (object == NULL)
		return 0;
	shuv_object_needs(call, object);
	return object->number;
}

void
shuv_object_made(struct shuv_object *object, const void *in, const void *out)
{
	object->number = prm_store_undo(object->undo[object->undo_count++], in, out);
}

uint32_t
shuv_make(struct shuv_call *call, void *in, size_t in_len)
{
	uint8_t out[PRM_HEADER_SIZE];

	shuv_command(call, in, in_len, out, sizeof(out));
	if (!shuv_good(call))
		return 0;
	shuv_object_made(call->created, in, out);
	return call->created->number;
}

uint32_t
shuv_make_number(struct shuv_call *call, unsigned int opcode)
{
	uint8_t in[PRM_HEADER_SIZE];

	PRM_STORE(prm_in, in, .opcode = opcode);
	return shuv_make(call, in, sizeof(in));
}

uint32_t
shuv_make_umem_of(struct shuv_call *call, struct prm_create_umem request)
{
	uint8_t in[prm_create_umem_size];
	uint32_t umem;

	if (!shuv_check(call, request.address + request.length > request.address, EINVAL,
			"%" PRIu64 " bytes at 0x%" PRIx64
			": a range must not be empty or wrap around",
			request.length, request.address))
		return 0;
	request.opcode = PRM_CMD_CREATE_UMEM;
	prm_create_umem_store(in, &request);
	umem = shuv_make(call, in, sizeof(in));
	if (call->error == EINVAL)
		call->error = EFAULT; /* where Linux would have failed to pin the pages */
	return umem;
}

uint32_t
shuv_make_umem(struct shuv_call *call, uint64_t address, uint64_t length, bool writable)
{
	return shuv_make_umem_of(call, (struct prm_create_umem){ .writable = writable,
								 .address = address,
								 .length = length });
}

static void
refer_to(struct shuv_object *object, struct shuv_shared *shared)
{
	object->shared = shared;
	object->number = shared->number;
	shared->handles++;
}

static int
compare_names(const void *one, const void *other)
{
	const struct shuv_shared *a = one, *b = other;

	return a->type != b->type ? (int)a->type - (int)b->type :
				    memcmp(a->name, b->name, sizeof(a->name));
}

void
shuv_share(struct shuv_call *call, uint64_t scope, uint64_t name)
{
	struct shuv_object *object = call->created;
	struct shuv_shared *shared = shuv_good(call) ? malloc(sizeof(*shared)) : NULL;

	shuv_require(call, shared != NULL, ENOMEM);
	if (shared == NULL)
		return;
	*shared = (struct shuv_shared){ .type = object->type,
					.name = { scope, name },
					.number = object->number };
	if (!shuv_require(call, tsearch(shared, &call->device->shared, compare_names) != NULL,
			  ENOMEM)) {
		free(shared);
		return;
	}
	memcpy(shared->undo, object->undo[--object->undo_count], sizeof(shared->undo));
	refer_to(object, shared);
}

bool
shuv_join(struct shuv_call *call, uint64_t scope, uint64_t name)
{
	const struct shuv_shared wanted = { .type = call->created->type, .name = { scope, name } };
	void *const *found = tfind(&wanted, &call->device->shared, compare_names);

	if (found != NULL)
		refer_to(call->created, *found);
	return found != NULL;
}

static int
send_undo(const struct shuv_context *context, const uint8_t *undo)
{
	uint8_t out[PRM_HEADER_SIZE];

	return shuv_errno(
		softhca_command(context->device->hca, undo, PRM_HEADER_SIZE, out, sizeof(out)));
}

static void
leave_shared(struct shuv_device *device, struct shuv_object *object)
{
	if (object->shared != NULL && --object->shared->handles == 0) {
		tdelete(object->shared, &device->shared, compare_names);
		free(object->shared);
	}
	object->shared = NULL;
}

int
shuv_object_undo(struct shuv_context *context, struct shuv_object *object)
{
	struct shuv_call call = { 0 };
	int error;

	shuv_check(&call, object->users == 0, EBUSY,
		   "to destroy handle %u: first destroy the %u objects that use it", object->handle,
		   object->users);
	error = call.error;
	if (error == 0 && object->shared != NULL && object->shared->handles == 1)
		error = send_undo(context, object->shared->undo);
	if (error == 0)
		leave_shared(context->device, object);
	while (error == 0 && object->undo_count > 0) {
		error = send_undo(context, object->undo[object->undo_count - 1]);
		object->undo_count -= error == 0;
	}
	return error;
}

static void
forget(struct shuv_context *context, struct shuv_object *object)
{
	if (object->release != NULL)
		object->release(context, object);
	leave_shared(context->device, object);
	context->slots[object->handle] = (struct shuv_slot){ .next_free = context->first_free };
	context->first_free = object->handle;
	free(object);
}

int
shuv_object_destroy(struct shuv_context *context, struct shuv_object *object)
{
	const int error = shuv_object_undo(context, object);

	if (error != 0)
		return error;
	for (size_t i = 0; i < SHUV_MAX_NEEDS && object->needs[i] != NULL; i++)
		object->needs[i]->users--;
	forget(context, object);
	return 0;
}

int
shuv_object_try_destroy(struct shuv_context *context, struct shuv_object *object)
{
	int error;

	is_quiet = true;
	error = shuv_object_destroy(context, object);
	is_quiet = false;
	return error;
}

void
shuv_discard(struct shuv_call *call)
{
	if (call->created != NULL)
		shuv_object_destroy(call->context, call->created);
	call->created = NULL;
}

static bool
destroy_unused(struct shuv_context *context)
{
	bool progress = false;

	for (uint32_t handle = context->slot_count; handle-- > 0;) {
		struct shuv_object *object = context->slots[handle].object;

		if (object != NULL && shuv_object_try_destroy(context, object) == 0)
			progress = true;
	}
	return progress;
}

void
shuv_objects_free(struct shuv_context *context)
{
	while (destroy_unused(context))
		;
	/* Objects that another context still uses are freed when the adapter closes. */
	for (uint32_t handle = 0; handle < context->slot_count; handle++)
		if (context->slots[handle].object != NULL)
			forget(context, context->slots[handle].object);
	free(context->slots);
}
