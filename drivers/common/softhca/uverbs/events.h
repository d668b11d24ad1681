/* SPDX-License-Identifier: BSD-3-Clause */

/* The files from which a program reads events. Each is a pipe. */

#ifndef SHCA_EVENTS_H
#define SHCA_EVENTS_H

#include <sys/types.h>

#include "device.h"

struct shuv_queue {
	LIST_ENTRY(shuv_queue) link;
	int program_fd;
	int fd; /* ours: both ends, never blocking */
	ino_t inode;
	size_t event_size;
	unsigned int users;
};

void shuv_queues_free(struct shuv_context *context);

#endif
