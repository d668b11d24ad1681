/* SPDX-License-Identifier: BSD-3-Clause */

/* What the transport gives back to the C library holds none of the messages' data. */

#include <malloc.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "roce/connection.h"

static const char secret[] = "the plaintext of a message";
static unsigned int blocks_freed, blocks_with_secret;

/* The linker sends the adapter's calls of free() here. */
void watching_free(void *memory) __asm__("__wrap_free");
void real_free(void *memory) __asm__("__real_free");

void
watching_free(void *memory)
{
	if (memory == NULL)
		return;
	blocks_freed++;
	blocks_with_secret +=
		memmem(memory, malloc_usable_size(memory), secret, sizeof(secret)) != NULL;
	real_free(memory);
}

/* Large enough to go back to the C library, and not to the slabs of small secrets. */
static void
stage_secret(struct shca_buffer *buffer)
{
	assert_true(shca_buffer_reserve(buffer, 1 << 16));
	memcpy(buffer->memory, secret, sizeof(secret));
}

static void
messages_in_flight_and_the_last_packets_are_wiped(void **state __attribute__((unused)))
{
	static struct softhca hca;
	static struct shca_qp qp = { .hca = &hca, .sq.ring_wqebbs = 2 };
	struct shca_connection *connection;
	struct shca_netdev *netdev;

	hca.netdev = netdev = shca_netdev_new(&hca, &in6addr_loopback);
	connection = shca_connection_new(&qp, &(struct prm_qpc){ .mtu = PRM_MTU_256 });
	memcpy(netdev->incoming.bytes, secret, sizeof(secret));
	memcpy(netdev->outgoing.bytes, secret, sizeof(secret));
	memcpy(connection->sender.outbox.messages[0].wr.local.bytes, secret, sizeof(secret));
	stage_secret(&connection->sender.outbox.outgoing.buffer);
	stage_secret(&connection->sender.outbox.incoming.buffer);
	stage_secret(&connection->receiver.outgoing.buffer);
	stage_secret(&connection->receiver.incoming.buffer);
	shca_connection_free(connection);
	shca_netdev_free(netdev);
	assert_int_equal(blocks_freed, 7);
	assert_int_equal(blocks_with_secret, 0);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(messages_in_flight_and_the_last_packets_are_wiped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
