/* SPDX-License-Identifier: BSD-3-Clause */

/* Creates the adapter and the valid objects that each fuzz input starts with. */

#include "world.h"

#include <sanitizer/asan_interface.h>

#include "prm/prm_receive.h"
#include "prm/prm_soft.h"
#include "stand_ins.h"

#define GAP_SIZE 4096

struct world world;
static struct rig_data first_data;

uint8_t *
region_start(enum region region)
{
	return (uint8_t *)&rig.data + GAP_SIZE + (size_t)region * (REGION_SIZE + GAP_SIZE);
}

void
world_command(struct rig_mailbox mailbox)
{
	softhca_command(rig.hca, mailbox.in, mailbox.length, rig.out, sizeof(rig.out));
}

struct rig_mailbox
world_wq_mailbox(enum prm_command opcode)
{
	return peer_wq_mailbox(world.lender, opcode);
}

struct rig_mailbox
world_xrc_srq_mailbox(void)
{
	return peer_xrc_srq_mailbox(world.lender, world.xrcd, rig.pd, 0);
}

static void
make_keys(void)
{
	const uint32_t other_pd = rig_command(rig_header_mailbox(PRM_CMD_ALLOC_PD, 0));
	const uint32_t rights[REGION_COUNT] = {
		[REGION_MAIN] = RIG_ALL_RIGHTS,
		[REGION_LOCAL] = PRM_UMR_LOCAL_READ | PRM_UMR_LOCAL_WRITE,
		[REGION_READ_ONLY] = PRM_UMR_LOCAL_READ | PRM_UMR_REMOTE_READ,
		[REGION_OTHER_PD] = RIG_ALL_RIGHTS,
	};
	const bool has_cipher =
		strcmp(rig.options.model, "soft") == 0 || strcmp(rig.options.model, "bf3") == 0;

	rig_command(rig_header_mailbox(PRM_CMD_DESTROY_MKEY, rig.key >> PRM_KEY_TAG_BITS));
	/* That key's UMEM, the one after the rings', would let a new key reach the gaps. */
	rig_command(rig_header_mailbox(PRM_CMD_DESTROY_UMEM, rig.rings_umem + 1));
	for (enum region region = 0; region < REGION_COUNT; region++)
		world.keys[region] =
			rig_register(region_start(region), REGION_SIZE,
				     region == REGION_OTHER_PD ? other_pd : rig.pd, rights[region]);
	world.null_key = rig_command(rig_header_mailbox(PRM_CMD_QUERY_NULL_KEY, 0))
			 << PRM_KEY_TAG_BITS;
	for (size_t i = 0; i < WORLD_MKEYS; i++) {
		world.mkeys[i] = rig_command(rig_mkey_mailbox(true, has_cipher && i > 0))
				 << PRM_KEY_TAG_BITS;
		for (size_t domain = 0; domain < 2; domain++)
			world.psvs[i][domain] = rig_command(rig_psv_mailbox(rig.pd));
	}
	/* Not every model has these. */
	world_command(rig_dek_mailbox(PRM_PURPOSE_XTS, rig.pd));
	world.xts_dek = PRM_GET(prm_object_out, rig.out, id);
	world_command(rig_dek_mailbox(PRM_PURPOSE_GCM, rig.pd));
	world.gcm_dek = PRM_GET(prm_object_out, rig.out, id);
}

static void
make_qps(bool is_rc_pair)
{
	const struct rig_mailbox sound = rig_qp_mailbox();
	struct prm_qpc init_attr = { .rnr_retry = below(8),
				     .timestamp_format = PRM_GET(prm_qpc, sound.in + PRM_QPC_OFFSET,
								 timestamp_format),
				     .wqe_signature = rarely(),
				     .drain_sigerr = rarely() };
	const unsigned int kind = is_rc_pair ? 3 + below(5) : below(8);

	world.lender = PEER_NEW(.timestamp_format = init_attr.timestamp_format);
	world.xrcd = rig_command(rig_header_mailbox(PRM_CMD_ALLOC_XRCD, 0));
	if (kind < 3) {
		init_attr.rq_type = kind == 2 ? PRM_RQ_OWN : PRM_RQ_NONE;
		rig.options.mmo = kind == 1;
		world.ends[0] = world.ends[1] = peer_new(&init_attr);
		return;
	}
	init_attr.service = ONE_OF(PRM_SERVICE_RC, PRM_SERVICE_UC, PRM_SERVICE_UD, PRM_SERVICE_XRC);
	if (is_rc_pair)
		init_attr.service = PRM_SERVICE_RC;
	if (init_attr.service == PRM_SERVICE_XRC) {
		world.srqn = rig_command(world_xrc_srq_mailbox());
		init_attr.rq_type = PRM_RQ_NONE;
	} else if (kind == 3) {
		init_attr.srqn = world.srqn = rig_command(world_wq_mailbox(PRM_CMD_CREATE_RMP));
		init_attr.rq_type = PRM_RQ_SHARED;
	}
	world.ends[0] = peer_new(&init_attr);
	init_attr.no_sq = init_attr.service == PRM_SERVICE_XRC;
	init_attr.xrcd = init_attr.no_sq ? world.xrcd : 0;
	world.ends[1] = peer_new(&init_attr);
}

static void
open_world(bool is_rc_pair)
{
	static const char *const models[] = { "soft", "soft", "soft", "soft",
					      "soft", "bf3",  "bf2",  "cx6dx" };

	stand_ins_reset();
	world = (struct world){ 0 };
	peers_open((struct rig_options){ .model = models[below(RTE_DIM(models))],
					 .cpu = rarely() ? "portable" : "auto" });
	make_keys();
	make_qps(is_rc_pair);
	first_data = rig.data;
	/* This catches reads too, but not those of other libraries. */
	ASAN_POISON_MEMORY_REGION(&rig.data, sizeof(rig.data));
	for (enum region region = 0; region < REGION_COUNT; region++)
		ASAN_UNPOISON_MEMORY_REGION(region_start(region), REGION_SIZE);
}

void
world_open(void)
{
	open_world(false);
}

void
world_open_for_rc(void)
{
	open_world(true);
}

void
world_connect(struct peer *peer)
{
	peer->context.remote_qpn = world.ends[peer == world.ends[0]]->qpn;
	for (enum prm_command step = PRM_CMD_RST2INIT_QP; step <= PRM_CMD_RTR2RTS_QP; step++)
		world_command(peer_transition_mailbox(peer, step));
}

void
world_check_memory(void)
{
	ASAN_UNPOISON_MEMORY_REGION(&rig.data, sizeof(rig.data));
	for (enum region region = REGION_MAIN; region <= REGION_LOCAL; region++)
		memcpy((uint8_t *)&first_data + (region_start(region) - (uint8_t *)&rig.data),
		       region_start(region), REGION_SIZE);
	FUZZ_REQUIRE(memcmp(&first_data, &rig.data, sizeof(rig.data)) == 0);
}

void
world_close(void)
{
	ASAN_UNPOISON_MEMORY_REGION(&rig.data, sizeof(rig.data));
	peers_teardown(NULL);
}
