/* SPDX-License-Identifier: BSD-3-Clause */

/* The default settings, and the checks that turn settings into a traffic configuration. */

#include "shell/settings.h"

#include <inttypes.h>

#include "shell/workload.h"

#define MAX_SEGMENT_BYTES (63 << 10)
/* Some drivers read or write a little past a segment's end. */
#define TAIL_ROOM 64

const char *const mode_names[] = {
	[MODE_PROTECT] = "protect", [MODE_RECOVER] = "recover",	  [MODE_ROUND_TRIP] = "round-trip",
	[MODE_GCM] = "gcm",	    [MODE_COMPRESS] = "compress", [MODE_DMA] = "dma",
};

const char *const gcm_cipher_names[] = {
	[GCM_AES_128] = "aes-128-gcm",
	[GCM_AES_256] = "aes-256-gcm",
};

static const struct {
	const struct workload *workload;
	enum route route;
} modes[] = {
	[MODE_PROTECT] = { &blocks_workload, ROUTE_FORTH },
	[MODE_RECOVER] = { &blocks_workload, ROUTE_BACK },
	[MODE_ROUND_TRIP] = { &blocks_workload, ROUTE_BOTH },
	[MODE_GCM] = { &gcm_workload, ROUTE_FORTH },
	[MODE_COMPRESS] = { &compress_workload, ROUTE_FORTH },
	[MODE_DMA] = { &compress_workload, ROUTE_FORTH },
};

void
settings_init(struct settings *settings, const struct options *options, const struct key *key_file)
{
	*settings = (struct settings){
		.blocks = options->blocks,
		.op_size = DEFAULT_OP_SIZE,
		.level = options->compress.level,
		.mode = MODE_ROUND_TRIP,
		.gcm_cipher = GCM_AES_256,
		.segments = 1,
		.burst = 32,
		.depth = 64,
		.cores = 1,
	};
	settings->blocks.cipher = key_file != NULL ? key_cipher(key_file) : CIPHER_AES_256_XTS;
}

static bool
needs_compressdev(const struct settings *settings)
{
	return modes[settings->mode].workload == &compress_workload;
}

const struct listed_device *
settings_device(const struct settings *settings)
{
	return settings->device == DEVICE_AUTO ? devices_default(needs_compressdev(settings)) :
						 devices_get(settings->device);
}

static int
check_device(const struct settings *settings, const struct listed_device *device)
{
	const char *mode = mode_names[settings->mode];
	const char *kind = needs_compressdev(settings) ? "compressdev" : "cryptodev";

	if (device == NULL)
		return REFUSE("mode %s needs a %s, and there is none; add one with EAL's --vdev",
			      mode, kind);
	if (device->is_compress != needs_compressdev(settings))
		return REFUSE("mode %s needs a %s, which %s is not; set another mode or device",
			      mode, kind, device->name);
	if (device->max_queues > 0 && settings->cores > device->max_queues)
		return REFUSE("%s has %u queue pairs, too few for %" PRIu64
			      " cores; set fewer cores",
			      device->name, device->max_queues, settings->cores);
	return 0;
}

static int
check_peer(const struct traffic_config *config)
{
	const struct peer *peer = config->peer;

	if (peer == NULL)
		return 0;
	if (config->workload != &blocks_workload)
		return REFUSE(
			"mode %s cannot reach the memory of the peer %s, as only blocks go by RDMA; set mode protect, recover or round-trip, or disconnect",
			mode_names[config->settings.mode], peer->name);
	if (config->device != peer->device)
		return REFUSE("the peer %s is connected to %s; set that device, or disconnect",
			      peer->name, peer->device->name);
	return 0;
}

static int
size_buffers(struct traffic_config *config)
{
	const struct settings *settings = &config->settings;
	uint64_t mib;

	config->segments = RTE_MAX(settings->segments, (config->sealed_len + MAX_SEGMENT_BYTES -
							1u) / MAX_SEGMENT_BYTES);
	if (config->segments > config->plain_len)
		return REFUSE("%u bytes cannot fill %u segments; set fewer segments",
			      config->plain_len, config->segments);
	config->segment_room =
		RTE_PKTMBUF_HEADROOM + config->sealed_len / config->segments + TAIL_ROOM;
	mib = settings->cores * settings->depth * CHAINS_PER_SLOT * config->segments *
		      (sizeof(struct rte_mbuf) + config->segment_room) >>
	      20;
	if (mib > MAX_BUFFERS_MIB)
		return REFUSE(
			"the buffers would take %" PRIu64
			" MiB, and the limit is %u; set a lower queue-depth, op-size or cores",
			mib, MAX_BUFFERS_MIB);
	return config->segments > 1 ? config->workload->check_chains(config) : 0;
}

int
settings_resolve(const struct settings *settings, const struct key *key_file,
		 const struct peer *peer, struct traffic_config *config)
{
	const uint32_t len = settings->op_size;

	*config = (struct traffic_config){
		.settings = *settings,
		.device = settings_device(settings),
		.workload = modes[settings->mode].workload,
		.key_file = key_file,
		.peer = peer->is_connected ? peer : NULL,
		.route = settings->check ? ROUTE_BOTH : modes[settings->mode].route,
		.plain_len = len,
		.sealed_len = len,
		.blocks = 1,
		.block_len = len,
	};
	if (check_peer(config) != 0 || check_device(settings, config->device) != 0 ||
	    config->workload->configure(config) != 0)
		return -1;
	return size_buffers(config);
}
