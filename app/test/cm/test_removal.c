/* SPDX-License-Identifier: BSD-3-Clause */

/* What a librdmacm program sees when its device is removed. It runs with remove_device=1. */

#include "ids.h"

static void
ids_of_the_device_are_told_once_and_can_be_destroyed(void **state UNUSED)
{
	struct rdma_cm_id *wildcard = listener(RDMA_PS_TCP, 1), *bound = new_id(RDMA_PS_TCP);
	struct rdma_cm_id *client = with_qp(resolved(RDMA_PS_TCP, own_address)), *server;
	unsigned int told = 0;

	assert_ok(rdma_bind_addr(bound, ADDRESS(own_address, PORT + 1)));
	assert_ok(rdma_listen(bound, 1));
	assert_ok(rdma_connect(client, NULL));
	server = with_qp(expect(RDMA_CM_EVENT_CONNECT_REQUEST, 0).content.id);
	assert_ok(rdma_accept(server, NULL));
	expect(RDMA_CM_EVENT_ESTABLISHED, 0);
	expect(RDMA_CM_EVENT_ESTABLISHED, 0);

	/* The manager's own messages have not counted. */
	assert_ok(rdma_post_sendv(client, NULL, NULL, 0, IBV_SEND_SIGNALED));
	for (int i = 0; i < 3; i++) {
		const struct rdma_cm_id *id = expect(RDMA_CM_EVENT_DEVICE_REMOVAL, 0).content.id;

		assert_ptr_not_equal(id, wildcard);
		told |= (id == client) | (id == server) << 1 | (id == bound) << 2;
	}
	assert_int_equal(told, 7);
	assert_fails(rdma_listen(bound, 1), ENXIO);
	assert_false(is_readable(channel->fd, 0));
	assert_fails(rdma_disconnect(client), EIO);
	assert_fails(rdma_bind_addr(new_id(RDMA_PS_TCP), ADDRESS(own_address, 0)), ENODEV);
}

static const struct CMUnitTest tests[] = {
	TEST(ids_of_the_device_are_told_once_and_can_be_destroyed),
};

TEST_MAIN(tests)
