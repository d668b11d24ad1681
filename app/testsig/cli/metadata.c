/* SPDX-License-Identifier: BSD-3-Clause */

/* Lays out a block's metadata, and explains the formats that cannot be built. */

#include "cli/metadata.h"

#include <inttypes.h>
#include <stdio.h>

#define DIF_GUARD_BYTES 2
#define EXPLAIN(problem, ...) \
	(snprintf((problem)->text, sizeof((problem)->text), __VA_ARGS__), false)

static bool
is_t10dif(const struct block_options *options)
{
	return options->sig == RTE_PMD_MLX5SIG_T10DIF || options->sig == RTE_PMD_MLX5SIG_T10DIF_IP;
}

static unsigned int
guard_size(const struct block_options *options)
{
	if (options->sig == RTE_PMD_MLX5SIG_NVME32)
		return sizeof(uint32_t);
	if (options->sig == RTE_PMD_MLX5SIG_NVME64)
		return sizeof(uint64_t);
	return is_t10dif(options) ? DIF_GUARD_BYTES : rte_pmd_mlx5sig_field_size(options->sig);
}

struct metadata_layout
metadata_layout(const struct block_options *options)
{
	const unsigned int field_size = rte_pmd_mlx5sig_field_size(options->sig);
	const unsigned int size = options->metadata != 0 ? options->metadata : field_size;

	return (struct metadata_layout){
		.size = size,
		.field_offset = options->pi_first ? 0 : size - field_size,
		.field_size = field_size,
		.guard_size = guard_size(options),
		.ref_tag_size = metadata_ref_tag_size(options),
	};
}

bool
metadata_is_size(uint64_t value)
{
	return value == 8 || value == 16 || value == 64 || value == MAX_METADATA_BYTES;
}

enum rte_pmd_mlx5sig_seed
metadata_standard_seed(const struct block_options *options)
{
	return is_t10dif(options) ? RTE_PMD_MLX5SIG_SEED_ZERO : RTE_PMD_MLX5SIG_SEED_ONES;
}

/* One of the options in use that only protection information has, or NULL. */
static const char *
option_that_needs_tags(const struct block_options *options)
{
	if (options->metadata != 0)
		return "metadata";
	if (options->pi_first)
		return "pi-first";
	if (options->pi_type > 1 || BLOCK_OPTION_IS_GIVEN(options, pi_type))
		return "pi-type";
	if (options->ref_tag != 0 || BLOCK_OPTION_IS_GIVEN(options, ref_tag))
		return "ref-tag";
	return NULL;
}

static bool
guard_is_possible(const struct block_options *options, const char *prefix,
		  struct metadata_problem *problem)
{
	const unsigned int before = metadata_layout(options).field_offset;
	const uint64_t covered = options->block_size + before;

	if (covered > MAX_BLOCK_SIZE)
		return EXPLAIN(
			problem,
			"%smetadata %" PRIu64
			": with the field last, the guard would cover %" PRIu64
			" + %u bytes, and the adapter's largest block has %d; use %spi-first, or less metadata",
			prefix, options->metadata, options->block_size, before, MAX_BLOCK_SIZE,
			prefix);
	if (!is_t10dif(options) && options->seed == RTE_PMD_MLX5SIG_SEED_ZERO)
		return EXPLAIN(problem, "%sseed 0: the guard of %s starts from ones; leave it out",
			       prefix, sig_names[options->sig]);
	if (is_t10dif(options) && options->seed == RTE_PMD_MLX5SIG_SEED_ONES &&
	    !options_is_block_size(covered))
		return EXPLAIN(
			problem,
			"%sseed ones: the adapter guards %" PRIu64
			" + %u bytes only with zeros in front, which would change that guard; leave it out, or use %spi-first",
			prefix, options->block_size, before, prefix);
	return true;
}

bool
metadata_is_possible(const struct block_options *options, const char *prefix,
		     struct metadata_problem *problem)
{
	const struct metadata_layout layout = metadata_layout(options);
	const char *sig = sig_names[options->sig];

	if (!metadata_has_tags(options)) {
		const char *option = option_that_needs_tags(options);

		return option == NULL ||
		       EXPLAIN(problem,
			       "%s%s needs a signature with tags, and %s has no tags; choose t10dif, t10dif-ip, nvme32 or nvme64",
			       prefix, option, sig);
	}
	if (layout.size < layout.field_size)
		return EXPLAIN(
			problem,
			"%smetadata %u has no room for the %u-byte field of %s; give %u or more",
			prefix, layout.size, layout.field_size, sig, layout.field_size);
	if (options->ref_tag != metadata_cut_to_ref_tag(options, options->ref_tag))
		return EXPLAIN(problem,
			       "%sref-tag %" PRIu64
			       ": the reference tag of %s has %u bits; give at most %" PRIu64,
			       prefix, options->ref_tag, sig, layout.ref_tag_size * CHAR_BIT,
			       metadata_cut_to_ref_tag(options, UINT64_MAX));
	return guard_is_possible(options, prefix, problem);
}
