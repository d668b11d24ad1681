/* SPDX-License-Identifier: BSD-3-Clause */

/* softhca refuses the commands that a card would, and says why. */

#include "rig.h"

#define BODY PRM_HEADER_SIZE
#define QPC PRM_QPC_OFFSET
#define UNKNOWN 0x999

static struct rig_mailbox
sound_mailbox(enum prm_command opcode)
{
	switch (opcode) {
	case PRM_CMD_CREATE_CQ:
		return rig_cq_mailbox();
	case PRM_CMD_CREATE_QP:
		return rig_qp_mailbox();
	case PRM_CMD_CREATE_MKEY:
		return rig_mkey_mailbox(true, true);
	case PRM_CMD_CREATE_PSV:
		return rig_psv_mailbox(rig.pd);
	case PRM_CMD_CREATE_OBJECT:
		return rig_dek_mailbox(PRM_PURPOSE_XTS, rig.pd);
	default:
		return rig_transition_mailbox(opcode);
	}
}

static void
bring_qp_to(enum prm_qp_state state)
{
	rig_reset();
	if (state == PRM_QP_ERROR)
		rig_command(rig_header_mailbox(PRM_CMD_2ERR_QP, rig.sq.qpn));
	else
		for (unsigned int step = 0; step < state; step++)
			rig_command(rig_transition_mailbox(PRM_CMD_RST2INIT_QP + step));
	assert_int_equal(rig_qp_state(), state);
}

static void
qp_takes_each_step_from_one_state_only(void **state __rte_unused)
{
	static const char *const names[] = { "RESET", "INIT", "RTR", "RTS", [6] = "ERROR" };

	for (unsigned int from = 0; from < RTE_DIM(names); from++) {
		for (unsigned int step = 0; step < 3 && names[from] != NULL; step++) {
			const struct rig_mailbox in =
				rig_transition_mailbox(PRM_CMD_RST2INIT_QP + step);
			char words[64];

			bring_qp_to(from);
			snprintf(words, sizeof(words), "state %s, not %s", names[from],
				 names[step]);
			if (from != step) {
				rig_command_refused(in, PRM_STATUS_BAD_QP_STATE, words);
				rig_command(rig_header_mailbox(PRM_CMD_2ERR_QP, rig.sq.qpn));
			} else {
				rig_command(in);
			}
			assert_int_equal(rig_qp_state(), from == step ? step + 1 : PRM_QP_ERROR);
		}
	}
}

static void
qp_sends_only_when_ready_to(void **state __rte_unused)
{
	for (enum prm_qp_state early = PRM_QP_INIT; early <= PRM_QP_RTR; early++) {
		bring_qp_to(early);
		rig_write(rig.key, (uintptr_t)rig.data.dst, rig_sge(rig.data.src, 64));
		rig_run_refused(PRM_SYNDROME_LOCAL_QP_OPERATION, "not RTS");
	}
}

static void
objects_in_use_cannot_be_destroyed(void **state __rte_unused)
{
	const struct rig_mailbox destroy[] = {
		rig_header_mailbox(PRM_CMD_DESTROY_CQ, rig.cqn),
		rig_header_mailbox(PRM_CMD_DESTROY_UMEM, rig.rings_umem),
		rig_header_mailbox(PRM_CMD_DEALLOC_UAR, rig.uar),
		rig_header_mailbox(PRM_CMD_DEALLOC_PD, rig.pd),
	};

	for (size_t i = 0; i < RTE_DIM(destroy); i++)
		rig_command_refused(destroy[i], PRM_STATUS_RESOURCE_BUSY, "still has");
	rig_command(rig_header_mailbox(PRM_CMD_DESTROY_QP, rig.sq.qpn));
	rig_command(rig_header_mailbox(PRM_CMD_DESTROY_MKEY, rig.key >> PRM_KEY_TAG_BITS));
	for (size_t i = 0; i < RTE_DIM(destroy); i++)
		rig_command(destroy[i]);
}

static void
an_object_is_destroyed_once(void **state __rte_unused)
{
	const struct rig_mailbox destroy =
		rig_header_mailbox(PRM_CMD_DESTROY_PSV, rig_command(rig_psv_mailbox(rig.pd)));

	rig_command(destroy);
	rig_command_refused(destroy, PRM_STATUS_BAD_RESOURCE, "there is no PSV");
}

static void
short_mailboxes_are_refused(void **state __rte_unused)
{
	static const struct {
		enum prm_command opcode;
		size_t length;
		const char *words;
	} cases[] = {
		{ PRM_CMD_CREATE_PSV, 15, "no whole header" },
		{ PRM_CMD_CREATE_CQ, 271, "271 bytes, not 272" },
		{ PRM_CMD_CREATE_MKEY, 16, "16 bytes, not 272" },
		{ PRM_CMD_CREATE_OBJECT, 256, "256 bytes, not 272" },
		{ PRM_CMD_RST2INIT_QP, 16, "16 bytes, not 272" },
		{ PRM_CMD_CREATE_QP, 272, "lacks the extension" },
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		struct rig_mailbox in = sound_mailbox(cases[i].opcode);

		in.length = cases[i].length;
		rig_command_refused(in, PRM_STATUS_BAD_INPUT_LENGTH, cases[i].words);
	}
	assert_int_equal(softhca_command(rig.hca, rig_header_mailbox(PRM_CMD_QUERY_HCA_CAP, 0).in,
					 PRM_HEADER_SIZE, (uint8_t[PRM_HEADER_SIZE]){ 0 },
					 PRM_HEADER_SIZE),
			 PRM_STATUS_BAD_OUTPUT_LENGTH);
}

#define SPOIL(command, at, layout, field) PRM_CMD_##command, at, &layout##_map.field

static void
a_command_with_one_bad_field_is_refused(void **state __rte_unused)
{
	enum {
		VALUE = PRM_STATUS_BAD_PARAMETER,
		OBJECT = PRM_STATUS_BAD_RESOURCE
	};
	static const struct {
		enum prm_command opcode;
		size_t at;
		const struct prm_position *field;
		uint64_t value;
		unsigned int status;
		const char *words;
	} cases[] = {
		{ SPOIL(CREATE_PSV, 0, prm_in, opcode), 0x777, PRM_STATUS_BAD_OPCODE, "no such" },
		{ SPOIL(CREATE_PSV, 0, prm_create_psv, count), 2, VALUE, "one at a time" },
		{ SPOIL(CREATE_PSV, 0, prm_create_psv, pd), UNKNOWN, OBJECT, "no PD 0x999" },
		{ SPOIL(CREATE_CQ, BODY, prm_cqc, log_size), 23, PRM_STATUS_BAD_CQ_SIZE, "2^23" },
		{ SPOIL(CREATE_CQ, BODY, prm_cqc, log_size), 7, VALUE, "overrun" },
		{ SPOIL(CREATE_CQ, BODY, prm_cqc, compression), 1, VALUE, "plain entries" },
		{ SPOIL(CREATE_CQ, BODY, prm_cqc, uar_page), UNKNOWN, OBJECT, "no UAR" },
		{ SPOIL(CREATE_CQ, BODY, prm_cqc, record_offset), 2, VALUE, "not aligned" },
		{ SPOIL(CREATE_CQ, 0, prm_create_cq, umem), UNKNOWN, OBJECT, "no UMEM" },
		{ SPOIL(CREATE_CQ, 0, prm_create_cq, umem_offset), -64, VALUE, "overrun" },
		{ SPOIL(CREATE_QP, QPC, prm_qpc, service), 5, VALUE, "service type 5" },
		{ SPOIL(CREATE_QP, QPC, prm_qpc, send_cqn), UNKNOWN, OBJECT, "no CQ" },
		{ SPOIL(CREATE_QP, QPC, prm_qpc, recv_cqn), UNKNOWN, OBJECT, "no CQ" },
		{ SPOIL(CREATE_QP, QPC, prm_qpc, log_sq_size), 8, VALUE, "overrun" },
		{ SPOIL(CREATE_QP, QPC, prm_qpc, timestamp_format), 3, VALUE, "timestamp format" },
		{ SPOIL(CREATE_MKEY, BODY, prm_mkc, pd), UNKNOWN, OBJECT, "no PD" },
		{ SPOIL(CREATE_MKEY, BODY, prm_mkc, access_mode), 0, VALUE, "access mode 0" },
		{ SPOIL(CREATE_MKEY, BODY, prm_mkc, translation_octowords), 5, VALUE, "5 entries" },
		{ SPOIL(CREATE_MKEY, BODY, prm_mkc, bsf_octowords), 12, VALUE, "0, 4 or 8" },
		{ SPOIL(CREATE_MKEY, BODY, prm_mkc, crypto_enable), 2, VALUE, "crypto_enable" },
		{ SPOIL(CREATE_MKEY, 0, prm_create_mkey, entries), 132, VALUE, "do not fit" },
		{ SPOIL(CREATE_MKEY, 0, prm_create_mkey, entries), 4, PRM_STATUS_BAD_INPUT_LENGTH,
		  "too short for 4 entries" },
		{ SPOIL(CREATE_OBJECT, 0, prm_object, type), 0x1d, VALUE, "type 0x1d" },
		{ SPOIL(CREATE_OBJECT, BODY, prm_dek, key_size), 2, VALUE, "key size" },
		{ SPOIL(CREATE_OBJECT, BODY, prm_dek, purpose), 1, VALUE, "key purpose 1" },
		{ SPOIL(CREATE_OBJECT, BODY, prm_dek, purpose), 5, VALUE, "has no tag" },
		{ SPOIL(RST2INIT_QP, QPC, prm_qpc, port), 0, VALUE, "port 0" },
		{ SPOIL(INIT2RTR_QP, QPC, prm_qpc, mtu), 0, VALUE, "MTU" },
		{ SPOIL(INIT2RTR_QP, QPC, prm_qpc, log_max_message), 31, VALUE, "too long" },
		{ SPOIL(INIT2RTR_QP, 0, prm_in, number), UNKNOWN, OBJECT, "no QP" },
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		struct rig_mailbox in = sound_mailbox(cases[i].opcode);

		bring_qp_to(cases[i].opcode == PRM_CMD_INIT2RTR_QP ? PRM_QP_INIT : PRM_QP_RESET);
		prm_set(in.in + cases[i].at, *cases[i].field, cases[i].value);
		rig_command_refused(in, cases[i].status, cases[i].words);
		rig_command(sound_mailbox(cases[i].opcode));
	}
}

static void
bf3_insists_on_its_timestamp_format_but_not_on_relaxed_ordering(void **state __rte_unused)
{
	struct rig_mailbox in;

	RIG_OPEN(.model = "bf3");
	in = rig_qp_mailbox();
	PRM_SET(prm_qpc, in.in + QPC, timestamp_format, PRM_TIMESTAMP_FREE_RUNNING);
	rig_command_refused(in, PRM_STATUS_BAD_PARAMETER, "timestamp format 0");
	in = rig_mkey_mailbox(false, true);
	PRM_SET(prm_mkc, in.in + BODY, relaxed_ordering_write, 0);
	rig_command(in);
}

static void
a_wrapped_dek_needs_a_login(void **state __rte_unused)
{
	static const uint8_t kek[16], credential[PRM_CREDENTIAL_SIZE];
	struct rig_mailbox dek, login = { .length = PRM_MAILBOX_SIZE };

	PRM_STORE(prm_object, login.in, .opcode = PRM_CMD_CREATE_OBJECT, .type = PRM_OBJECT_LOGIN);
	rig_command_refused(login, PRM_STATUS_BAD_SYSTEM_STATE, "has no login");

	RIG_OPEN(.wrapped_keys = true);
	dek = rig_dek_mailbox(PRM_PURPOSE_XTS, rig.pd);
	ref_key_wrap(kek, sizeof(kek), rig.secret, sizeof(rig.secret),
		     dek.in + BODY + PRM_OFFSET(prm_dek, key));
	rig_command_refused(dek, PRM_STATUS_BAD_SYSTEM_STATE, "need a login");
	rig_command_refused(login, PRM_STATUS_BAD_PARAMETER, "not the adapter's credential");
	ref_key_wrap(kek, sizeof(kek), credential, sizeof(credential),
		     login.in + BODY + PRM_OFFSET(prm_login, credential));
	rig_command(login);
	rig_command_refused(login, PRM_STATUS_RESOURCE_BUSY, "a login already");
	rig_command(dek);
	rig_command_refused(rig_dek_mailbox(PRM_PURPOSE_XTS, rig.pd), PRM_STATUS_BAD_PARAMETER,
			    "wrapped under the login's KEK");
}

static void
the_default_timestamp_format_needs_no_real_time_clock(void **state __rte_unused)
{
	struct rig_mailbox in;

	RIG_OPEN(.model = "cx6dx");
	in = rig_qp_mailbox();
	PRM_SET(prm_qpc, in.in + QPC, timestamp_format, PRM_TIMESTAMP_DEFAULT);
	rig_command(in);
	PRM_SET(prm_qpc, in.in + QPC, timestamp_format, PRM_TIMESTAMP_REAL_TIME);
	rig_command_refused(in, PRM_STATUS_BAD_PARAMETER, "timestamp format 2");
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(qp_takes_each_step_from_one_state_only),
		rig_test(qp_sends_only_when_ready_to),
		rig_test(objects_in_use_cannot_be_destroyed),
		rig_test(an_object_is_destroyed_once),
		rig_test(short_mailboxes_are_refused),
		rig_test(a_command_with_one_bad_field_is_refused),
		rig_test(bf3_insists_on_its_timestamp_format_but_not_on_relaxed_ordering),
		rig_test(a_wrapped_dek_needs_a_login),
		rig_test(the_default_timestamp_format_needs_no_real_time_clock),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
