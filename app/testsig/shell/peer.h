/* SPDX-License-Identifier: BSD-3-Clause */

/* The shell that this one has connected to, whose memory holds the protected blocks. */

#ifndef TESTSIG_SHELL_PEER_H
#define TESTSIG_SHELL_PEER_H

#include "shell/channel.h"

/* A zeroed one is not connected. */
struct peer {
	bool is_connected;
	int fd;
	int cancel;
	char name[CHANNEL_NAME_SIZE];
	const struct listed_device *device; /* Ours. */
	struct message link; /* Its latest answer: the keys for each queue pair. */
	uint16_t linked_queues;
};

/* Refuses a device that cannot have a peer. No device may be started. */
int peer_check_device(const struct listed_device *device);

/* No device may be started. Waits end once "cancel" can be read. */
int peer_connect(struct peer *peer, const struct listed_device *device, const char *address,
		 int cancel);

/* Connects the started device's queue pairs to new ones of the peer. A failure closes the peer. */
int peer_link(struct peer *peer, uint16_t queues, uint32_t bytes);

/* Ends the ops in flight with errors. Workers may be running. */
void peer_unlink(struct peer *peer);

/* For one worker's thread. If this fails, the peer counts as having left. */
void peer_flip(const struct peer *peer, uint32_t bit);

bool peer_has_left(const struct peer *peer);

/* No worker may be running. */
void peer_close(struct peer *peer);

/* The other end: offers memory to one peer, until it leaves. No device may be started. */
int listen_and_serve(const struct listed_device *device, const char *address, int cancel);

#endif
