/* SPDX-License-Identifier: BSD-3-Clause */

/* Reads and writes the attributes of an ioctl. */

#include "uverbs/call.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "uverbs/device.h"

#define REASON_SIZE 256

bool
shuv_check(struct shuv_call *call, bool condition, int error, const char *format, ...)
{
	char reason[REASON_SIZE];
	va_list values;

	if (condition || !shuv_good(call))
		return shuv_good(call);
	va_start(values, format);
	vsnprintf(reason, sizeof(reason), format, values);
	va_end(values);
	shuv_log_refusal(NULL, reason);
	call->error = error;
	return false;
}

static struct ib_uverbs_attr *
find(const struct shuv_call *call, unsigned int id)
{
	for (unsigned int i = 0; i < call->attribute_count; i++)
		if (call->attributes[i].attr_id == id)
			return &call->attributes[i];
	return NULL;
}

static struct ib_uverbs_attr *
need(struct shuv_call *call, unsigned int id)
{
	struct ib_uverbs_attr *attribute = find(call, id);

	shuv_check(call, attribute != NULL, EINVAL, "an ioctl without its attribute 0x%x", id);
	return attribute;
}

static void *
pointer_in(struct shuv_call *call, const struct ib_uverbs_attr *attribute)
{
	shuv_check(call, attribute->data != 0, EFAULT,
		   "a null pointer in attribute 0x%x of an ioctl", attribute->attr_id);
	return (void *)(uintptr_t)attribute->data;
}

bool
shuv_has(const struct shuv_call *call, unsigned int id)
{
	return find(call, id) != NULL;
}

const void *
shuv_input(struct shuv_call *call, unsigned int id, size_t *size)
{
	const struct ib_uverbs_attr *attribute = need(call, id);

	if (attribute == NULL)
		return NULL;
	*size = attribute->len;
	return *size <= sizeof(attribute->data) ? &attribute->data : pointer_in(call, attribute);
}

void *
shuv_output(struct shuv_call *call, unsigned int id, size_t *size)
{
	struct ib_uverbs_attr *attribute = need(call, id);

	if (!shuv_good(call))
		return NULL;
	*size = attribute->len;
	attribute->flags |= UVERBS_ATTR_F_VALID_OUTPUT;
	return pointer_in(call, attribute);
}

void
shuv_read(struct shuv_call *call, unsigned int id, void *value, size_t size)
{
	size_t given;
	const uint8_t *input = shuv_input(call, id, &given);

	memset(value, 0, size);
	if (input == NULL)
		return;
	memcpy(value, input, MIN(given, size));
	for (size_t i = size; i < given; i++)
		shuv_check(
			call, input[i] == 0, EOPNOTSUPP,
			"attribute 0x%x of an ioctl: it knows the first %zu bytes, and byte %zu must be 0",
			id, size, i);
}

uint64_t
shuv_number(struct shuv_call *call, unsigned int id)
{
	const struct ib_uverbs_attr *attribute = need(call, id);
	uint32_t narrow;

	if (attribute == NULL)
		return 0;
	if (attribute->len == sizeof(attribute->data))
		return attribute->data;
	shuv_check(call, attribute->len == sizeof(narrow), EINVAL,
		   "attribute 0x%x of an ioctl: a number has 4 or 8 bytes, not %u", id,
		   attribute->len);
	memcpy(&narrow, &attribute->data, sizeof(narrow));
	return narrow;
}

uint64_t
shuv_number_or_zero(struct shuv_call *call, unsigned int id)
{
	return shuv_has(call, id) ? shuv_number(call, id) : 0;
}

void
shuv_write(struct shuv_call *call, unsigned int id, const void *value, size_t size)
{
	size_t room;
	void *output = shuv_output(call, id, &room);

	if (output == NULL)
		return;
	memset(output, 0, room);
	memcpy(output, value, MIN(room, size));
}

void
shuv_write_u32(struct shuv_call *call, unsigned int id, uint32_t value)
{
	shuv_write(call, id, &value, sizeof(value));
}

uint64_t
shuv_handle(struct shuv_call *call, unsigned int id)
{
	const struct ib_uverbs_attr *attribute = need(call, id);

	return attribute != NULL ? attribute->data : UINT64_MAX;
}

void
shuv_write_handle(struct shuv_call *call, unsigned int id, uint64_t handle)
{
	struct ib_uverbs_attr *attribute = need(call, id);

	if (shuv_good(call))
		attribute->data = handle;
}
