/* SPDX-License-Identifier: BSD-3-Clause */

/* Opens and closes the rig, and creates its objects by mailboxes. */

#include "rig.h"

#include <stdlib.h>

#include "prm/prm_soft.h"

#define BODY(mailbox) ((mailbox).in + PRM_HEADER_SIZE)
#define MKEY_CAPACITY 128

struct rig rig;

struct rig_mailbox
rig_header_mailbox(unsigned int opcode, uint32_t number)
{
	struct rig_mailbox mailbox = { .length = PRM_HEADER_SIZE };

	PRM_STORE(prm_in, mailbox.in, .opcode = opcode, .number = number);
	return mailbox;
}

struct rig_mailbox
rig_cq_mailbox(void)
{
	struct rig_mailbox mailbox = { .length = prm_create_cq_size };

	PRM_STORE(prm_create_cq, mailbox.in, .opcode = PRM_CMD_CREATE_CQ, .umem = rig.rings_umem,
		  .umem_offset = offsetof(struct rig_rings, cq), .umem_valid = 1);
	PRM_STORE(prm_cqc, BODY(mailbox), .record_umem_valid = 1, .record_umem = rig.rings_umem,
		  .ignore_overrun = rig.options.ignore_overrun, .log_size = RIG_LOG_RING,
		  .uar_page = rig.uar, .record_offset = offsetof(struct rig_rings, cq_record));
	return mailbox;
}

static bool
has_real_time_clock(void)
{
	uint8_t in[PRM_HEADER_SIZE], out[PRM_HEADER_SIZE + PRM_CAP_PAGE_SIZE];

	PRM_STORE(prm_in, in, .opcode = PRM_CMD_QUERY_HCA_CAP, .op_mod = 2 * PRM_CAP_PAGE_ROCE + 1);
	assert_int_equal(softhca_command(rig.hca, in, sizeof(in), out, sizeof(out)), PRM_STATUS_OK);
	return PRM_GET(prm_roce_caps, out + PRM_HEADER_SIZE, qp_timestamps) !=
	       PRM_TIMESTAMPS_FREE_RUNNING;
}

struct rig_mailbox
rig_qp_mailbox(void)
{
	struct rig_mailbox mailbox = { .length = prm_create_qp_size };

	PRM_STORE(prm_create_qp, mailbox.in, .opcode = PRM_CMD_CREATE_QP, .has_extension = 1,
		  .umem = rig.rings_umem, .umem_valid = 1, .mmo = rig.options.mmo);
	PRM_STORE(prm_qpc, mailbox.in + PRM_QPC_OFFSET, .path_migration = PRM_PATH_MIGRATED,
		  .pd = rig.pd, .log_sq_size = RIG_LOG_RING,
		  .timestamp_format = has_real_time_clock(), .uar_page = rig.uar,
		  .send_cqn = rig.cqn, .recv_cqn = rig.cqn, .rq_type = PRM_RQ_NONE,
		  .record_offset = offsetof(struct rig_rings, sq_record), .record_umem_valid = 1,
		  .record_umem = rig.rings_umem);
	return mailbox;
}

struct rig_mailbox
rig_transition_mailbox(enum prm_command opcode)
{
	struct rig_mailbox mailbox = rig_header_mailbox(opcode, rig.sq.qpn);

	mailbox.length = PRM_MAILBOX_SIZE;
	PRM_STORE(prm_qpc, mailbox.in + PRM_QPC_OFFSET, .port = 1, .remote_read = 1,
		  .remote_write = 1, .mtu = PRM_MTU_4096, .log_max_message = 30,
		  .remote_qpn = rig.sq.qpn, .force_loopback = 1);
	return mailbox;
}

struct rig_mailbox
rig_mkey_mailbox(bool signs, bool encrypts)
{
	struct rig_mailbox mailbox = { .length = PRM_MAILBOX_SIZE };

	PRM_STORE(prm_create_mkey, mailbox.in, .opcode = PRM_CMD_CREATE_MKEY);
	PRM_STORE(prm_mkc, BODY(mailbox), .free = 1, .relaxed_ordering_write = 1, .umr_enable = 1,
		  .remote_write = 1, .remote_read = 1, .local_write = 1, .local_read = 1,
		  .access_mode = PRM_ACCESS_MODE_KLM, .qpn = PRM_ANY_QP, .pd = rig.pd,
		  .bsf_enable = signs || encrypts, .bsf_octowords = (signs + encrypts) * PRM_BSF_DS,
		  .translation_octowords = MKEY_CAPACITY, .crypto_enable = encrypts);
	return mailbox;
}

struct rig_mailbox
rig_psv_mailbox(uint32_t pd)
{
	struct rig_mailbox mailbox = rig_header_mailbox(PRM_CMD_CREATE_PSV, pd);

	PRM_SET(prm_create_psv, mailbox.in, count, 1);
	return mailbox;
}

struct rig_mailbox
rig_dek_mailbox(enum prm_key_purpose purpose, uint32_t pd)
{
	struct rig_mailbox mailbox = { .length = PRM_MAILBOX_SIZE };

	PRM_STORE(prm_object, mailbox.in, .opcode = PRM_CMD_CREATE_OBJECT, .type = PRM_OBJECT_DEK);
	PRM_STORE(prm_dek, BODY(mailbox), .key_size = PRM_KEY_128, .purpose = purpose, .pd = pd,
		  .has_keytag = purpose == PRM_PURPOSE_XTS);
	memcpy(BODY(mailbox) + PRM_OFFSET(prm_dek, key), rig.secret, sizeof(rig.secret));
	return mailbox;
}

/* From a buffer of the exact size, so that the sanitizer sees a read past it. */
static int
submit(const struct rig_mailbox *mailbox)
{
	void *in = malloc(mailbox->length);
	int status;

	assert_non_null(in);
	memcpy(in, mailbox->in, mailbox->length);
	rig.reason[0] = '\0';
	status = softhca_command(rig.hca, in, mailbox->length, rig.out, sizeof(rig.out));
	free(in);
	assert_int_equal(PRM_GET(prm_out, rig.out, status), status);
	return status;
}

uint32_t
rig_command(struct rig_mailbox mailbox)
{
	if (submit(&mailbox) != PRM_STATUS_OK)
		fail_msg("the adapter refused %s", rig.reason);
	if (PRM_GET(prm_in, mailbox.in, opcode) == PRM_CMD_CREATE_PSV)
		return PRM_GET(prm_create_psv_out, rig.out, psv);
	return PRM_GET(prm_out, rig.out, number);
}

void
rig_assert_reason(const char *words)
{
	if (strstr(rig.reason, words) == NULL)
		fail_msg("the reason should have \"%s\", and is \"%s\"", words, rig.reason);
}

void
rig_command_refused(struct rig_mailbox mailbox, enum prm_status status, const char *words)
{
	const struct rig_mailbox count = rig_header_mailbox(PRM_CMD_COUNT_OBJECTS, 0);
	const uint32_t objects = rig_command(count);
	const enum prm_qp_state state = rig_qp_state();
	const int got = submit(&mailbox);

	rig_assert_reason(words);
	if (got != (int)status)
		fail_msg("status 0x%x, not 0x%x, for %s", got, status, rig.reason);
	assert_int_equal(rig_command(count), objects);
	assert_int_equal(rig_qp_state(), state);
}

uint32_t
rig_umem(void *memory, size_t length)
{
	struct rig_mailbox mailbox = { .length = prm_create_umem_size };

	PRM_STORE(prm_create_umem, mailbox.in, .opcode = PRM_CMD_CREATE_UMEM, .writable = 1,
		  .address = (uintptr_t)memory, .length = length);
	return rig_command(mailbox);
}

uint32_t
rig_register(void *memory, size_t length, uint32_t pd, uint32_t rights)
{
	struct rig_mailbox mailbox = { .length = PRM_MAILBOX_SIZE };

	PRM_STORE(prm_create_mkey, mailbox.in, .opcode = PRM_CMD_CREATE_MKEY, .umem_valid = 1,
		  .umem = rig_umem(memory, length));
	PRM_STORE(prm_mkc, BODY(mailbox), .relaxed_ordering_write = 1,
		  .access_mode = PRM_ACCESS_MODE_MTT, .qpn = PRM_ANY_QP,
		  .atomic = !!(rights & PRM_UMR_ATOMIC),
		  .remote_write = !!(rights & PRM_UMR_REMOTE_WRITE),
		  .remote_read = !!(rights & PRM_UMR_REMOTE_READ),
		  .local_write = !!(rights & PRM_UMR_LOCAL_WRITE),
		  .local_read = !!(rights & PRM_UMR_LOCAL_READ), .pd = pd,
		  .start_address = (uintptr_t)memory, .length = length);
	return rig_command(mailbox) << PRM_KEY_TAG_BITS;
}

enum prm_qp_state
rig_qp_state(void)
{
	rig_command(rig_header_mailbox(PRM_CMD_QUERY_QP, rig.sq.qpn));
	return PRM_GET(prm_qpc, rig.out + PRM_QPC_OFFSET, state);
}

void
rig_reset(void)
{
	rig_command(rig_header_mailbox(PRM_CMD_2RST_QP, rig.sq.qpn));
	rig.sq.head = rig.rings.sq_record[PRM_QP_RECORD_SEND] = 0;
}

void
rig_connect(void)
{
	for (enum prm_command step = PRM_CMD_RST2INIT_QP; step <= PRM_CMD_RTR2RTS_QP; step++)
		rig_command(rig_transition_mailbox(step));
}

static void
note_reason(void *context __rte_unused, const char *reason)
{
	snprintf(rig.reason, sizeof(rig.reason), "%s", reason);
}

void
rig_open(const struct rig_options *options)
{
	struct softhca_config config = { .wrapped_keys = options->wrapped_keys,
					 .exec_on_thread = options->thread,
					 .guard_memory = options->thread && !options->unguarded,
					 .trace = options->trace,
					 .event = options->event,
					 .log = note_reason };
	struct mlx5sig_arg model = { "model", options->model != NULL ? options->model : "soft" };
	struct mlx5sig_arg cpu = { "cpu", options->cpu != NULL ? options->cpu : "auto" };
	uint64_t seed = 1;

	rig_teardown(NULL);
	assert_int_equal(softhca_config_set(&config, &model), 0);
	assert_int_equal(softhca_config_set(&config, &cpu), 0);
	rig.options = *options;
	rig.hca = softhca_open(&config);
	assert_non_null(rig.hca);
	ref_random_fill(&seed, &rig.data, sizeof(rig.data));
	for (size_t i = 0; i < sizeof(rig.secret); i++)
		rig.secret[i] = i;
	for (size_t at = 0; at < RIG_RING_SIZE; at += PRM_CQE_SIZE)
		PRM_STORE(prm_cqe, rig.rings.cq + at, .opcode = PRM_CQE_INVALID, .owner = 1);

	rig.pd = rig_command(rig_header_mailbox(PRM_CMD_ALLOC_PD, 0));
	rig.uar = rig_command(rig_header_mailbox(PRM_CMD_ALLOC_UAR, 0));
	rig.rings_umem = rig_umem(&rig.rings, sizeof(rig.rings));
	rig.key = rig_register(&rig.data, sizeof(rig.data), rig.pd, RIG_ALL_RIGHTS);
	rig.cqn = rig_command(rig_cq_mailbox());
	rig.cq = (struct mlx5sig_cq){ .first_cqe = rig.rings.cq,
				      .record = rig.rings.cq_record,
				      .entry_size = PRM_CQE_SIZE,
				      .log_size = RIG_LOG_RING };
	rig.sq = (struct mlx5sig_sq){ .ring = rig.rings.sq,
				      .offset_mask = RIG_RING_SIZE - 1,
				      .qpn = rig_command(rig_qp_mailbox()) };
	rig_connect();
}

int
rig_setup(void **state __rte_unused)
{
	RIG_OPEN(0);
	return 0;
}

int
rig_teardown(void **state __rte_unused)
{
	if (rig.hca != NULL)
		softhca_close(rig.hca);
	memset(&rig, 0, sizeof(rig));
	return 0;
}
