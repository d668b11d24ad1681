/* SPDX-License-Identifier: BSD-3-Clause */

/* How softhca treats doorbells, the ends of its rings, and WQEs behind an error. */

#include "rig.h"

#define RING_ENTRIES (1 << RIG_LOG_RING)

static void
post_copy(enum prm_cqe_mode mode)
{
	rig_write(rig.key, (uintptr_t)rig.data.dst, rig_sge(rig.data.src, 64));
	PRM_SET(prm_ctrl, rig.sq.last_wqe, cqe_mode, mode);
}

static void
a_nop_skips_its_segments_whatever_they_hold(void **state __rte_unused)
{
	memcpy(rig.sq.ring, rig.data.aux, RIG_RING_SIZE);
	for (uint32_t ds_count = 1; ds_count <= PRM_MAX_DS; ds_count++) {
		mlx5sig_wqe_nop(&rig.sq, RIG_QUIET, ds_count);
		mlx5sig_wqe_nop(&rig.sq, RIG_SIGNALLED, ds_count);
		rig_run();
		assert_memory_equal(&rig.data, &rig.before, sizeof(rig.data));
	}
}

static void
the_wqe_index_wraps_at_16_bits(void **state __rte_unused)
{
	while (rig.sq.head <= UINT16_MAX + RING_ENTRIES) {
		for (int i = 0; i < 3; i++)
			mlx5sig_wqe_nop(&rig.sq, RIG_QUIET, PRM_MAX_DS);
		mlx5sig_wqe_nop(&rig.sq, RIG_SIGNALLED, 60);
		rig_run();
	}
}

static void
a_doorbell_on_another_page_is_dropped(void **state __rte_unused)
{
	post_copy(PRM_CQE_ALWAYS);
	rig_doorbell(rig_command(rig_header_mailbox(PRM_CMD_ALLOC_UAR, 0)));
	assert_null(mlx5sig_cq_next(&rig.cq));
	assert_memory_equal(&rig.data, &rig.before, sizeof(rig.data));
	rig_run();
	rig_assert_written(rig.data.dst, rig.data.src, 64);
}

static void
assert_error_cqe(uint32_t wqe_index, enum prm_syndrome syndrome)
{
	const struct prm_error_cqe cqe = prm_error_cqe_load(rig_cqe(PRM_CQE_REQUESTER_ERROR));

	assert_int_equal(cqe.wqe_index, wqe_index);
	assert_int_equal(cqe.wqe_opcode, PRM_OPCODE_RDMA_WRITE);
	assert_int_equal(cqe.syndrome, syndrome);
}

static void
flushed_wqes_complete_as_their_mode_says(void **state __rte_unused)
{
	rig_write(rig.key + 1, 0, rig_sge(rig.data.src, 64));
	PRM_SET(prm_ctrl, rig.sq.last_wqe, cqe_mode, PRM_CQE_ON_FIRST_ERROR);
	post_copy(PRM_CQE_ON_ERROR);
	post_copy(PRM_CQE_ON_FIRST_ERROR);
	post_copy(PRM_CQE_ALWAYS);
	post_copy(PRM_CQE_ALWAYS_WITH_EVENT);
	rig_doorbell(rig.uar);
	rig_assert_reason("there is no key");
	assert_error_cqe(0, PRM_SYNDROME_REMOTE_ACCESS);
	assert_error_cqe(1, PRM_SYNDROME_FLUSHED);
	assert_error_cqe(3, PRM_SYNDROME_FLUSHED);
	assert_error_cqe(4, PRM_SYNDROME_FLUSHED);
	assert_null(mlx5sig_cq_next(&rig.cq));
	assert_memory_equal(&rig.data, &rig.before, sizeof(rig.data));
}

static void
the_error_state_flushes_what_was_posted(void **state __rte_unused)
{
	post_copy(PRM_CQE_ALWAYS);
	rig_doorbell(rig.uar + 1);
	rig_command(rig_header_mailbox(PRM_CMD_2ERR_QP, rig.sq.qpn));
	assert_error_cqe(0, PRM_SYNDROME_FLUSHED);
	assert_memory_equal(&rig.data, &rig.before, sizeof(rig.data));
}

/* Asks for one CQE more than there is room for. Returns the CQ's status. */
static unsigned int
overrun_cq(void)
{
	for (int i = 0; i < RING_ENTRIES; i++)
		mlx5sig_wqe_nop(&rig.sq, RIG_SIGNALLED, 1);
	rig_doorbell(rig.uar);
	assert_string_equal(rig.reason, "");
	mlx5sig_wqe_nop(&rig.sq, RIG_SIGNALLED, 1);
	rig_doorbell(rig.uar);
	if (!rig.options.ignore_overrun)
		rig_assert_reason("has overflowed");
	rig_command(rig_header_mailbox(PRM_CMD_QUERY_CQ, rig.cqn));
	return PRM_GET(prm_cqc, rig.out + PRM_HEADER_SIZE, status);
}

static void
a_full_cq_overflows_and_keeps_its_entries(void **state __rte_unused)
{
	assert_int_equal(overrun_cq(), PRM_CQ_STATUS_OVERFLOW);
	assert_int_equal(rig_qp_state(), PRM_QP_ERROR);
	for (int i = 0; i < RING_ENTRIES; i++)
		assert_int_equal(PRM_GET(prm_cqe, rig_cqe(PRM_CQE_REQUESTER), wqe_index), i);
	assert_null(mlx5sig_cq_next(&rig.cq));
}

static void
a_cq_that_ignores_overrun_is_overwritten(void **state __rte_unused)
{
	RIG_OPEN(.ignore_overrun = true);
	assert_int_equal(overrun_cq(), 0);
	assert_int_equal(rig_qp_state(), PRM_QP_RTS);
	assert_int_equal(PRM_GET(prm_cqe, rig.rings.cq, wqe_index), RING_ENTRIES);
	assert_int_equal(PRM_GET(prm_cqe, rig.rings.cq, owner), 1);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(a_nop_skips_its_segments_whatever_they_hold),
		rig_test(the_wqe_index_wraps_at_16_bits),
		rig_test(a_doorbell_on_another_page_is_dropped),
		rig_test(flushed_wqes_complete_as_their_mode_says),
		rig_test(the_error_state_flushes_what_was_posted),
		rig_test(a_full_cq_overflows_and_keeps_its_entries),
		rig_test(a_cq_that_ignores_overrun_is_overwritten),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
