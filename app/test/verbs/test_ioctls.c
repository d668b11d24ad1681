/* SPDX-License-Identifier: BSD-3-Clause */

/* Linux's answers when a program probes for what the device may not have. */

#include <sys/ioctl.h>

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "peers.h"

#define UNKNOWN 30

/* Returns the errno of a method with one empty attribute. */
static int
call(uint16_t object, uint16_t method, uint16_t attribute, uint16_t flags)
{
	_Alignas(uint64_t)
		uint8_t bytes[sizeof(struct ib_uverbs_ioctl_hdr) + sizeof(struct ib_uverbs_attr)];
	struct ib_uverbs_ioctl_hdr *header = (void *)bytes;

	*header = (struct ib_uverbs_ioctl_hdr){ .length = sizeof(bytes),
						.object_id = object,
						.method_id = method,
						.num_attrs = 1,
						.driver_id = RDMA_DRIVER_MLX5 };
	header->attrs[0] = (struct ib_uverbs_attr){ .attr_id = attribute, .flags = flags };
	return ioctl(context->cmd_fd, RDMA_VERBS_IOCTL, header) == 0 ? 0 : errno;
}

static void
an_unknown_object_or_method_is_an_unsupported_protocol(void **state __attribute__((unused)))
{
	assert_int_equal(call(UVERBS_OBJECT_DEVICE, UNKNOWN, 0, 0), EPROTONOSUPPORT);
	assert_int_equal(call(UVERBS_OBJECT_MR, UNKNOWN, 0, 0), EPROTONOSUPPORT);
	assert_int_equal(call(UNKNOWN, 0, 0, 0), EPROTONOSUPPORT);
}

static void
an_unknown_attribute_counts_only_if_it_is_mandatory(void **state __attribute__((unused)))
{
	assert_int_equal(
		call(UVERBS_OBJECT_PD, UVERBS_METHOD_PD_DESTROY, UNKNOWN, UVERBS_ATTR_F_MANDATORY),
		EPROTONOSUPPORT);
	/* Now it is the handle that is missed. */
	assert_int_equal(call(UVERBS_OBJECT_PD, UVERBS_METHOD_PD_DESTROY, UNKNOWN, 0), EINVAL);
}

static void
the_port_is_in_no_bond(void **state __attribute__((unused)))
{
	const uint8_t query_lag[16] = { 0x08, 0x42 }, zeros[16] = { 0 };
	uint8_t out[16];

	memset(out, UNTOUCHED, sizeof(out));
	assert_int_equal(
		mlx5dv_devx_general_cmd(context, query_lag, sizeof(query_lag), out, sizeof(out)),
		0);
	assert_memory_equal(out, zeros, sizeof(out));
}

static const struct CMUnitTest tests[] = {
	TEST(an_unknown_object_or_method_is_an_unsupported_protocol),
	TEST(an_unknown_attribute_counts_only_if_it_is_mandatory),
	TEST(the_port_is_in_no_bond),
};

TEST_MAIN(tests)
