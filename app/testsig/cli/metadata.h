/* SPDX-License-Identifier: BSD-3-Clause */

/* What the block options say about a block's metadata, and about the field in it. */

#ifndef TESTSIG_CLI_METADATA_H
#define TESTSIG_CLI_METADATA_H

#include <limits.h>

#include <rte_pmd_mlx5sig.h>

#include "cli/options.h"

#define METADATA_SIZES "8, 16, 64 or 128"
#define MAX_METADATA_BYTES 128
#define APP_TAG_BYTES 2
/* NVMe's protection type whose reference tag neither counts nor is checked. */
#define PI_TYPE_FIXED 3

/* A field starts with its guard. If it has tags, the application tag follows that. */
struct metadata_layout {
	unsigned int size; /* For each block, with the field. */
	unsigned int field_offset;
	unsigned int field_size;
	unsigned int guard_size; /* A plain CRC is all guard. */
	unsigned int ref_tag_size; /* It ends the field. */
};

struct metadata_problem {
	char text[256];
};

/* 0 for a signature without tags. */
static inline unsigned int
metadata_ref_tag_size(const struct block_options *options)
{
	switch (options->sig) {
	case RTE_PMD_MLX5SIG_T10DIF:
	case RTE_PMD_MLX5SIG_T10DIF_IP:
		return 4;
	case RTE_PMD_MLX5SIG_NVME32:
		return 8;
	case RTE_PMD_MLX5SIG_NVME64:
		return 6;
	default:
		return 0;
	}
}

static inline bool
metadata_has_tags(const struct block_options *options)
{
	return metadata_ref_tag_size(options) > 0;
}

/* The low bits of a number, as many as the reference tag has. */
static inline uint64_t
metadata_cut_to_ref_tag(const struct block_options *options, uint64_t number)
{
	const unsigned int bits = metadata_ref_tag_size(options) * CHAR_BIT;

	return bits == 0 ? 0 : number & (UINT64_MAX >> (64 - bits));
}

struct metadata_layout metadata_layout(const struct block_options *options);

bool metadata_is_size(uint64_t value);

/* What RTE_PMD_MLX5SIG_SEED_STANDARD means for the signature. */
enum rte_pmd_mlx5sig_seed metadata_standard_seed(const struct block_options *options);

/*
 * Whether the driver can build the format. If not, this says why, and names each option after the
 * prefix: "--" on the command line, and "set " in the shell.
 */
bool metadata_is_possible(const struct block_options *options, const char *prefix,
			  struct metadata_problem *problem);

#endif
