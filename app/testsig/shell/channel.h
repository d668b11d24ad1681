/* SPDX-License-Identifier: BSD-3-Clause */

/* The TCP connection between two shells, and the messages on it. No block travels here. */

#ifndef TESTSIG_SHELL_CHANNEL_H
#define TESTSIG_SHELL_CHANNEL_H

#include <rte_pmd_mlx5sig.h>

#include "shell/devices.h"

#define DEFAULT_PORT 18516
#define CHANNEL_NAME_SIZE 160
#define NO_CANCEL (-1)

/* The shell that connected asks, and the listener answers with a message of the same kind. */
enum message_kind {
	MESSAGE_LINK = 1, /* Connect these queue pairs, and offer that many bytes. */
	MESSAGE_FLIP, /* Flip that bit of them. */
};

enum access_kind {
	ACCESS_WRITE,
	ACCESS_READ,
	ACCESS_KINDS
};

struct queue_end {
	struct rte_pmd_mlx5sig_address address;
	struct rte_pmd_mlx5sig_remote keys[ACCESS_KINDS]; /* Only in an answer. */
};

struct message {
	uint32_t kind;
	uint32_t number; /* The bytes, or the bit. */
	uint32_t queues;
	uint32_t reserved;
	struct queue_end ends[MAX_CORES];
};

/*
 * Every wait is bounded, and also ends once the descriptor "cancel" can be read.
 * These two give a socket and the name of its far end, or refuse.
 */
int channel_accept(const char *address, int cancel, char name[CHANNEL_NAME_SIZE]);
int channel_connect(const char *address, int cancel, char name[CHANNEL_NAME_SIZE]);

/* These give 0 or a negative errno: -ECONNRESET if the peer has left. */
int channel_send(int fd, int cancel, const struct message *message);
int channel_receive(int fd, int cancel, struct message *message);

/* Such an errno in words. */
const char *channel_reason(int error);

#endif
