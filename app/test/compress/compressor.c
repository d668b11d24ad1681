/* SPDX-License-Identifier: BSD-3-Clause */

/* Opens compress devices and makes xforms, for the tests. */

#include <rte_bus_vdev.h>

#include "compressor.h"

const char *const every_compressor[6] = {
	"model=soft,exec=inline", "model=bf2,exec=inline", "model=bf3,exec=inline",
	"model=soft,exec=thread", "model=bf2,exec=thread", "model=bf3,exec=thread",
};

static struct compressor compressors[4];

/* The library takes no calls for a device whose number is not below the count of devices. */
static void
remove_compressors(void)
{
	for (size_t i = RTE_DIM(compressors); i-- > 0;) {
		if (compressors[i].exists)
			compressor_remove(&compressors[i]);
	}
}

struct compressor *
compressor_probe(const char *args)
{
	struct compressor *dev = compressors;
	int id;

	test_defer(remove_compressors);
	while (dev->exists)
		assert_true(++dev < compressors + RTE_DIM(compressors));
	snprintf(dev->name, sizeof(dev->name), "compress_mlx5sig%d", (int)(dev - compressors));
	if (harness_vdev_init(dev->name, args) != 0)
		return NULL;
	id = rte_compressdev_get_dev_id(dev->name);
	assert_true(id >= 0);
	dev->id = id;
	dev->exists = true;
	return dev;
}

int
compressor_configure(struct compressor *dev, uint16_t queues)
{
	struct rte_compressdev_config config = {
		.socket_id = SOCKET_ID_ANY,
		.nb_queue_pairs = queues,
		.max_nb_priv_xforms = MAX_XFORMS,
	};

	return rte_compressdev_configure(dev->id, &config);
}

int
compressor_start(struct compressor *dev, uint16_t queues, uint32_t depth)
{
	int ret = compressor_configure(dev, queues);

	for (uint16_t queue = 0; ret == 0 && queue < queues; queue++)
		ret = rte_compressdev_queue_pair_setup(dev->id, queue, depth, SOCKET_ID_ANY);
	return ret != 0 ? ret : rte_compressdev_start(dev->id);
}

struct compressor *
compressor_open(const char *args, uint32_t depth)
{
	struct compressor *dev = compressor_probe(args);

	if (dev == NULL || compressor_start(dev, 1, depth) != 0)
		fail_msg("no device with \"%s\":\n%s", args, log_text());
	log_clear();
	return dev;
}

void
compressor_close(struct compressor *dev)
{
	rte_compressdev_stop(dev->id);
	xforms_free(dev);
	assert_int_equal(rte_compressdev_close(dev->id), 0);
}

void
compressor_remove(struct compressor *dev)
{
	dev->exists = false;
	compressor_close(dev);
	assert_int_equal(rte_vdev_uninit(dev->name), 0);
}

struct rte_compressdev_stats
compressor_stats(const struct compressor *dev)
{
	struct rte_compressdev_stats stats;

	assert_int_equal(rte_compressdev_stats_get(dev->id, &stats), 0);
	return stats;
}

struct rte_pmd_mlx5sig_counters
compressor_counters(const struct compressor *dev)
{
	struct rte_pmd_mlx5sig_counters counters;

	assert_int_equal(rte_pmd_mlx5sig_counters_get(dev->name, &counters, sizeof(counters)), 0);
	return counters;
}

static uint16_t
enqueue(uint8_t id, uint16_t queue, void *ops, uint16_t count)
{
	return rte_compressdev_enqueue_burst(id, queue, ops, count);
}

static uint16_t
dequeue(uint8_t id, uint16_t queue, void *ops, uint16_t count)
{
	return rte_compressdev_dequeue_burst(id, queue, ops, count);
}

struct burst_queue
compressor_queue(const struct compressor *dev, uint16_t queue)
{
	return (struct burst_queue){ enqueue, dequeue, dev->id, queue };
}

void *
xform_try(struct compressor *dev, struct rte_comp_xform xform)
{
	void *made = NULL;

	assert_true(dev->xform_count < MAX_XFORMS);
	rte_errno = -rte_compressdev_private_xform_create(dev->id, &xform, &made);
	if (rte_errno != 0)
		return NULL;
	assert_non_null(made);
	dev->xforms[dev->xform_count++] = made;
	return made;
}

void *
xform_new(struct compressor *dev, struct rte_comp_xform xform)
{
	void *made = xform_try(dev, xform);

	harness_skip_if_card_lacks(made == NULL && rte_errno == ENOTSUP, log_text());
	if (made == NULL)
		fail_msg("no xform:\n%s", log_text());
	return made;
}

void
xforms_free(struct compressor *dev)
{
	while (dev->xform_count > 0) {
		void *xform = dev->xforms[--dev->xform_count];

		assert_int_equal(rte_compressdev_private_xform_free(dev->id, xform), 0);
	}
}
