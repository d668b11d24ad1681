/* SPDX-License-Identifier: BSD-3-Clause */

/* Stock librdmacm, with both ends of a connection in one process. */

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ids.h"

/* As rdma_connect(3) and rdma_accept(3) give them, and InfiniBand's reasons for a rejection. */
#define REQUEST_DATA 56
#define REPLY_DATA 196
#define REJECT_DATA 148
#define UD_REQUEST_DATA 180
#define UD_REPLY_DATA 136
#define NO_RESOURCES 3
#define NO_SUCH_SERVICE 8
#define BY_THE_PROGRAM 28

static const char text[256] = { [0 ... 99] = 'a', [100 ... 255] = 'b' };

#define WITH_DATA(size, ...) \
	(&(struct rdma_conn_param){ .private_data = text, .private_data_len = size, __VA_ARGS__ })

static struct rdma_cm_id *
asking(enum rdma_port_space space)
{
	struct rdma_cm_id *id = with_qp(resolved(space, own_address));

	assert_ok(rdma_connect(id, NULL));
	return id;
}

static struct rdma_cm_id *
next_request(void)
{
	return expect(RDMA_CM_EVENT_CONNECT_REQUEST, 0).content.id;
}

static struct rdma_cm_id *
accepted(void)
{
	struct rdma_cm_id *id = with_qp(next_request());

	assert_ok(rdma_accept(id, NULL));
	expect(RDMA_CM_EVENT_ESTABLISHED, 0);
	assert_ptr_equal(expect(RDMA_CM_EVENT_ESTABLISHED, 0).content.id, id);
	return id;
}

static void
assert_data(const struct event *event, size_t size)
{
	assert_int_equal(event->content.param.conn.private_data_len, size);
	assert_memory_equal(event->data, text, size);
}

static void
each_side_learns_the_terms_and_data_of_the_other(void **state __attribute__((unused)))
{
	struct rdma_cm_id *server = listener(RDMA_PS_TCP, 0);
	struct rdma_cm_id *client = with_qp(resolved(RDMA_PS_TCP, own_address)), *child;
	struct event event;

	assert_fails(rdma_connect(client, WITH_DATA(REQUEST_DATA + 1)), EINVAL);
	assert_ok(rdma_connect(client, WITH_DATA(REQUEST_DATA, .responder_resources = 2,
						 .initiator_depth = 8, .retry_count = 5,
						 .rnr_retry_count = 3)));
	event = expect(RDMA_CM_EVENT_CONNECT_REQUEST, 0);
	child = with_qp(event.content.id);
	assert_ptr_equal(event.content.listen_id, server);
	assert_data(&event, REQUEST_DATA);
	assert_int_equal(event.content.param.conn.responder_resources, 8);
	assert_int_equal(event.content.param.conn.initiator_depth, 2);
	assert_int_equal(event.content.param.conn.qp_num, client->qp->qp_num);
	assert_memory_equal(rdma_get_peer_addr(child), rdma_get_local_addr(client),
			    sizeof(struct sockaddr_in));
	assert_memory_equal(rdma_get_local_addr(child), ADDRESS(own_address, PORT),
			    sizeof(struct sockaddr_in));

	assert_ok(rdma_accept(
		child, WITH_DATA(REPLY_DATA, .responder_resources = 4, .rnr_retry_count = 6)));
	event = expect(RDMA_CM_EVENT_ESTABLISHED, 0);
	assert_data(&event, REPLY_DATA);
	expect(RDMA_CM_EVENT_ESTABLISHED, 0);
	assert_int_equal(attributes_for(client, IBV_QPS_RTS).max_rd_atomic, 4);
	assert_int_equal(attributes_for(client, IBV_QPS_RTS).rnr_retry, 6);
	assert_int_equal(attributes_for(client, IBV_QPS_INIT).qp_access_flags,
			 IBV_ACCESS_REMOTE_WRITE);
	assert_int_equal(attributes_for(child, IBV_QPS_RTS).rnr_retry, 3);
	assert_int_equal(attributes_for(child, IBV_QPS_RTS).retry_cnt, 5);
}

static void
assert_arrives(struct rdma_cm_id *from, struct rdma_cm_id *to, const struct rdma_ud_param *route)
{
	const size_t header = route != NULL ? sizeof(struct ibv_grh) : 0;
	char buffer[128] = "hello", *room = buffer + 8;
	struct ibv_mr *region = rdma_reg_msgs(from, buffer, sizeof(buffer));
	struct ibv_ah *ah =
		route != NULL ? ibv_create_ah(
					from->pd, &(struct rdma_ud_param[]) { *route } -> ah_attr) :
				NULL;
	struct ibv_wc done;

	assert_ok(rdma_post_recv(to, NULL, room, 64, region));
	assert_ok(route != NULL ?
			  rdma_post_ud_send(from, NULL, buffer, 6, region, 0, ah, route->qp_num) :
			  rdma_post_send(from, NULL, buffer, 6, region, 0));
	assert_int_equal(rdma_get_send_comp(from, &done), 1);
	assert_int_equal(done.status, IBV_WC_SUCCESS);
	assert_int_equal(rdma_get_recv_comp(to, &done), 1);
	assert_string_equal(room + header, "hello");
	rdma_dereg_mr(region);
	if (ah != NULL)
		ibv_destroy_ah(ah);
}

static void
a_connection_carries_data_until_one_side_ends_it(void **state __attribute__((unused)))
{
	struct rdma_cm_id *client, *child;

	listener(RDMA_PS_TCP, 0);
	client = asking(RDMA_PS_TCP);
	child = accepted();
	assert_arrives(client, child, NULL);
	assert_arrives(child, client, NULL);
	assert_ok(rdma_disconnect(child));
	assert_ptr_equal(expect(RDMA_CM_EVENT_DISCONNECTED, 0).content.id, client);
	destroy(client);
	assert_ptr_equal(expect(RDMA_CM_EVENT_DISCONNECTED, 0).content.id, child);
	expect(RDMA_CM_EVENT_TIMEWAIT_EXIT, 0);
}

static void
destroying_an_id_disconnects_it(void **state __attribute__((unused)))
{
	struct rdma_cm_id *client;

	listener(RDMA_PS_TCP, 0);
	client = asking(RDMA_PS_TCP);
	destroy(accepted());
	assert_ptr_equal(expect(RDMA_CM_EVENT_DISCONNECTED, 0).content.id, client);
}

static void
a_rejection_carries_its_reason_and_data(void **state __attribute__((unused)))
{
	struct rdma_cm_id *request;
	struct event event;

	asking(RDMA_PS_TCP);
	expect(RDMA_CM_EVENT_REJECTED, NO_SUCH_SERVICE);
	listener(RDMA_PS_TCP, 0);
	asking(RDMA_PS_TCP);
	request = next_request();
	assert_fails(rdma_reject(request, text, REJECT_DATA + 1), EINVAL);
	assert_ok(rdma_reject(request, text, REJECT_DATA));
	event = expect(RDMA_CM_EVENT_REJECTED, BY_THE_PROGRAM);
	assert_data(&event, REJECT_DATA);
	assert_fails(rdma_accept(request, WITH_DATA(0)), EINVAL);
}

static void
a_client_that_gives_up_rejects_the_reply(void **state __attribute__((unused)))
{
	struct rdma_cm_id *client;

	listener(RDMA_PS_TCP, 0);
	client = resolved(RDMA_PS_TCP, own_address);
	assert_ok(rdma_connect(client, WITH_DATA(0, .qp_num = 99)));
	assert_ok(rdma_accept(with_qp(next_request()), NULL));
	expect(RDMA_CM_EVENT_CONNECT_RESPONSE, 0);
	destroy(client);
	expect(RDMA_CM_EVENT_REJECTED, BY_THE_PROGRAM);
}

static void
requests_beyond_the_backlog_or_left_unread_are_rejected(void **state __attribute__((unused)))
{
	struct rdma_event_channel *unread = rdma_create_event_channel();
	struct rdma_cm_id *server = listener(RDMA_PS_TCP, 1), *first;

	assert_ok(rdma_migrate_id(server, unread));
	first = asking(RDMA_PS_TCP);
	asking(RDMA_PS_TCP);
	assert_ptr_not_equal(expect(RDMA_CM_EVENT_REJECTED, NO_RESOURCES).content.id, first);
	assert_true(is_readable(unread->fd, 0));
	destroy(server);
	assert_false(is_readable(unread->fd, 0));
	assert_ptr_equal(expect(RDMA_CM_EVENT_REJECTED, BY_THE_PROGRAM).content.id, first);
	rdma_destroy_event_channel(unread);
}

static void
a_migrating_listener_takes_its_requests_along(void **state __attribute__((unused)))
{
	struct rdma_event_channel *old = rdma_create_event_channel();
	struct rdma_cm_id *server = listener(RDMA_PS_TCP, 0);

	assert_ok(rdma_migrate_id(server, old));
	asking(RDMA_PS_TCP);
	assert_true(is_readable(old->fd, LONG_WAIT_MS));
	assert_ok(rdma_migrate_id(server, channel));
	assert_false(is_readable(old->fd, 0));
	rdma_destroy_event_channel(old);
	accepted();
}

static void
a_datagram_service_is_found_by_its_port(void **state __attribute__((unused)))
{
	struct rdma_cm_id *client, *child;
	struct event event;

	listener(RDMA_PS_TCP, 0);
	asking(RDMA_PS_UDP);
	expect(RDMA_CM_EVENT_UNREACHABLE, 1);
	listener(RDMA_PS_UDP, 0);
	asking(RDMA_PS_UDP);
	assert_ok(rdma_reject(next_request(), NULL, 0));
	expect(RDMA_CM_EVENT_UNREACHABLE, 2);

	client = with_qp(resolved(RDMA_PS_UDP, own_address));
	assert_ok(rdma_connect(client, WITH_DATA(UD_REQUEST_DATA)));
	event = expect(RDMA_CM_EVENT_CONNECT_REQUEST, 0);
	assert_data(&event, UD_REQUEST_DATA);
	child = with_qp(event.content.id);
	assert_fails(rdma_accept(child, WITH_DATA(UD_REPLY_DATA + 1)), EINVAL);
	destroy(child);
	expect(RDMA_CM_EVENT_UNREACHABLE, 2);

	client = asking(RDMA_PS_UDP);
	child = with_qp(next_request());
	assert_ok(rdma_accept(child, WITH_DATA(UD_REPLY_DATA)));
	event = expect(RDMA_CM_EVENT_ESTABLISHED, 0);
	assert_data(&event, UD_REPLY_DATA);
	assert_int_equal(event.content.param.ud.qkey, RDMA_UDP_QKEY);
	assert_arrives(client, child, &event.content.param.ud);
}

static struct rdma_cm_id *
with_flag(int option)
{
	struct rdma_cm_id *id = new_id(RDMA_PS_TCP);

	assert_ok(rdma_set_option(id, RDMA_OPTION_ID, option, &(int){ 1 }, sizeof(int)));
	return id;
}

static void
a_port_has_one_owner_unless_all_agree_to_share(void **state __attribute__((unused)))
{
	struct sockaddr *any_ipv6 =
		(struct sockaddr *)&(struct sockaddr_in6){ AF_INET6, htons(PORT) };
	struct rdma_cm_id *owner = listener(RDMA_PS_TCP, 0), *first, *second;

	assert_fails(rdma_bind_addr(new_id(RDMA_PS_TCP), ADDRESS(own_address, PORT)), EADDRINUSE);
	assert_fails(rdma_bind_addr(new_id(RDMA_PS_TCP), any_ipv6), EADDRINUSE);
	assert_ok(rdma_bind_addr(with_flag(RDMA_OPTION_ID_AFONLY), any_ipv6));
	destroy(owner);
	asking(RDMA_PS_TCP);
	expect(RDMA_CM_EVENT_REJECTED, NO_SUCH_SERVICE);

	assert_ok(rdma_bind_addr(first = with_flag(RDMA_OPTION_ID_REUSEADDR), ADDRESS(ANY, PORT)));
	assert_ok(rdma_bind_addr(second = with_flag(RDMA_OPTION_ID_REUSEADDR), ADDRESS(ANY, PORT)));
	assert_fails(rdma_listen(first, 0), EADDRINUSE);
	destroy(second);
	assert_ok(rdma_listen(first, 0));
}

/* As many as Linux has by default, 32768 to 60999. */
static void
free_ports_run_out_and_come_back(void **state __attribute__((unused)))
{
	struct rdma_cm_id *last = NULL, *late;
	uint16_t port;

	for (unsigned int i = 0; i < 28232; i++)
		assert_ok(rdma_bind_addr(last = new_id(RDMA_PS_TCP), ADDRESS(ANY, 0)));
	assert_fails(rdma_bind_addr(late = new_id(RDMA_PS_TCP), ADDRESS(ANY, 0)), EADDRNOTAVAIL);
	port = rdma_get_src_port(last);
	destroy(last);
	assert_ok(rdma_bind_addr(late, ADDRESS(ANY, 0)));
	assert_int_equal(rdma_get_src_port(late), port);
}

static void
an_ipv6_listener_on_any_address_takes_ipv4(void **state __attribute__((unused)))
{
	struct rdma_cm_id *server = new_id(RDMA_PS_TCP);

	assert_ok(rdma_bind_addr(
		server, (struct sockaddr *)&(struct sockaddr_in6){ AF_INET6, htons(PORT) }));
	assert_null(server->verbs);
	assert_ok(rdma_listen(server, 0));
	asking(RDMA_PS_TCP);
	assert_int_equal(rdma_get_peer_addr(accepted())->sa_family, AF_INET);
}

static void
options_reach_the_qps_of_both_sides(void **state __attribute__((unused)))
{
	struct rdma_cm_id *client = with_qp(resolved(RDMA_PS_TCP, ANY)), *child;

	listener(RDMA_PS_TCP, 0);
	assert_ok(
		rdma_set_option(client, RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, &(uint8_t){ 0x68 }, 1));
	assert_fails(rdma_set_option(client, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT,
				     &(uint8_t){ 32 }, 1),
		     EINVAL);
	assert_ok(rdma_set_option(client, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT,
				  &(uint8_t){ 21 }, 1));
	assert_ok(rdma_connect(client, NULL));
	child = accepted();
	assert_int_equal(attributes_for(client, IBV_QPS_RTS).timeout, 21);
	assert_int_equal(attributes_for(child, IBV_QPS_RTS).timeout, 21);
	assert_int_equal(attributes_for(child, IBV_QPS_RTR).ah_attr.grh.traffic_class, 0x68);
}

static void
what_is_out_of_turn_or_missing_is_refused(void **state __attribute__((unused)))
{
	const struct in_addr other = { inet_addr("203.0.113.77") };
	struct rdma_cm_id *id = new_id(RDMA_PS_UDP);

	assert_fails(rdma_bind_addr(id, ADDRESS(other, 0)), EADDRNOTAVAIL);
	assert_ok(rdma_bind_addr(id, ADDRESS(own_address, 0)));
	assert_int_not_equal(rdma_get_src_port(id), 0);
	assert_fails(rdma_bind_addr(id, ADDRESS(own_address, 0)), EINVAL);
	assert_fails(rdma_resolve_route(id, 0), EINVAL);
	assert_fails(rdma_connect(id, NULL), EINVAL);
	assert_fails(rdma_disconnect(id), EINVAL);
	assert_fails(rdma_join_multicast(id, ADDRESS(ANY, 0), NULL), EOPNOTSUPP);
	assert_fails(rdma_create_id(channel, &id, NULL, RDMA_PS_IPOIB), EOPNOTSUPP);
	assert_int_equal(write(channel->fd, text, 3), -1);

	assert_ok(rdma_resolve_addr(new_id(RDMA_PS_TCP), NULL,
				    (struct sockaddr *)&(struct sockaddr_in6){
					    AF_INET6, .sin6_addr.s6_addr = { 0xfd, [15] = 1 } },
				    0));
	expect(RDMA_CM_EVENT_ADDR_ERROR, -ENETUNREACH);
}

static void
ignore(int number __attribute__((unused)))
{
}

static void
waiting_for_an_event_heeds_signals_and_o_nonblock(void **state __attribute__((unused)))
{
	const struct itimerval often = { { 0, 10000 }, { 0, 10000 } };
	struct rdma_cm_event *event;

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	assert_fails(rdma_get_cm_event(channel, &event), EINTR);
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	fcntl(channel->fd, F_SETFL, O_NONBLOCK);
	assert_fails(rdma_get_cm_event(channel, &event), EAGAIN);
}

static _Atomic pid_t waiter;

static void *
wait_for_event(void *doomed)
{
	struct rdma_cm_event *event;

	waiter = gettid();
	rdma_get_cm_event(doomed, &event);
	return (void *)(intptr_t)errno;
}

static bool
is_asleep(pid_t thread)
{
	char path[64], status[256] = "";
	int fd;

	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", thread);
	fd = open(path, O_RDONLY);
	assert_true(read(fd, status, sizeof(status) - 1) > 0);
	close(fd);
	return strstr(status, ") S ") != NULL;
}

static void
closing_a_channel_does_not_fail_a_thread_that_waits_on_it(void **state __attribute__((unused)))
{
	struct rdma_event_channel *doomed = rdma_create_event_channel();
	pthread_t thread;
	void *error;

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL);
	pthread_create(&thread, NULL, wait_for_event, doomed);
	while (waiter == 0 || !is_asleep(waiter))
		usleep(1000);
	rdma_destroy_event_channel(doomed);
	for (usleep(50000); pthread_tryjoin_np(thread, &error) != 0; usleep(1000))
		pthread_kill(thread, SIGALRM);
	assert_int_equal((intptr_t)error, EINTR);
}

static void
a_child_of_fork_leaves_the_connections_alone(void **state __attribute__((unused)))
{
	struct rdma_cm_id *client, *child;
	int status;

	listener(RDMA_PS_TCP, 0);
	client = asking(RDMA_PS_TCP);
	child = accepted();
	if (fork() == 0)
		_exit(rdma_notify(client, IBV_EVENT_COMM_EST) != 0 && close(channel->fd) == 0 ?
			      errno :
			      0);
	wait(&status);
	assert_int_equal(WEXITSTATUS(status), EIO);
	assert_arrives(client, child, NULL);
	assert_fails(rdma_notify(client, IBV_EVENT_COMM_EST), EISCONN);
}

/* More messages than QP 1 has receives. */
static void
hundreds_of_connections_stand_at_once(void **state __attribute__((unused)))
{
	listener(RDMA_PS_TCP, 0);
	for (unsigned int i = 0; i < 200; i++) {
		struct rdma_cm_id *client = resolved(RDMA_PS_TCP, own_address), *child;

		assert_ok(rdma_connect(client, WITH_DATA(0, .qp_num = 1000 + i)));
		assert_ok(rdma_accept(child = next_request(), WITH_DATA(0, .qp_num = 2000 + i)));
		assert_int_equal(
			expect(RDMA_CM_EVENT_CONNECT_RESPONSE, 0).content.param.conn.qp_num,
			2000 + i);
		assert_ok(rdma_establish(client));
		assert_ptr_equal(expect(RDMA_CM_EVENT_ESTABLISHED, 0).content.id, child);
	}
}

static void
a_process_has_65536_ids_and_each_takes_its_events_along(void **state __attribute__((unused)))
{
	static struct rdma_cm_id *ids[65536];
	struct rdma_cm_id *extra;

	for (size_t i = 0; i < ARRAY_DIM(ids); i++) {
		assert_ok(
			rdma_create_id(channel, &ids[i], NULL, i % 2 ? RDMA_PS_TCP : RDMA_PS_UDP));
		if (i < 30000)
			assert_ok(rdma_resolve_addr(ids[i], NULL, ADDRESS(own_address, PORT),
						    LONG_WAIT_MS));
	}
	assert_fails(rdma_create_id(channel, &extra, NULL, RDMA_PS_TCP), ENOMEM);
	for (size_t i = ARRAY_DIM(ids); i-- > 0;)
		if (i % 1000 != 0)
			assert_ok(rdma_destroy_id(ids[i]));
	for (size_t i = 0; i < ARRAY_DIM(ids); i += 1000) {
		if (i < 30000)
			assert_ptr_equal(expect(RDMA_CM_EVENT_ADDR_RESOLVED, 0).content.id, ids[i]);
		assert_ok(rdma_destroy_id(ids[i]));
	}
	assert_false(is_readable(channel->fd, 0));
}

/* Each has a channel of its own, which is two descriptors. */
static void
only_descriptors_limit_synchronous_ids(void **state __attribute__((unused)))
{
	struct rdma_cm_id *ids[1100];
	struct rlimit limit;

	assert_ok(getrlimit(RLIMIT_NOFILE, &limit));
	if (limit.rlim_max < 3 * ARRAY_DIM(ids))
		skip();
	limit.rlim_cur = limit.rlim_max;
	assert_ok(setrlimit(RLIMIT_NOFILE, &limit));
	for (size_t i = 0; i < ARRAY_DIM(ids); i++)
		assert_ok(rdma_create_id(NULL, &ids[i], NULL, RDMA_PS_TCP));
	for (size_t i = 0; i < ARRAY_DIM(ids); i++) {
		assert_ok(
			rdma_resolve_addr(ids[i], NULL, ADDRESS(own_address, PORT), LONG_WAIT_MS));
		assert_ok(rdma_destroy_id(ids[i]));
	}
}

static const struct CMUnitTest tests[] = {
	TEST(each_side_learns_the_terms_and_data_of_the_other),
	TEST(a_connection_carries_data_until_one_side_ends_it),
	TEST(destroying_an_id_disconnects_it),
	TEST(a_rejection_carries_its_reason_and_data),
	TEST(a_client_that_gives_up_rejects_the_reply),
	TEST(requests_beyond_the_backlog_or_left_unread_are_rejected),
	TEST(a_migrating_listener_takes_its_requests_along),
	TEST(a_datagram_service_is_found_by_its_port),
	TEST(a_port_has_one_owner_unless_all_agree_to_share),
	TEST(free_ports_run_out_and_come_back),
	TEST(an_ipv6_listener_on_any_address_takes_ipv4),
	TEST(options_reach_the_qps_of_both_sides),
	TEST(what_is_out_of_turn_or_missing_is_refused),
	TEST(waiting_for_an_event_heeds_signals_and_o_nonblock),
	TEST(closing_a_channel_does_not_fail_a_thread_that_waits_on_it),
	TEST(a_child_of_fork_leaves_the_connections_alone),
	TEST(hundreds_of_connections_stand_at_once),
	TEST(a_process_has_65536_ids_and_each_takes_its_events_along),
	TEST(only_descriptors_limit_synchronous_ids),
};

TEST_MAIN(tests)
