/* SPDX-License-Identifier: BSD-3-Clause */

/* Faults in running traffic. A command returns once its fault has fired and ops succeed again. */

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <rte_pmd_mlx5sig_common.h>

#include "cli/metadata.h"
#include "shell/shell.h"

#define POLL_SECONDS 0.001

/* A part of a protected block in which a bit can be flipped. */
struct byte_range {
	const char *name;
	uint32_t offset;
	uint32_t len;
};

static int
check_running(const struct shell *shell)
{
	return shell->traffic.is_running ? 0 : REFUSE("inject needs running traffic; type start");
}

static bool
goes_on(struct shell *shell)
{
	shell_idle(shell, -1, POLL_SECONDS);
	return shell->traffic.is_running && !shell->is_quitting;
}

static uint64_t
recoveries(const struct listed_device *device)
{
	struct rte_pmd_mlx5sig_counters counters = { 0 };

	if (device->is_ours)
		rte_pmd_mlx5sig_counters_get(device->name, &counters, sizeof(counters));
	return counters.recoveries;
}

struct before {
	uint64_t failures;
	uint64_t recoveries;
};

static struct before
begin(struct traffic *traffic)
{
	traffic_renew_reports(traffic);
	return (struct before){ traffic_health(traffic).failures,
				recoveries(traffic->config.device) };
}

static void
show_recovery(struct shell *shell, struct before before)
{
	struct traffic *traffic = &shell->traffic;
	struct health health;
	uint64_t failed;

	do
		health = traffic_health(traffic);
	while (health.is_failing && goes_on(shell));
	traffic_print_reports(traffic);
	failed = health.failures - before.failures;
	if (failed == 0)
		puts("No op failed: nothing checks that bit with these settings");
	else if (!health.is_failing)
		printf("Recovered: %" PRIu64 " op%s failed, and later ops succeed; %s\n", failed,
		       failed == 1 ? "" : "s",
		       recoveries(traffic->config.device) > before.recoveries ?
			       "the driver reset the queue pair" :
			       "the queue pair kept running");
}

static int
find_range(const struct traffic_config *config, enum flip_target target, struct byte_range *range)
{
	const bool has_tags = metadata_has_tags(&config->settings.blocks);
	const struct metadata_layout layout = metadata_layout(&config->settings.blocks);
	const uint32_t field = config->block_len + layout.field_offset;
	const struct byte_range ranges[] = {
		[FLIP_DATA] = { "data", 0, config->block_len },
		[FLIP_GUARD] = { "guard", field, layout.guard_size },
		[FLIP_APP_TAG] = { "app tag", field + layout.guard_size, APP_TAG_BYTES },
		[FLIP_REF_TAG] = { "ref tag", field + layout.field_size - layout.ref_tag_size,
				   layout.ref_tag_size },
	};

	*range = ranges[target];
	if (config->route == ROUTE_FORTH)
		return REFUSE("this traffic reads nothing back; stop, then set mode recover or "
			      "round-trip, or set check on");
	if (target != FLIP_DATA &&
	    (config->metadata_len == 0 || (target != FLIP_GUARD && !has_tags)))
		return REFUSE("this traffic has no %s; inject data, or run signature t10dif",
			      range->name);
	return 0;
}

int
inject_flip(struct shell *shell, const struct call *call)
{
	const struct traffic_config *config = &shell->traffic.config;
	struct worker *worker = &shell->traffic.workers[0];
	const uint64_t block = call->values[0], bit = call->values[1];
	struct before before;
	struct byte_range range;

	if (check_running(shell) != 0 || find_range(config, call->command->detail, &range) != 0)
		return -1;
	if (block >= config->blocks)
		return REFUSE("an op has no block %" PRIu64 "; choose 0 to %u", block,
			      config->blocks - 1);
	if (bit >= range.len * CHAR_BIT)
		return REFUSE("the %s has no bit %" PRIu64 "; choose 0 to %u", range.name, bit,
			      range.len * CHAR_BIT - 1);
	before = begin(&shell->traffic);
	printf("Flipping bit %" PRIu64 " of the %s of block %" PRIu64 " in the next op\n", bit,
	       range.name, block);
	worker->flip =
		(block * (config->block_len + config->metadata_len) + range.offset) * CHAR_BIT +
		bit;
	while (worker->flip != NO_FLIP)
		if (!goes_on(shell) && worker->flip != NO_FLIP)
			return REFUSE("the traffic ended before the bit was flipped");
	show_recovery(shell, before);
	return 0;
}

static void
expect_faults(struct traffic *traffic, bool expected)
{
	for (unsigned int i = 0; i < traffic->worker_count; i++)
		traffic->workers[i].expects_faults = expected;
}

static int
await_fault(struct shell *shell, struct before before)
{
	while (traffic_health(&shell->traffic).failures == before.failures)
		if (!goes_on(shell) && traffic_health(&shell->traffic).failures == before.failures)
			return REFUSE("the traffic ended before the fault struck");
	show_recovery(shell, before);
	return 0;
}

int
inject_fault(struct shell *shell, const struct call *call)
{
	struct traffic *traffic = &shell->traffic;
	const struct listed_device *device = traffic->config.device;
	const enum rte_pmd_mlx5sig_fault fault = call->command->detail;
	struct before before;
	int ret;

	if (check_running(shell) != 0)
		return -1;
	before = begin(traffic);
	expect_faults(traffic, true);
	if (device->is_ours && rte_pmd_mlx5sig_fault_inject(device->name, fault, 1, 0) == 0) {
		ret = await_fault(shell, before);
		rte_pmd_mlx5sig_fault_inject(device->name, fault, 0, 0);
	} else {
		ret = REFUSE("%s cannot stage faults; only softhca can", device->name);
	}
	expect_faults(traffic, false);
	return ret;
}
