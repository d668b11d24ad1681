/* SPDX-License-Identifier: BSD-3-Clause */

/* The ids, their timers, and the thread that serves the back end. */

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "uverbs/cm/cm.h"

#define NS_PER_SECOND UINT64_C(1000000000)
#define TIME_UNIT_NS UINT64_C(4096)
#define NEVER UINT64_MAX
#define LOCAL_EUI (UINT64_C(2) << 56)
/* For a port without a listener: the first wait is 17 ms, each twice the last; in all 1 s. */
#define FIRST_GRACE_TIME 12
#define GRACE_RETRIES 6

static uint64_t
now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static void
wake_by(struct shcm_manager *manager, uint64_t deadline)
{
	const struct itimerspec time = { .it_value = { (time_t)(deadline / NS_PER_SECOND),
						       (long)(deadline % NS_PER_SECOND) } };

	if (deadline >= manager->next_deadline)
		return;
	manager->next_deadline = deadline;
	timerfd_settime(manager->timer, TFD_TIMER_ABSTIME, &time, NULL);
}

void
shcm_stop_timer(struct shcm_id *id)
{
	if (id->timers != NULL)
		TAILQ_REMOVE(id->timers, id, timer_link);
	id->timers = NULL;
	id->deadline = 0;
}

void
shcm_set_timer(struct shcm_id *id, unsigned int exponent)
{
	shcm_stop_timer(id);
	id->timers = &id->manager->timers[exponent];
	TAILQ_INSERT_TAIL(id->timers, id, timer_link);
	id->deadline = now() + (TIME_UNIT_NS << exponent);
	wake_by(id->manager, id->deadline);
}

struct shcm_id *
shcm_id_new(struct shcm_channel *channel, uint16_t port_space, bool is_datagram)
{
	struct shcm_manager *manager = channel->manager;
	unsigned int tried = 0;
	struct shcm_id *id;

	while (manager->by_handle[++manager->next_handle % SHCM_MAX_IDS] != NULL)
		if (++tried == SHCM_MAX_IDS)
			return NULL;
	id = malloc(sizeof(*id));
	if (id == NULL)
		return NULL;
	/* The random part keeps an earlier process's messages from matching. It is never 0. */
	*id = (struct shcm_id){
		.manager = manager,
		.channel = channel,
		.number = (1 + arc4random_uniform(UINT16_MAX)) * SHCM_MAX_IDS +
			  manager->next_handle % SHCM_MAX_IDS,
		.port_space = port_space,
		.is_datagram = is_datagram,
		.announcement = -1,
		.terms = { .receive_psn = arc4random() & SHCM_PSN_MASK,
			   .ack_timeout = SHCM_ACK_TIMEOUT },
		.response_time = SHCM_RESPONSE_TIME,
		.max_retries = SHCM_RETRIES,
	};
	manager->by_handle[shcm_handle(id)] = id;
	TAILQ_INIT(&id->events);
	LIST_INSERT_HEAD(&manager->ids, id, link);
	LIST_INSERT_HEAD(&channel->ids, id, channel_link);
	return id;
}

static void
free_id(struct shcm_id *id)
{
	id->manager->by_handle[shcm_handle(id)] = NULL;
	shcm_stop_timer(id);
	LIST_REMOVE(id, link);
	if (id->state != SHCM_IDLE)
		LIST_REMOVE(id, bucket_link);
	free(id);
}

void
shcm_id_destroy(struct shcm_id *id)
{
	LIST_REMOVE(id, channel_link);
	id->channel = NULL;
	shcm_retract(id);
	id->manager->backend->abort(id);
	if (id->deadline == 0)
		free_id(id);
}

void
shcm_set_state(struct shcm_id *id, enum shcm_state state)
{
	if (id->state == SHCM_ESTABLISHED)
		LIST_REMOVE(id, established_link);
	if (state == SHCM_ESTABLISHED)
		LIST_INSERT_HEAD(&id->manager->established[id->peer.port], id, established_link);
	id->state = state;
	id->retries_left = id->max_retries;
	shcm_stop_timer(id);
}

struct shcm_id *
shcm_admit(struct shcm_id *listener, uint32_t peer_number, const struct rdma_ucm_event_resp *event)
{
	struct shcm_id *id = listener->backlog > 0 ?
				     shcm_id_new(listener->channel, listener->port_space,
						 listener->is_datagram) :
				     NULL;

	if (id == NULL)
		return NULL;
	if (shcm_post(listener, id, event) != 0) {
		shcm_id_destroy(id);
		return NULL;
	}
	id->is_passive = true;
	id->is_unfetched = true;
	id->peer_number = peer_number;
	LIST_INSERT_HEAD(shcm_requests_of(id->manager, peer_number), id, bucket_link);
	id->terms.traffic_class = listener->terms.traffic_class;
	id->terms.mtu = IBV_MTU_4096;
	shcm_set_state(id, SHCM_REQ_RECEIVED);
	return id;
}

static bool
is_second_connection(const struct shcm_id *id)
{
	const struct shcm_id *other;

	LIST_FOREACH(other, &id->manager->established[id->peer.port], established_link)
		if (IN6_ARE_ADDR_EQUAL(&other->peer.gid, &id->peer.gid))
			return true;
	return false;
}

/*
 * perftest makes its second connection while its server is still on the way to listen again. It
 * counts on the milliseconds that a card takes to make a QP, and we take none.
 */
bool
shcm_waits_for_listener(struct shcm_id *id)
{
	const unsigned int retries = id->max_retries - id->retries_left;

	if (id->state != SHCM_REQ_SENT)
		return false;
	if (retries >= GRACE_RETRIES)
		return id->retries_left > 0 && is_second_connection(id);
	shcm_set_timer(id, FIRST_GRACE_TIME + retries);
	return true;
}

/* As in Linux, an id with a wildcard address belongs to no device, and hears nothing. */
void
shcm_lose_device(struct shcm_manager *manager)
{
	struct shcm_id *id;

	manager->has_lost_device = true;
	LIST_FOREACH(id, &manager->ids, link) {
		if (id->state == SHCM_IDLE ||
		    (id->state <= SHCM_LISTENING &&
		     !IN6_ARE_ADDR_EQUAL(&id->local.gid, shcm_own_gid(manager))))
			continue;
		shcm_report(id, SHCM_EVENT_DEVICE_REMOVAL, 0);
		id->has_lost_device = true;
	}
}

static void
run_timers(struct shcm_manager *manager)
{
	const uint64_t time = now();
	uint64_t expirations;

	if (read(manager->timer, &expirations, sizeof(expirations)) < 0)
		return;
	manager->next_deadline = NEVER;
	for (size_t i = 0; i < SHCM_TIMES; i++) {
		struct shcm_id *id;

		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a freed id has left the queue */
		while ((id = TAILQ_FIRST(&manager->timers[i])) != NULL && id->deadline <= time) {
			shcm_stop_timer(id);
			manager->backend->time_out(id);
			if (id->deadline == 0 && id->channel == NULL)
				free_id(id);
		}
		if (id != NULL)
			wake_by(manager, id->deadline);
	}
}

/* Drops the lock after each message, so that a flood starves neither commands nor timers. */
static void *
serve(void *argument)
{
	struct shcm_manager *manager = argument;
	struct pollfd sources[] = { { manager->backend->fd(manager), POLLIN },
				    { manager->timer, POLLIN } };
	bool stops = false;

	while (!stops) {
		poll(sources, ARRAY_DIM(sources), -1);
		pthread_mutex_lock(&manager->lock);
		manager->backend->receive(manager);
		run_timers(manager);
		stops = manager->stops;
		pthread_mutex_unlock(&manager->lock);
	}
	return NULL;
}

/*
 * Linux takes a GUID and a QP number that it has just seen for a stale connection. Every softhca
 * has the same node GUID and counts QPs alike, so the GUID in our messages is random.
 */
struct shcm_manager *
shcm_manager_new(const struct shcm_backend *backend)
{
	struct shcm_manager *manager = calloc(1, sizeof(*manager));

	if (manager == NULL)
		return NULL;
	manager->backend = backend;
	pthread_mutex_init(&manager->lock, NULL);
	for (size_t i = 0; i < SHCM_TIMES; i++)
		TAILQ_INIT(&manager->timers[i]);
	manager->next_deadline = NEVER;
	manager->guid = LOCAL_EUI | (uint64_t)arc4random_uniform(UINT16_MAX) << 32 | arc4random();
	return manager;
}

/* The thread blocks all signals, so that they reach the program's own threads. */
static int
start_thread(struct shcm_manager *manager)
{
	sigset_t all, before;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_create(&manager->thread, NULL, serve, manager);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (error == 0)
		pthread_setname_np(manager->thread, "softhca-cm");
	/* EAGAIN would make the command wait for an event. */
	return error == 0 ? 0 : ENOMEM;
}

static void
disconnect_from_adapter(struct shcm_manager *manager)
{
	if (manager->attachment != NULL)
		manager->backend->close(manager);
	manager->attachment = NULL;
	close(manager->timer);
}

int
shcm_manager_start(struct shcm_manager *manager)
{
	int error;

	if (manager->attachment != NULL)
		return manager->has_lost_device ?
			       shcm_refuse(ENODEV, "to bind an id: the device has been removed") :
			       0;
	manager->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	if (manager->timer < 0)
		return errno;
	error = manager->backend->open(manager);
	if (error == 0)
		error = start_thread(manager);
	if (error != 0)
		disconnect_from_adapter(manager);
	return error;
}

void
shcm_manager_free(struct shcm_manager *manager)
{
	if (manager->attachment != NULL) {
		pthread_mutex_lock(&manager->lock);
		manager->stops = true;
		wake_by(manager, now());
		pthread_mutex_unlock(&manager->lock);
		pthread_join(manager->thread, NULL);
		disconnect_from_adapter(manager);
	}
	for (struct shcm_id *id = LIST_FIRST(&manager->ids), *next; id != NULL; id = next) {
		next = LIST_NEXT(id, link);
		free(id);
	}
	free(manager);
}
