/* SPDX-License-Identifier: BSD-3-Clause */

/* The connecting shell's side: asks the listener for memory, and connects the queue pairs. */

#include "shell/peer.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "dev/eal.h"
#include "shell/refusal.h"

#define TRIAL_RING_SIZE 2
#define TRIAL_BYTES 4096

static void
stop_device(struct rte_mempool *session_pool)
{
	devices_stop();
	rte_mempool_free(session_pool);
}

int
peer_check_device(const struct listed_device *device)
{
	struct rte_mempool *session_pool = NULL;
	struct rte_pmd_mlx5sig_address own;
	int ret;

	if (device == NULL || !device->is_ours || device->is_compress)
		return REFUSE("only a crypto_mlx5sig can have a peer; set device to one");
	eal_forget_reason();
	ret = devices_start(device, 1, TRIAL_RING_SIZE, &session_pool);
	if (ret == 0) {
		ret = rte_pmd_mlx5sig_qp_address_get(device->id, 0, &own);
		if (ret == -ENETDOWN)
			refusal_print(
				"%s has no IP address; on softhca, start the shell with --devargs addr=IP",
				device->name);
		else if (ret != 0)
			refuse_call("cannot get the device's address", -ret);
	}
	stop_device(session_pool);
	return ret == 0 ? 0 : -1;
}

int
peer_connect(struct peer *peer, const struct listed_device *device, const char *address, int cancel)
{
	struct rte_mempool *session_pool = NULL;
	int ret;

	if (peer_check_device(device) != 0)
		return -1;
	*peer = (struct peer){ .cancel = cancel, .device = device };
	peer->fd = channel_connect(address, cancel, peer->name);
	if (peer->fd < 0)
		return -1;
	peer->is_connected = true;
	/* Each run makes its own link. This one shows now whether the two ends fit together. */
	ret = devices_start(device, 1, TRIAL_RING_SIZE, &session_pool);
	if (ret == 0)
		ret = peer_link(peer, 1, TRIAL_BYTES);
	peer_unlink(peer);
	stop_device(session_pool);
	if (ret != 0)
		peer_close(peer);
	return ret;
}

static int
ask(const struct peer *peer, int cancel, const struct message *request, struct message *answer)
{
	int ret = channel_send(peer->fd, cancel, request);

	if (ret == 0)
		ret = channel_receive(peer->fd, cancel, answer);
	if (ret == 0 && (answer->kind != request->kind || answer->queues != request->queues))
		return -EPROTO;
	return ret;
}

static int
link_queues(struct peer *peer, uint16_t queues, uint32_t bytes)
{
	struct message request = { MESSAGE_LINK, bytes, queues };
	const uint8_t id = peer->device->id;
	int ret = 0;

	for (uint16_t i = 0; ret == 0 && i < queues; i++)
		ret = rte_pmd_mlx5sig_qp_address_get(id, i, &request.ends[i].address);
	if (ret != 0)
		return refuse_call("cannot get the device's address", -ret);
	ret = ask(peer, peer->cancel, &request, &peer->link);
	if (ret != 0)
		return REFUSE("the peer %s offered no memory: %s; connect again", peer->name,
			      channel_reason(-ret));
	for (uint16_t i = 0; ret == 0 && i < queues; i++) {
		const struct rte_pmd_mlx5sig_connection connection = {
			.own = request.ends[i].address,
			.peer = peer->link.ends[i].address,
		};

		ret = rte_pmd_mlx5sig_qp_connect(id, i, &connection);
	}
	return ret == 0 ? 0 : refuse_call("cannot connect the queue pairs", -ret);
}

int
peer_link(struct peer *peer, uint16_t queues, uint32_t bytes)
{
	const int ret = link_queues(peer, queues, bytes);

	peer->linked_queues = queues;
	if (ret != 0)
		peer_close(peer);
	return ret;
}

void
peer_unlink(struct peer *peer)
{
	while (peer->linked_queues > 0)
		rte_pmd_mlx5sig_qp_disconnect(peer->device->id, --peer->linked_queues);
}

void
peer_flip(const struct peer *peer, uint32_t bit)
{
	const struct message request = { MESSAGE_FLIP, bit };
	struct message answer;

	if (ask(peer, NO_CANCEL, &request, &answer) != 0)
		shutdown(peer->fd, SHUT_RDWR);
}

bool
peer_has_left(const struct peer *peer)
{
	struct pollfd wait = { peer->fd, POLLRDHUP };

	return peer->is_connected && poll(&wait, 1, 0) > 0;
}

void
peer_close(struct peer *peer)
{
	peer_unlink(peer);
	if (peer->is_connected)
		close(peer->fd);
	peer->is_connected = false;
}
