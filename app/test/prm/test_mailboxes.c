/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The mailboxes of libmlx5 and of DPDK's drivers are what our layouts make of their inputs. Whole
 * mailboxes are compared, so a bit that we have no field for shows too.
 */

#include "prm/prm_cmd.h"
#include "reference.h"
#include "vectors.h"

static unsigned int
log2_ceil(uint32_t value)
{
	return value <= 1 ? 0 : 32 - __builtin_clz(value - 1);
}

#define MAX_MAILBOX 1024
#define BODY(mailbox) ((mailbox) + PRM_HEADER_SIZE)
#define INPUT(key) vector_number(inputs, key)

static void
store_libmlx5_mkey(uint8_t *in, const json_t *inputs)
{
	const bool encrypts = vector_has(inputs, "flags", "crypto");
	const unsigned int bsfs = encrypts + vector_has(inputs, "flags", "block_signature");

	PRM_STORE(prm_create_mkey, in, .opcode = PRM_CMD_CREATE_MKEY);
	PRM_STORE(prm_mkc, BODY(in), .free = 1, .umr_enable = 1, .local_read = 1,
		  .access_mode = PRM_ACCESS_MODE_KLM, .qpn = PRM_ANY_QP, .bsf_enable = bsfs != 0,
		  .remote_invalidate = vector_has(inputs, "flags", "remote_invalidate"),
		  .pd = INPUT("pdn"), .bsf_octowords = 4 * bsfs,
		  .translation_octowords = roundup(INPUT("max_entries"), PRM_ENTRY_ALIGN),
		  .crypto_enable = encrypts);
}

static void
store_dpdk_mkey(uint8_t *in, const json_t *inputs)
{
	PRM_STORE(prm_create_mkey, in, .opcode = PRM_CMD_CREATE_MKEY,
		  .entries = INPUT("klm_entries"));
	PRM_STORE(prm_mkc, BODY(in), .umr_enable = 1, .remote_write = 1, .remote_read = 1,
		  .local_write = 1, .local_read = 1, .access_mode = PRM_ACCESS_MODE_KLM,
		  .qpn = PRM_ANY_QP, .bsf_enable = 1, .pd = INPUT("pdn"), .bsf_octowords = 4,
		  .translation_octowords = INPUT("klm_entries"), .crypto_enable = 1);
}

static void
store_object(uint8_t *in, const json_t *inputs, bool is_dpdk)
{
	const bool is_login = vector_optional(inputs, "credential") != NULL;

	PRM_STORE(prm_object, in, .opcode = PRM_CMD_CREATE_OBJECT,
		  .type = is_login ? PRM_OBJECT_LOGIN : PRM_OBJECT_DEK);
	if (is_login) {
		struct prm_login login = { .credential_id = INPUT("credential_id"),
					   .kek_id = INPUT("import_kek_id") };

		ref_from_hex(vector_text(inputs, "credential"), login.credential,
			     sizeof(login.credential));
		prm_login_store(BODY(in), &login);
	} else {
		struct prm_dek dek = {
			.key_size = INPUT(is_dpdk ? "key_bits" : "key_size") == 256 ? PRM_KEY_256 :
										      PRM_KEY_128,
			.has_keytag = INPUT("has_keytag"),
			.purpose = PRM_PURPOSE_XTS,
			.pd = INPUT("pdn"),
			.opaque = is_dpdk ? 0 : INPUT("opaque"),
		};

		ref_from_hex(vector_text(inputs, is_dpdk ? "key_material" : "key"), dek.key,
			     sizeof(dek.key));
		prm_dek_store(BODY(in), &dek);
	}
}

static void
store_cq(uint8_t *in, const json_t *inputs)
{
	PRM_STORE(prm_create_cq, in, .opcode = PRM_CMD_CREATE_CQ, .umem = INPUT("umem_id"),
		  .umem_valid = 1);
	PRM_STORE(prm_cqc, BODY(in), .record_umem_valid = 1, .record_umem = INPUT("umem_id"),
		  .log_size = log2_ceil(INPUT("entries")), .uar_page = INPUT("uar_page"),
		  .eqn = INPUT("eqn"), .record_offset = INPUT("dbr_offset"));
}

static void
store_qp(uint8_t *in, const json_t *inputs)
{
	PRM_STORE(prm_create_qp, in, .opcode = PRM_CMD_CREATE_QP, .has_extension = INPUT("mmo"),
		  .umem = INPUT("umem_id"), .umem_valid = 1, .mmo = INPUT("mmo"));
	PRM_STORE(prm_qpc, in + PRM_QPC_OFFSET, .service = PRM_SERVICE_RC,
		  .path_migration = PRM_PATH_MIGRATED, .pd = INPUT("pdn"),
		  .log_sq_size = log2_ceil(INPUT("sq_wqebbs")),
		  .timestamp_format = INPUT("ts_format"), .uar_page = INPUT("uar_page"),
		  .user_index = INPUT("user_index"), .send_cqn = INPUT("cqn"),
		  .record_offset = INPUT("dbr_offset"), .rq_type = PRM_RQ_NONE,
		  .record_umem_valid = 1, .record_umem = INPUT("umem_id"));
}

static void
store_transition(uint8_t *in, const json_t *inputs, unsigned int opcode)
{
	uint8_t *qpc = in + PRM_QPC_OFFSET;

	PRM_STORE(prm_in, in, .opcode = opcode, .number = INPUT("qpn"));
	if (opcode == PRM_CMD_RST2INIT_QP)
		PRM_STORE(prm_qpc, qpc, .path_migration = PRM_PATH_MIGRATED, .port = 1,
			  .remote_read = 1, .remote_write = 1);
	else if (opcode == PRM_CMD_INIT2RTR_QP)
		PRM_STORE(prm_qpc, qpc, .mtu = PRM_MTU_256, .log_max_message = 30,
			  .remote_qpn = INPUT("remote_qpn"), .force_loopback = 1, .port = 1);
	else
		PRM_STORE(prm_qpc, qpc, .ack_timeout = 16, .retry_count = 7, .rnr_retry = 7);
}

static void
store_command(uint8_t *in, const json_t *inputs, unsigned int opcode, bool is_dpdk)
{
	switch (opcode) {
	case PRM_CMD_CREATE_MKEY:
		(is_dpdk ? store_dpdk_mkey : store_libmlx5_mkey)(in, inputs);
		break;
	case PRM_CMD_CREATE_PSV:
		PRM_STORE(prm_create_psv, in, .opcode = opcode, .count = 1, .pd = INPUT("pdn"));
		break;
	case PRM_CMD_CREATE_OBJECT:
		store_object(in, inputs, is_dpdk);
		break;
	case PRM_CMD_CREATE_CQ:
		store_cq(in, inputs);
		break;
	case PRM_CMD_CREATE_QP:
		store_qp(in, inputs);
		break;
	default:
		assert_in_range(opcode, PRM_CMD_RST2INIT_QP, PRM_CMD_RTR2RTS_QP);
		store_transition(in, inputs, opcode);
	}
}

static void
compare_mailboxes(const char *file, size_t count, bool is_dpdk)
{
	json_t *vectors = vectors_load(file);

	assert_int_equal(json_array_size(vectors), count);
	for (size_t i = 0; i < count; i++) {
		const json_t *vector = json_array_get(vectors, i);
		uint8_t theirs[MAX_MAILBOX] = { 0 }, ours[MAX_MAILBOX] = { 0 };

		ref_from_hex(vector_text(vector, "in"), theirs, sizeof(theirs));
		store_command(ours, vector_optional(vector, "inputs"), prm_in_load(theirs).opcode,
			      is_dpdk);
		for (size_t at = 0; at < MAX_MAILBOX; at++)
			if (ours[at] != theirs[at])
				fail_msg("%s: byte %zu is 0x%02x, not 0x%02x",
					 vector_text(vector, "name"), at, ours[at], theirs[at]);
	}
	json_decref(vectors);
}

static void
layouts_give_the_mailboxes_of_libmlx5(void **state UNUSED)
{
	compare_mailboxes("commands-rdma-core.jsonl", 21, false);
}

static void
layouts_give_the_mailboxes_of_dpdk(void **state UNUSED)
{
	compare_mailboxes("commands-dpdk.jsonl", 18, true);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(layouts_give_the_mailboxes_of_libmlx5),
		cmocka_unit_test(layouts_give_the_mailboxes_of_dpdk),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
