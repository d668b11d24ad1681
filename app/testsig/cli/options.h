/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef TESTSIG_OPTIONS_H
#define TESTSIG_OPTIONS_H

/* The command line: commands and their options. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_FILES 2
#define MAX_BENCH_QUEUE_PAIRS 16
#define MAX_BENCH_OBJECTS 1024 /* Sessions, or regions. */
#define BLOCK_SIZES "512, 520, 4048, 4096 or 4160"

enum direction {
	DIRECTION_PROTECT,
	DIRECTION_RECOVER,
	DIRECTION_VERIFY
};
enum cipher {
	CIPHER_UNSET,
	CIPHER_NONE,
	CIPHER_AES_128_XTS,
	CIPHER_AES_256_XTS
};
enum decode_kind {
	DECODE_AUTO,
	DECODE_WQE,
	DECODE_CQE,
	DECODE_COMMAND,
	DECODE_REPLY,
	DECODE_EXCHANGE,
	DECODE_RECV,
	DECODE_SRQ_RECV,
	DECODE_MMO_RESULT,
	DECODE_GCM_METADATA
};

/* The words of the command line, indexed by value. */
extern const char *const direction_names[];
extern const char *const cipher_names[];
extern const char *const sig_names[];

/* A command takes the options of the groups that it names. */
enum option_group {
	OPTIONS_GENERAL = 1 << 0,
	OPTIONS_BLOCK = 1 << 1,
	OPTIONS_FILE = 1 << 2,
	OPTIONS_BENCH = 1 << 3,
	OPTIONS_GZIP = 1 << 4,
	OPTIONS_COMPRESS = 1 << 5,
	OPTIONS_DECODE = 1 << 6,
	OPTIONS_SHELL = 1 << 7,
	OPTIONS_DECOMPRESS = 1 << 8,
};

struct options {
	char **eal_args;
	int eal_arg_count;
	unsigned int eal_mib; /* DPDK's memory if there are no EAL options. */
	const char *files[MAX_FILES];
	uint64_t given; /* A bit for each option of the command line; see OPTION_IS_GIVEN(). */

	const char *devargs;
	bool json;
	bool help;
	bool version;

	const char *key_file;
	uint64_t block;
	uint64_t sig; /* enum rte_pmd_mlx5sig_kind */
	uint64_t seed; /* enum rte_pmd_mlx5sig_seed */
	uint64_t lba;
	uint64_t app_tag;
	uint64_t tweak_step;
	bool encrypt_sig;

	bool raw;
	const char *pi_file;
	bool pad;
	bool keep_going;

	uint64_t level;

	uint64_t kind; /* enum decode_kind */
	uint64_t transport; /* enum prm_transport */
	bool hide_secrets;

	uint64_t direction; /* enum direction */
	uint64_t cipher; /* enum cipher */
	uint64_t op_size; /* 0 if not given */
	uint64_t working_set_mib;
	uint64_t queue_pairs; /* 0 if not given */
	uint64_t descriptors;
	uint64_t sessions;
	uint64_t regions;

	const char *cmdline_file;
	uint64_t stats_period;
};

struct option_spec {
	enum option_group group;
	const char *name;
	const char *argument; /* As the help shows it; NULL for a flag. */
	size_t offset; /* Of its member in struct options. */
	int (*parse)(const struct option_spec *spec, const char *text, void *member);
	uint64_t min, max;
	const char *const *words;
	const char *help;
};

struct command {
	const char *name;
	const char *files; /* As the help shows them. */
	int min_files;
	int max_files;
	unsigned int groups;
	const char *help;
	/* Leaves its outcome in the report. */
	void (*run)(const struct options *options);
};

/*
 * Gives the command to run; NULL after an error, --help or --version.
 * The list of commands ends with an empty one.
 */
const struct command *options_parse(struct options *options, const struct command *commands,
				    int argc, char **argv);

bool options_is_given(const struct options *options, size_t member_offset);
#define OPTION_IS_GIVEN(options, member) options_is_given(options, offsetof(struct options, member))

/* Takes the block options and the cipher of a file's header. Refuses given ones that differ. */
int options_adopt_blocks(struct options *options, const struct options *stored, const char *file);

bool options_is_block_size(uint64_t value);
bool options_read_block_size(const char *text, uint64_t *value);

/* Whether the signature is T10-DIF. */
bool options_have_tags(const struct options *options);

/* Refuses block options that contradict each other or the job. */
int options_check_blocks(const struct options *options, enum direction direction, bool has_key);

#endif
