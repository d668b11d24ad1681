/* SPDX-License-Identifier: BSD-3-Clause */

/* The command line: commands and their options. */

#ifndef TESTSIG_CLI_OPTIONS_H
#define TESTSIG_CLI_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_FILES 2
#define MAX_BENCH_QUEUE_PAIRS 16
#define MAX_BENCH_OBJECTS 1024 /* Sessions, or regions. */
#define DEFAULT_DESCRIPTORS 64
#define BLOCK_SIZES "512, 520, 4048, 4096 or 4160"
#define MAX_BLOCK_SIZE 4160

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
extern const char *const sig_names[]; /* NULL for a kind that is no choice. */

/* The name of any enum rte_pmd_mlx5sig_kind; NULL past the last. */
const char *sig_kind_name(uint64_t kind);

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

/* How DPDK is started, and which device is made. */
struct device_options {
	char **eal_args;
	int eal_arg_count;
	unsigned int eal_mib; /* DPDK's memory if there are no EAL options. */
	const char *devargs;
};

/* How blocks are encrypted and signed. */
struct block_options {
	uint64_t given; /* A copy of options.given, for BLOCK_OPTION_IS_GIVEN(). */
	uint64_t cipher; /* enum cipher */
	uint64_t block_size;
	uint64_t sig; /* enum rte_pmd_mlx5sig_kind */
	uint64_t seed; /* enum rte_pmd_mlx5sig_seed */
	uint64_t lba;
	uint64_t ref_tag; /* Of block 0. Unless it is given, the low bits of lba. */
	uint64_t app_tag;
	uint64_t pi_type;
	uint64_t metadata; /* Bytes for each block; 0 for the field alone. */
	uint64_t tweak_step;
	bool pi_first;
	bool encrypt_sig;
	const char *pi_file; /* If set, the fields lie apart from the data. */
};

struct protect_options {
	bool raw;
	bool pad;
	bool allow_unwritten;
};

struct compress_options {
	uint64_t level;
};

struct decode_options {
	uint64_t kind; /* enum decode_kind */
	uint64_t transport; /* enum prm_transport */
	bool hide_secrets;
};

struct bench_options {
	uint64_t direction; /* enum direction */
	uint64_t op_size; /* 0 if not given */
	uint64_t working_set_mib;
	uint64_t queue_pairs; /* 0 if not given */
	uint64_t descriptors;
	uint64_t sessions;
	uint64_t regions;
};

struct shell_options {
	const char *cmdline_file;
	uint64_t stats_period;
};

/*
 * The whole command line. Only the commands see it; io/ and dev/ get the part that they need.
 * Numbers and choices are all uint64_t, so that one parser sets any.
 */
struct options {
	uint64_t given; /* A bit for each option that the command line has. */
	const char *files[MAX_FILES];
	const char *key_file;
	bool keep_going;
	bool json;
	bool help;
	bool version;

	struct device_options device;
	struct block_options blocks;
	struct protect_options protect;
	struct compress_options compress;
	struct decode_options decode;
	struct bench_options bench;
	struct shell_options shell;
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

bool options_block_is_given(const struct block_options *options, size_t member_offset);
#define BLOCK_OPTION_IS_GIVEN(options, member) \
	options_block_is_given(options, offsetof(struct block_options, member))

/* Takes the block options and the cipher of a file's header. Refuses given ones that differ. */
int options_adopt_blocks(struct block_options *options, const struct block_options *stored,
			 const char *file);

bool options_is_block_size(uint64_t value);
bool options_read_block_size(const char *text, uint64_t *value);

/* The reference tag follows, unless the user gave one. */
void options_set_lba(struct block_options *options, uint64_t lba);

/* Refuses block options that contradict each other or the job. */
int options_check_blocks(const struct block_options *options, enum direction direction,
			 bool has_key);

#endif
