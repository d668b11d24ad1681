/* SPDX-License-Identifier: BSD-3-Clause */

/* Looks through all device arguments for files to protect and for conflicts with the options. */

#include "dev/devargs.h"

#include <stdlib.h>
#include <string.h>

#include <rte_kvargs.h>
#include <rte_pmd_mlx5sig.h>

#include "cli/report.h"
#include "io/file.h"

typedef int visit_fn(const char *key, const char *value, const void *context);

static int
visit_list(const char *text, visit_fn *visit, const void *context)
{
	struct rte_kvargs *list;
	int ret = 0;

	if (text == NULL || strchr(text, '=') == NULL)
		return 0;
	list = rte_kvargs_parse(text, NULL);
	if (list == NULL)
		return FAIL(
			"cannot read '%s': give at most %d device arguments, as key=value,key=value",
			text, RTE_KVARGS_MAX);
	for (unsigned int i = 0; ret == 0 && i < list->count; i++)
		if (list->pairs[i].value != NULL)
			ret = visit(list->pairs[i].key, list->pairs[i].value, context);
	rte_kvargs_free(list);
	return ret;
}

/* However an EAL option is spelled, a device's arguments follow its name and a comma. */
static int
visit_all(const struct device_options *options, visit_fn *visit, const void *context)
{
	for (int i = 0; i < options->eal_arg_count; i++) {
		const char *comma = strchr(options->eal_args[i], ',');

		if (comma != NULL && visit_list(comma + 1, visit, context) != 0)
			return -1;
	}
	if (visit_list(getenv("SOFTHCA_DEVARGS"), visit, context) != 0)
		return -1;
	return visit_list(options->devargs, visit, context);
}

static int
reserve_file(const char *key, const char *value, const void *context __rte_unused)
{
	static const struct {
		const char *key;
		bool is_output;
	} known[] = {
		{ "kek_file", false },
		{ "credential_file", false },
		{ "wcs_file", false },
		/* Of DPDK's net_pcap. */
		{ "rx_pcap", false },
		{ "tx_pcap", true },
	};

	for (size_t i = 0; i < RTE_DIM(known); i++)
		if (strcmp(key, known[i].key) == 0)
			return file_reserve(known[i].key, value, known[i].is_output);
	return 0;
}

int
devargs_reserve_files(const struct device_options *options)
{
	const char *capture = getenv("SOFTHCA_CAPTURE");

	if (capture != NULL && file_reserve("softhca-run --capture", capture, true) != 0)
		return -1;
	for (int i = 0; i < options->eal_arg_count; i++) {
		const char *word = options->eal_args[i];

		/* The EAL options end at "--", so there is always a next word. */
		if (strncmp(word, "-d", 2) == 0 &&
		    file_reserve("-d", word[2] != '\0' ? word + 2 : options->eal_args[i + 1],
				 false) != 0)
			return -1;
	}
	return visit_all(options, reserve_file, NULL);
}

static int
check_block_argument(const char *key, const char *value, const void *context)
{
	const struct block_options *options = context;
	const uint64_t unit = options->block_size +
			      (options->encrypt_sig ? rte_pmd_mlx5sig_field_size(options->sig) : 0);
	const uint64_t given = strtoull(value, NULL, 0);

	if (strcmp(key, "bench_sig") == 0 && strcasecmp(value, "none") != 0)
		return FAIL(
			"device argument bench_sig=%s contradicts --sig, which chooses the signature here; leave it out",
			value);
	/* With a signature, 0 leaves the unit to the block. */
	if (strcmp(key, "data_unit") == 0 && given != unit &&
	    (given != 0 || options->sig == RTE_PMD_MLX5SIG_NONE))
		return FAIL(
			"device argument data_unit=%s contradicts --block, by which a data unit has %" PRIu64
			" bytes; leave it out",
			value, unit);
	return 0;
}

int
devargs_check_blocks(const struct device_options *options, const struct block_options *blocks)
{
	return visit_all(options, check_block_argument, blocks);
}

static int
check_key_check_unit(const char *key, const char *value, const void *context)
{
	const size_t *unit = context;
	const uint64_t given = strtoull(value, NULL, 0);

	if (strcmp(key, "data_unit") != 0 || given == 0 || given == *unit)
		return 0;
	return FAIL(
		"device argument data_unit=%s would also hold for the key check of a protected file, which is a data unit of %zu bytes; leave it out, as --block sets the unit",
		value, *unit);
}

int
devargs_check_key_check(const struct device_options *options, size_t unit)
{
	return visit_all(options, check_key_check_unit, &unit);
}
