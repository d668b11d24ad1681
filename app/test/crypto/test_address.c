/* SPDX-License-Identifier: BSD-3-Clause */

/* The device argument addr=: its socket, and the network that the burst calls then drive. */

#include <arpa/inet.h>
#include <dirent.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <rte_bus_vdev.h>
#include <rte_cycles.h>

#include "trial.h"

#define DEPTH 8
#define BLOCK 512
/* More packets than one doorbell sends. */
#define LENGTH ((size_t)1024 * BLOCK)
/* 127.64.0.0/10, where each process has two addresses of its own. */
#define FIRST_ADDRESS 0x7f400000
#define ADDRESS_MASK 0x3fffff
/* 4.096 us times 2 to this power. */
#define ACK_TIMEOUT_1_MS 8

struct end {
	struct device *dev;
	uint16_t queue;
	struct rte_pmd_mlx5sig_address address;
};

static const char *
own_address(unsigned int which)
{
	const struct in_addr address = { htonl(FIRST_ADDRESS |
					       ((2 * getpid() + which) & ADDRESS_MASK)) };

	return text("%s", inet_ntoa(address));
}

static unsigned int
thread_count(void)
{
	DIR *folder = opendir("/proc/self/task");
	unsigned int count = 0;

	assert_non_null(folder);
	while (readdir(folder) != NULL)
		count++;
	closedir(folder);
	return count;
}

static struct end
end_of(struct device *dev, uint16_t queue)
{
	struct end end = { dev, queue };

	assert_int_equal(rte_pmd_mlx5sig_qp_reserve_keys(dev->id, queue, 1), 0);
	assert_int_equal(rte_pmd_mlx5sig_qp_address_get(dev->id, queue, &end.address), 0);
	return end;
}

static struct device *
open_at(const char *exec_mode, unsigned int which)
{
	struct device *dev = device_probe(text("%s,addr=%s", exec_mode, own_address(which)));

	assert_non_null(dev);
	assert_int_equal(device_start(dev, 2, DEPTH), 0);
	return dev;
}

static int
connect_to(const struct end *own, const struct end *peer, uint8_t ack_timeout)
{
	const struct rte_pmd_mlx5sig_connection connection = { own->address, peer->address,
							       ack_timeout };

	return rte_pmd_mlx5sig_qp_connect(own->dev->id, own->queue, &connection);
}

static void
submit(const struct end *end, struct rte_crypto_op *op)
{
	assert_int_equal(rte_cryptodev_enqueue_burst(end->dev->id, end->queue, &op, 1), 1);
}

/* Returns the op's status. The other end, if there is one, only answers. */
static int
await(const struct end *end, struct rte_crypto_op *op, const struct end *other)
{
	const uint64_t deadline =
		rte_get_timer_cycles() + rte_get_timer_hz() / MS_PER_S * LONG_WAIT_MS;
	struct rte_crypto_op *back;

	while (rte_cryptodev_dequeue_burst(end->dev->id, end->queue, &back, 1) == 0) {
		assert_true(rte_get_timer_cycles() < deadline);
		if (other != NULL)
			assert_int_equal(
				rte_cryptodev_dequeue_burst(other->dev->id, other->queue, &back, 1),
				0);
		sched_yield();
	}
	assert_ptr_equal(back, op);
	return op->status;
}

static struct rte_crypto_op *
write_op(struct device *dev, const uint8_t *data)
{
	struct rte_crypto_op *op = op_new(job_session(
		dev, &(struct job){ .conf = { .block_size = BLOCK, .dst = { T10DIF } } }));

	op->sym->m_src = chain_new(data, LENGTH, NULL);
	op->sym->cipher.data.length = LENGTH;
	op_sig(op)->action = RTE_PMD_MLX5SIG_ACTION_WRITE;
	return op;
}

/* The blocks get their fields on the way out, and lose them on the way in. */
static void
assert_write_arrives(const struct end *from, const struct end *to)
{
	const struct job strip = { .conf = { .block_size = BLOCK, .src = { T10DIF } } };
	const uint8_t *data = random_bytes(LENGTH);
	struct rte_crypto_op *bind = op_new(job_session(to->dev, &strip));
	struct rte_crypto_op *write = write_op(from->dev, data);

	bind->sym->m_dst = chain_new(filled(0, LENGTH), LENGTH, NULL);
	bind->sym->cipher.data.length =
		LENGTH / BLOCK * (BLOCK + rte_pmd_mlx5sig_field_size(T10DIF));
	op_sig(bind)->action = RTE_PMD_MLX5SIG_ACTION_BIND_DESTINATION;
	submit(to, bind);
	assert_int_equal(await(to, bind, NULL), SUCCESS);
	op_sig(write)->remote = op_sig(bind)->remote;
	submit(from, write);
	assert_int_equal(await(from, write, to), SUCCESS);
	assert_memory_equal(chain_bytes(bind->sym->m_dst, LENGTH), data, LENGTH);
}

static void
bad_address_fails_the_probe(void **state __rte_unused)
{
	static const char *const cases[][2] = {
		{ "addr", "in numbers" },
		{ "addr=localhost", "in numbers" },
		{ "addr=127.0.0.256", "in numbers" },
		{ "addr=0.0.0.0", "one address" },
		{ "addr=ff02::1", "one address" },
		{ "addr=fe80::1", "link-local" },
		{ "addr=198.51.100.1", "no such address" },
	};
	const unsigned int files = open_files();

	harness_need_own_adapters("bind an address");
	FOR_EACH(c, cases) {
		assert_null(device_probe((*c)[0]));
		assert_logged((*c)[0], (*c)[1]);
	}
	assert_int_equal(open_files(), files);
}

static void
address_is_taken_until_its_device_is_removed(void **state __rte_unused)
{
	const char *args = text("addr=%s", own_address(0));
	struct device *dev;

	harness_need_own_adapters("bind an address");
	dev = device_open(args, DEPTH);
	assert_null(device_probe(args));
	assert_logged(args, "4791 is taken");
	device_remove(dev);
	device_open(args, DEPTH);
}

static unsigned int
open_sockets(void)
{
	unsigned int count = 0;

	for (int fd = 0; fd < FD_SETSIZE; fd++)
		count += isfdtype(fd, S_IFSOCK) == 1;
	return count;
}

static void
there_is_no_socket_without_an_address(void **state __rte_unused)
{
	const unsigned int sockets = open_sockets();
	struct rte_pmd_mlx5sig_address address;

	harness_need_own_adapters("go without a socket");
	FOR_EACH(args, every_exec_mode) {
		const struct device *dev = device_open(*args, DEPTH);

		assert_int_equal(open_sockets(), sockets);
		assert_int_equal(rte_pmd_mlx5sig_qp_address_get(dev->id, 0, &address), -ENETDOWN);
		assert_logged("addr=IP");
	}
}

static void
address_costs_two_sockets_and_no_thread(void **state __rte_unused)
{
	const unsigned int sockets = open_sockets(), threads = thread_count();
	struct device *dev;

	harness_need_own_adapters("go without a thread");
	dev = open_at("exec=inline", 0);
	RUN(dev, PROTECT_JOB, .len = 4096);
	/* UDP, and netlink to see how full a local peer's socket is. */
	assert_int_equal(open_sockets(), sockets + 2);
	/* An earlier test's thread may be listed for a moment after it was joined. */
	assert_true(thread_count() <= threads);
}

static void
address_becomes_the_gid(void **state __rte_unused)
{
	const struct end end = end_of(open_at("exec=inline", 0), 0);
	struct in6_addr expected;

	assert_int_equal(inet_pton(AF_INET6, text("::ffff:%s", own_address(0)), &expected), 1);
	assert_memory_equal(end.address.gid, &expected, sizeof(expected));
	assert_int_equal(end.address.mtu, 4096);
}

static void
address_chooses_among_a_cards_gids(void **state __rte_unused)
{
	const char *card = getenv("MLX5SIG_TEST_IBDEV"), *name = "crypto_mlx5sig_second";

	harness_skip_if(card == NULL, "it needs", "the DevX back end");
	open_at("exec=thread", 0);
	assert_int_not_equal(rte_vdev_init(name, text("ibdev=%s,addr=%s", card, own_address(1))),
			     0);
	assert_logged(own_address(1), "no such RoCEv2 GID");
	assert_int_equal(rte_vdev_init(name, text("ibdev=%s,addr=%s", card, own_address(0))), 0);
	assert_int_equal(rte_vdev_uninit(name), 0);
}

static void
peer_of_the_other_ip_version_is_unreachable(void **state __rte_unused)
{
	const struct end own = end_of(open_at("exec=inline", 0), 0);
	struct end peer = own;

	memcpy(peer.address.gid, &in6addr_loopback, sizeof(peer.address.gid));
	assert_int_equal(connect_to(&own, &peer, 0), -EHOSTUNREACH);
}

static void
write_between(unsigned int device_count)
{
	FOR_EACH(mode, every_exec_mode) {
		const struct end a = end_of(open_at(*mode, 0), 0);
		const struct end b = end_of(device_count == 1 ? a.dev : open_at(*mode, 1), 1);

		assert_int_equal(connect_to(&a, &b, 0), 0);
		assert_int_equal(connect_to(&b, &a, 0), 0);
		assert_write_arrives(&a, &b);
		assert_write_arrives(&b, &a);
		device_remove(a.dev);
		if (b.dev != a.dev)
			device_remove(b.dev);
	}
}

static void
two_devices_write_to_each_other(void **state __rte_unused)
{
	write_between(2);
}

static void
two_queue_pairs_of_one_device_write_to_each_other(void **state __rte_unused)
{
	write_between(1);
}

/* The peer's queue pair is never connected, so it answers nothing. */
static void
dequeue_calls_run_the_retry_timers(void **state __rte_unused)
{
	struct device *devs[2];

	harness_need_own_adapters("go without a thread");
	devs[0] = open_at("exec=inline", 0);
	devs[1] = open_at("exec=inline", 1);
	FOR_EACH(dev, devs) {
		const struct end own = end_of(devs[0], 0), peer = end_of(*dev, 1);
		struct rte_crypto_op *write = write_op(own.dev, random_bytes(LENGTH));
		const uint64_t start = rte_get_timer_cycles();

		assert_int_equal(connect_to(&own, &peer, ACK_TIMEOUT_1_MS), 0);
		submit(&own, write);
		assert_int_equal(await(&own, write, NULL), OP_ERROR);
		/* Seven retries, and the adapter gave up before the driver's timeout_ms. */
		assert_true(rte_get_timer_cycles() - start > 7 * rte_get_timer_hz() / MS_PER_S);
		assert_int_equal(device_counters(own.dev).timeouts, 0);
		assert_int_equal(rte_pmd_mlx5sig_qp_disconnect(own.dev->id, own.queue), 0);
	}
}

static void
forked_child_does_not_keep_the_address(void **state __rte_unused)
{
	struct device *dev, *again;
	int pair[2], status;
	char byte = 0;
	pid_t child;

	harness_need_own_adapters("bind an address");
	dev = open_at("exec=inline", 0);
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
	child = fork();
	assert_true(child >= 0);
	/* The child says that it runs, and lives until the parent hangs up. */
	if (child == 0) {
		close(pair[0]);
		_exit(write(pair[1], &byte, 1) != 1 || read(pair[1], &byte, 1) != 0);
	}
	close(pair[1]);
	assert_int_equal(read(pair[0], &byte, 1), 1);
	device_remove(dev);
	again = device_probe(text("addr=%s", own_address(0)));
	close(pair[0]);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	assert_non_null(again);
}

static const struct CMUnitTest tests[] = {
	TEST(bad_address_fails_the_probe),
	TEST(address_is_taken_until_its_device_is_removed),
	TEST(address_costs_two_sockets_and_no_thread),
	TEST(there_is_no_socket_without_an_address),
	TEST(address_becomes_the_gid),
	TEST(address_chooses_among_a_cards_gids),
	TEST(peer_of_the_other_ip_version_is_unreachable),
	TEST(two_devices_write_to_each_other),
	TEST(two_queue_pairs_of_one_device_write_to_each_other),
	TEST(dequeue_calls_run_the_retry_timers),
	TEST(forked_child_does_not_keep_the_address),
};

TEST_MAIN(tests)
