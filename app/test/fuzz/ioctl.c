/* SPDX-License-Identifier: BSD-3-Clause */

/* Builds uverbs ioctls, and corrupts their attributes as the input chooses. */

#include "ioctl.h"

#include "uverbs/node.h"

#define MAX_ATTRIBUTES 20
#define MAX_VALUE 512

void *context;
uint64_t handles[SHUV_WQ + 1][RECENT];
bool is_gentle;

static struct ib_uverbs_attr attributes[MAX_ATTRIBUTES];
static void *buffers[MAX_ATTRIBUTES];
static unsigned int count;

static bool
is_spoiled(void)
{
	return !is_gentle && below(32) == 31;
}

void
add(unsigned int id, uint16_t len, uint64_t data)
{
	if (!is_spoiled())
		attributes[count++] = (struct ib_uverbs_attr){
			.attr_id = id, .len = len, .flags = UVERBS_ATTR_F_MANDATORY, .data = data
		};
}

static void
add_buffer(unsigned int id, const void *bytes, size_t len)
{
	const unsigned int place = count;
	void *copy = exact_copy(bytes, len);

	add(id, len, (uintptr_t)copy);
	if (count > place)
		buffers[place] = copy;
	else
		free(copy);
}

void
add_input(unsigned int id, const void *value, size_t len)
{
	uint8_t bytes[MAX_VALUE] = { 0 };
	uint64_t small;

	memcpy(bytes, value, len);
	while (!is_gentle && below(len > sizeof(small) ? 4 : 16) == 3)
		spoil(bytes, len);
	len = is_spoiled() ? below(MAX_VALUE) : len;
	memcpy(&small, bytes, sizeof(small));
	if (len <= sizeof(small))
		add(id, len, small);
	else
		add_buffer(id, bytes, len);
}

void
number(unsigned int id, uint64_t value)
{
	add_input(id, &value, sizeof(value));
}

void
output(unsigned int id)
{
	static const uint8_t zeros[MAX_VALUE];

	add_buffer(id, zeros, is_spoiled() ? below(MAX_VALUE) : MAX_VALUE);
}

void
outputs(unsigned int first, unsigned int last)
{
	while (first <= last)
		output(first++);
}

uint64_t
handle(enum shuv_type type)
{
	return is_spoiled() ? take(1) : handles[type][!is_gentle && rarely()];
}

void
use(unsigned int id, enum shuv_type type)
{
	add(id, 0, handle(type));
}

uint64_t
call(unsigned int object, unsigned int method, enum shuv_type made)
{
	const size_t size = sizeof(struct ib_uverbs_ioctl_hdr) + count * sizeof(*attributes);
	struct ib_uverbs_ioctl_hdr *header = calloc(1, size);
	uint64_t result = 0;

	*header = (struct ib_uverbs_ioctl_hdr){ .length = size,
						.object_id = object,
						.method_id = method,
						.num_attrs = count,
						.driver_id = RDMA_DRIVER_MLX5 };
	memcpy(header->attrs, attributes, count * sizeof(*attributes));
	if (shuv_uverbs_node.ioctl(context, RDMA_VERBS_IOCTL, header) != 0) {
		FUZZ_REQUIRE(!is_gentle);
	} else if (count > 0) {
		result = header->attrs[0].data;
		if (buffers[0] != NULL)
			result = header->attrs[0].len >= sizeof(uint32_t) ?
					 *(uint32_t *)buffers[0] :
					 0;
		handles[made][1] = handles[made][0];
		handles[made][0] = result;
	}
	for (; count > 0; buffers[count] = NULL)
		free(buffers[--count]);
	free(header);
	return result;
}
