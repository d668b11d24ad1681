/* SPDX-License-Identifier: BSD-3-Clause */

/* What the user has set, and the traffic configuration that follows from it. */

#ifndef TESTSIG_SHELL_SETTINGS_H
#define TESTSIG_SHELL_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

#include "cli/options.h"
#include "io/key.h"
#include "shell/peer.h"

#define MAX_BURST 256
#define DEFAULT_OP_SIZE 4096

enum mode {
	MODE_PROTECT,
	MODE_RECOVER,
	MODE_ROUND_TRIP,
	MODE_GCM,
	MODE_COMPRESS,
	MODE_DMA,
	MODE_COUNT
};

enum gcm_cipher {
	GCM_AES_128,
	GCM_AES_256,
	GCM_CIPHER_COUNT
};

extern const char *const mode_names[MODE_COUNT];
extern const char *const gcm_cipher_names[GCM_CIPHER_COUNT];

/* What a set command changes is always a uint64_t, so that one function serves them all. */
struct settings {
	struct block_options blocks;
	uint64_t pi_first; /* Becomes blocks.pi_first, which is a bool. */
	uint64_t op_size;
	uint64_t level;
	uint64_t device;
	uint64_t mode;
	uint64_t gcm_cipher;
	uint64_t check;
	uint64_t segments;
	uint64_t burst;
	uint64_t depth;
	uint64_t cores;
};

/* Data goes forth from plain to sealed (protected, encrypted, compressed, copied), and back. */
enum route {
	ROUTE_FORTH,
	ROUTE_BACK,
	ROUTE_BOTH
};

struct traffic_config {
	struct settings settings;
	const struct listed_device *device;
	const struct workload *workload;
	const struct key *key_file; /* NULL for a built-in key. */
	const struct peer *peer; /* Holds the sealed data; NULL if this shell does. */
	enum route route;
	uint32_t plain_len;
	uint32_t sealed_len; /* The size of the buffer for the sealed data. */
	uint32_t blocks; /* In an op. One for the modes that know no blocks. */
	uint32_t block_len;
	uint32_t metadata_len;
	uint32_t segments;
	uint16_t segment_room;
	char summary[256];
};

void settings_init(struct settings *settings, const struct options *options,
		   const struct key *key_file);

/* NULL if DEVICE_AUTO finds none. */
const struct listed_device *settings_device(const struct settings *settings);

/* Refuses settings that contradict each other or that the device lacks. It changes no device. */
int settings_resolve(const struct settings *settings, const struct key *key_file,
		     const struct peer *peer, struct traffic_config *config);

#endif
