/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * One ioctl on its way through a handler. The first failure sticks: later steps do nothing, and the
 * object that the call was making is destroyed. So a handler needs few checks.
 */

#ifndef SHCA_CALL_H
#define SHCA_CALL_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/mlx5-abi.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>

struct shuv_call {
	struct shuv_context *context;
	struct shuv_device *device;
	struct ib_uverbs_attr *attributes;
	unsigned int attribute_count;
	struct shuv_object *created;
	int error;
};

/* Fails the call with the error unless the condition holds. Returns whether the call is good. */
static inline bool
shuv_require(struct shuv_call *call, bool condition, int error)
{
	if (call->error == 0 && !condition)
		call->error = error;
	return call->error == 0;
}

static inline bool
shuv_good(const struct shuv_call *call)
{
	return call->error == 0;
}

/* As shuv_require(), and a failure prints "softhca refuses " and the text. */
bool shuv_check(struct shuv_call *call, bool condition, int error, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

/* call.c. An attribute that is asked for and missing fails the call. */
bool shuv_has(const struct shuv_call *call, unsigned int id);
/* Copies an input. It may be shorter than ours, or longer by zeros. */
void shuv_read(struct shuv_call *call, unsigned int id, void *value, size_t size);
uint64_t shuv_number(struct shuv_call *call, unsigned int id);
uint64_t shuv_number_or_zero(struct shuv_call *call, unsigned int id);
/* An input or output in place. NULL on failure. */
const void *shuv_input(struct shuv_call *call, unsigned int id, size_t *size);
void *shuv_output(struct shuv_call *call, unsigned int id, size_t *size);
/* Fills an output, as far as it has room. */
void shuv_write(struct shuv_call *call, unsigned int id, const void *value, size_t size);
void shuv_write_u32(struct shuv_call *call, unsigned int id, uint32_t value);
/* Handles and descriptors travel in the attribute itself. */
uint64_t shuv_handle(struct shuv_call *call, unsigned int id);
void shuv_write_handle(struct shuv_call *call, unsigned int id, uint64_t handle);

#define SHUV_READ(call, id, value) shuv_read(call, id, &(value), sizeof(value))
#define SHUV_WRITE(call, id, type, ...) \
	shuv_write(call, id, &(const type){ __VA_ARGS__ }, sizeof(type))

/* dispatch.c: runs one RDMA_VERBS_IOCTL. Returns 0 or an errno. */
int shuv_dispatch(struct shuv_context *context, struct ib_uverbs_ioctl_hdr *header);

#endif
