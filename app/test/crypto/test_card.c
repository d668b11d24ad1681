/* SPDX-License-Identifier: BSD-3-Clause */

/* Naming a card, and being told why it cannot be used. Runs under softhca-run. */

#include <infiniband/verbs.h>

#include "trial.h"

static void
card_is_found_by_its_name_or_its_address(void **state __rte_unused)
{
	static const char *const names[] = { "ibdev=mlx5_0", "pci=0000:03:00.0", "pci=03:00.0",
					     "ibdev=mlx5_0,pci=03:00.0,cqe_size=128,sq_db_nc=1" };

	FOR_EACH(args, names) {
		struct device *dev = device_open(*args, 8);

		RUN(dev, PROTECT_JOB, .len = 4096);
		device_remove(dev);
	}
}

static void
refusal_says_what_is_missing_and_nothing_falls_back(void **state __rte_unused)
{
	static const struct {
		const char *args;
		const char *denied;
		const char *words[2];
	} cases[] = {
		{ "ibdev=mlx5_7", "", { "no RDMA device mlx5_7", "has mlx5_0" } },
		{ "pci=04:00.0", "", { "no RDMA device at 0000:04:00.0", "has mlx5_0" } },
		{ "ibdev=mlx5_0,pci=04:00.0", "", { "mlx5_0 at 0000:04:00.0", "has mlx5_0" } },
		{ "ibdev=", "", { "ibdev", "ibv_devices" } },
		{ "pci=three", "", { "three", "0000:03:00.0" } },
		{ "ibdev=mlx5_0", "permission", { "no permission", "/dev/infiniband/uverbs0" } },
		{ "ibdev=mlx5_0", "devx", { "without DevX", "UCTX_EN" } },
		{ "ibdev=mlx5_0,model=bf2", "", { "model", "softhca-run --devargs" } },
		{ "cmd_fd=0", "", { "cmd_fd", "pd_handle" } },
		{ "cmd_fd=999,pd_handle=0", "", { "cmd_fd=999", "open mlx5 context" } },
	};

	FOR_EACH(c, cases) {
		const struct device *dev;

		setenv("SOFTHCA_DENY", c->denied, 1);
		dev = device_probe(c->args);
		unsetenv("SOFTHCA_DENY");
		assert_null(dev);
		assert_logged(c->words[0], c->words[1]);
		assert_int_equal(rte_cryptodev_count(), 0);
	}
}

static void
applications_context_and_pd_are_shared_and_stay_its_own(void **state __rte_unused)
{
	struct ibv_device **list = ibv_get_device_list(NULL);
	struct ibv_context *context = ibv_open_device(list[0]);
	struct ibv_pd *pd = ibv_alloc_pd(context);
	struct device *dev;

	assert_null(device_probe(text("cmd_fd=%d,pd_handle=%u", context->cmd_fd, pd->handle + 99)));
	assert_logged("cannot import pd_handle");
	dev = device_open(text("cmd_fd=%d,pd_handle=%u", context->cmd_fd, pd->handle), 8);
	RUN(dev, PROTECT_JOB, .len = 4096);
	assert_int_equal(ibv_dealloc_pd(pd), EBUSY);
	device_remove(dev);
	assert_int_equal(ibv_dealloc_pd(pd), 0);
	assert_int_equal(ibv_close_device(context), 0);
	ibv_free_device_list(list);
}

static const struct CMUnitTest tests[] = {
	TEST(card_is_found_by_its_name_or_its_address),
	TEST(refusal_says_what_is_missing_and_nothing_falls_back),
	TEST(applications_context_and_pd_are_shared_and_stay_its_own),
};

TEST_MAIN(tests)
