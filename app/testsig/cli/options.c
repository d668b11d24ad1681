/* SPDX-License-Identifier: BSD-3-Clause */

/* The table of options, its parser over getopt_long(), and the checks of the block options. */

#include "cli/options.h"

#include <assert.h>
#include <getopt.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "decode/prm_decode.h"
#include "util/text.h"
#include <rte_pmd_mlx5sig.h>
#include <rte_version.h>

#include "cli/help.h"
#include "cli/metadata.h"
#include "cli/report.h"

#define FIRST_OPTION_CODE 256 /* Past every short option. */

const char *const direction_names[] = {
	[DIRECTION_PROTECT] = "protect",
	[DIRECTION_RECOVER] = "recover",
	[DIRECTION_VERIFY] = "verify",
};

const char *const cipher_names[] = {
	[CIPHER_NONE] = "none",
	[CIPHER_AES_128_XTS] = "aes-128-xts",
	[CIPHER_AES_256_XTS] = "aes-256-xts",
};

const char *const sig_names[] = {
	[RTE_PMD_MLX5SIG_NONE] = "none",	   [RTE_PMD_MLX5SIG_T10DIF] = "t10dif",
	[RTE_PMD_MLX5SIG_T10DIF_IP] = "t10dif-ip", [RTE_PMD_MLX5SIG_CRC32] = "crc32",
	[RTE_PMD_MLX5SIG_CRC32C] = "crc32c",	   [RTE_PMD_MLX5SIG_CRC64] = "crc64",
	[RTE_PMD_MLX5SIG_NVME32] = "nvme32",	   [RTE_PMD_MLX5SIG_NVME64] = "nvme64",
};

const char *
sig_kind_name(uint64_t kind)
{
	if (kind == RTE_PMD_MLX5SIG_MESSAGE_CRC32C)
		return "message-crc32c";
	return kind < RTE_DIM(sig_names) ? sig_names[kind] : NULL;
}

static const char *const seed_names[] = {
	[RTE_PMD_MLX5SIG_SEED_ZERO] = "0",
	[RTE_PMD_MLX5SIG_SEED_ONES] = "ones",
};

static const char *const kind_names[] = {
	[DECODE_AUTO] = "auto",
	[DECODE_WQE] = "wqe",
	[DECODE_CQE] = "cqe",
	[DECODE_COMMAND] = "command",
	[DECODE_REPLY] = "reply",
	[DECODE_EXCHANGE] = "exchange",
	[DECODE_RECV] = "recv",
	[DECODE_SRQ_RECV] = "srq-recv",
	[DECODE_MMO_RESULT] = "mmo-result",
	[DECODE_GCM_METADATA] = "gcm-metadata",
};

static const char *const transport_names[] = {
	[PRM_TRANSPORT_RC] = "rc", [PRM_TRANSPORT_XRC] = "xrc", [PRM_TRANSPORT_UD] = "ud",
	[PRM_TRANSPORT_DC] = "dc", [PRM_TRANSPORT_ETH] = "eth", [PRM_TRANSPORT_IPOIB] = "ipoib",
};

static const uint64_t block_sizes[] = { 512, 520, 4048, 4096, MAX_BLOCK_SIZE };

static int
parse_flag(const struct option_spec *spec __rte_unused, const char *text __rte_unused, void *member)
{
	*(bool *)member = true;
	return 0;
}

static int
parse_text(const struct option_spec *spec __rte_unused, const char *text, void *member)
{
	*(const char **)member = text;
	return 0;
}

static int
parse_number(const struct option_spec *spec, const char *text, void *member)
{
	uint64_t *value = member;

	if (mlx5sig_text_number(text, MLX5SIG_NUMBER_DECIMAL, value) && *value >= spec->min &&
	    *value <= spec->max)
		return 0;
	return FAIL("--%s '%s': give a whole number from %" PRIu64 " to %" PRIu64, spec->name, text,
		    spec->min, spec->max);
}

bool
options_is_block_size(uint64_t value)
{
	for (size_t i = 0; i < RTE_DIM(block_sizes); i++)
		if (value == block_sizes[i])
			return true;
	return false;
}

bool
options_read_block_size(const char *text, uint64_t *value)
{
	return mlx5sig_text_number(text, MLX5SIG_NUMBER_DECIMAL, value) &&
	       options_is_block_size(*value);
}

static int
parse_block_size(const struct option_spec *spec, const char *text, void *member)
{
	if (options_read_block_size(text, member))
		return 0;
	return FAIL("--%s '%s': choose " BLOCK_SIZES, spec->name, text);
}

static int
parse_metadata_size(const struct option_spec *spec, const char *text, void *member)
{
	uint64_t *value = member;

	if (mlx5sig_text_number(text, MLX5SIG_NUMBER_DECIMAL, value) && metadata_is_size(*value))
		return 0;
	return FAIL("--%s '%s': choose " METADATA_SIZES, spec->name, text);
}

static int
parse_word(const struct option_spec *spec, const char *text, void *member)
{
	char choices[128] = "";
	size_t len = 0;

	for (uint64_t i = spec->min; i <= spec->max; i++) {
		if (spec->words[i] == NULL)
			continue;
		if (strcasecmp(text, spec->words[i]) == 0) {
			*(uint64_t *)member = i;
			return 0;
		}
		len += snprintf(choices + len, sizeof(choices) - len, "%s%s",
				i == spec->min ? "" : ", ", spec->words[i]);
	}
	return FAIL("--%s '%s': choose one of %s", spec->name, text, choices);
}

#define MEMBER(name) offsetof(struct options, name)
#define FLAG(name) NULL, MEMBER(name), parse_flag
#define TEXT(name) MEMBER(name), parse_text
#define NUMBER(name, min, max) MEMBER(name), parse_number, min, max
#define WORD(name, words, first) MEMBER(name), parse_word, first, RTE_DIM(words) - 1, words

static const struct option_spec specs[] = {
	{ OPTIONS_BLOCK | OPTIONS_SHELL, "key-file", "F", TEXT(key_file),
	  .help = "AES-XTS key of 32 or 64 bytes, raw or as hex text;\n"
		  "48 or 80 if the adapter takes wrapped keys\n(none: signatures only;\nbench and shell have a built-in one)" },
	{ OPTIONS_BLOCK, "block", "N", MEMBER(blocks.block_size), parse_block_size,
	  .help = "data bytes in a block: " BLOCK_SIZES " (512)" },
	{ OPTIONS_BLOCK, "sig", "KIND", WORD(blocks.sig, sig_names, 0),
	  .help = "t10dif, t10dif-ip, nvme32 or nvme64, which have tags;\n"
		  "crc32, crc32c, crc64 or none (t10dif)" },
	{ OPTIONS_BLOCK, "metadata", "N", MEMBER(blocks.metadata), parse_metadata_size,
	  .help = "bytes with each block, the field among them:\n" METADATA_SIZES
		  " (8; 16 for nvme32 and nvme64)" },
	{ OPTIONS_BLOCK, "pi-first", FLAG(blocks.pi_first),
	  .help = "the field starts the metadata; otherwise it ends it, and\n"
		  "its guard also covers the metadata before it" },
	{ OPTIONS_BLOCK, "pi-type", "1|2|3", NUMBER(blocks.pi_type, 1, PI_TYPE_FIXED),
	  .help = "NVMe's protection type: the reference tag counts up for\n"
		  "1 and 2; for 3 it stays, and is not checked (1)" },
	{ OPTIONS_BLOCK, "seed", "0|ones", WORD(blocks.seed, seed_names, RTE_PMD_MLX5SIG_SEED_ZERO),
	  .help = "start of the checksum (0 for T10-DIF, ones for the rest)" },
	{ OPTIONS_BLOCK, "lba", "N", NUMBER(blocks.lba, 0, UINT64_MAX),
	  .help = "block i has tweak N + i (random; 0 for bare blocks)" },
	{ OPTIONS_BLOCK, "ref-tag", "N", NUMBER(blocks.ref_tag, 0, UINT64_MAX),
	  .help = "reference tag of block 0: 32 bits, 64 for nvme32 and 48\n"
		  "for nvme64 (the low bits of --lba)" },
	{ OPTIONS_BLOCK, "app-tag", "N", NUMBER(blocks.app_tag, 0, UINT16_MAX),
	  .help = "application tag (0)" },
	{ OPTIONS_BLOCK, "tweak-step", "N", NUMBER(blocks.tweak_step, 1, UINT32_MAX),
	  .help = "multiply each tweak by N; LUKS2 with 4096-byte sectors\nneeds 8 (1)" },
	{ OPTIONS_BLOCK, "encrypt-sig", FLAG(blocks.encrypt_sig),
	  .help = "sign first, then encrypt block and field as one unit\n(512 + 8 bytes only)" },

	{ OPTIONS_FILE, "raw", FLAG(protect.raw),
	  .help = "bare blocks as a drive holds them, with no header or\n"
		  "trailer; --pi-file and --sig none imply it" },
	{ OPTIONS_FILE, "pi-file", "F", TEXT(blocks.pi_file),
	  .help = "keep the metadata in a file of its own (DIX)" },
	{ OPTIONS_FILE, "allow-unwritten", FLAG(protect.allow_unwritten),
	  .help = "pass and count bare blocks whose field is all ones; with\n"
		  "a key, recover gives zeros for them" },
	{ OPTIONS_FILE, "pad", FLAG(protect.pad),
	  .help = "protect --raw: fill a short last block with zeros" },
	{ OPTIONS_FILE | OPTIONS_DECOMPRESS, "keep-going", FLAG(keep_going),
	  .help = "keep what could be read of bad data, and exit 1;\n"
		  "recover and verify also list every bad block" },

	{ OPTIONS_COMPRESS, "level", "N", NUMBER(compress.level, 1, 9),
	  .help = "1 is fastest, 9 smallest; only model=soft has levels (6)" },

	{ OPTIONS_DECODE, "kind", "KIND", WORD(decode.kind, kind_names, 0),
	  .help = "auto, wqe, cqe, command, reply, exchange (commands, each\n"
		  "followed by its reply), recv, srq-recv, mmo-result or\n"
		  "gcm-metadata (auto, which knows wqe, cqe and command)" },
	{ OPTIONS_DECODE, "transport", "T", WORD(decode.transport, transport_names, 0),
	  .help = "the QP of send WQEs: rc, xrc, ud, dc, eth or ipoib (rc)" },
	{ OPTIONS_DECODE, "hide-secrets", FLAG(decode.hide_secrets),
	  .help = "leave out keys, credentials, key tags and inline data" },

	{ OPTIONS_BENCH, "direction", "D", WORD(bench.direction, direction_names, 0),
	  .help = "protect, recover or verify (protect)" },
	{ OPTIONS_BENCH, "cipher", "C", WORD(blocks.cipher, cipher_names, CIPHER_NONE),
	  .help = "aes-256-xts, aes-128-xts or none (aes-256-xts)" },
	{ OPTIONS_BENCH, "op-size", "N", NUMBER(bench.op_size, 512, 2 << 20),
	  .help = "data bytes in an op: whole blocks, up to 2 MiB (4096)" },
	{ OPTIONS_BENCH, "working-set", "MiB", NUMBER(bench.working_set_mib, 0, 16384),
	  .help = "source plus destination; 0 stays in cache (0)" },
	{ OPTIONS_BENCH, "queue-pairs", "N", NUMBER(bench.queue_pairs, 1, MAX_BENCH_QUEUE_PAIRS),
	  .help = "run N queue pairs at once, each on a thread (1)" },
	{ OPTIONS_BENCH, "descriptors", "N", NUMBER(bench.descriptors, 32, 32768),
	  .help = "depth of a queue pair (64)" },
	{ OPTIONS_BENCH, "sessions", "N", NUMBER(bench.sessions, 1, MAX_BENCH_OBJECTS),
	  .help = "ops take turns among N sessions (1)" },
	{ OPTIONS_BENCH, "regions", "N", NUMBER(bench.regions, 1, MAX_BENCH_OBJECTS),
	  .help = "ops take turns among N registered regions (1)" },

	{ OPTIONS_SHELL, "cmdline-file", "F", TEXT(shell.cmdline_file),
	  .help = "run these commands before those of standard input" },
	{ OPTIONS_SHELL, "stats-period", "N", NUMBER(shell.stats_period, 0, 86400),
	  .help = "show the statistics of running traffic every N seconds" },

	{ OPTIONS_GENERAL, "devargs", "LIST", TEXT(device.devargs),
	  .help = "device arguments, such as model=bf2,exec=thread" },
	{ OPTIONS_GENERAL, "json", FLAG(json),
	  .help = "print the result as one JSON object on standard output" },
	{ OPTIONS_GENERAL, "version", FLAG(version), .help = "print the version" },
	{ OPTIONS_GENERAL, "help", FLAG(help), .help = "print this help" },
};

static_assert(RTE_DIM(specs) <= 64, "options->given has too few bits");

static bool
is_given(uint64_t given, const struct option_spec *spec)
{
	return (given >> (spec - specs) & 1) != 0;
}

static const struct command *
find_command(const struct command *commands, const char *name)
{
	for (; commands->name != NULL; commands++)
		if (strcmp(commands->name, name) == 0)
			return commands;
	return NULL;
}

/* Whether "--name" or "--name=value" spells the option out. */
static bool
spells_out(const char *word, const struct option_spec *spec)
{
	return strcspn(word, "=") == strlen("--") + strlen(spec->name);
}

struct operands {
	const char *words[1 + MAX_FILES]; /* The command, then its files. */
	int count;
};

static void
add_operand(struct operands *operands, const char *word)
{
	if (operands->count < (int)RTE_DIM(operands->words))
		operands->words[operands->count] = word;
	operands->count++;
}

/* Goes on after an error, so that a later --json still holds. */
static int
read_arguments(struct options *options, struct operands *operands, int argc, char **argv)
{
	struct option longs[RTE_DIM(specs) + 1] = { 0 };
	int ret = 0;

	for (size_t i = 0; i < RTE_DIM(specs); i++)
		longs[i] = (struct option){
			.name = specs[i].name,
			.has_arg = specs[i].argument != NULL ? required_argument : no_argument,
			.val = FIRST_OPTION_CODE + (int)i,
		};
	while (optind < argc) {
		const char *word = argv[optind];
		const int code = getopt_long(argc, argv, "-:h", longs, NULL);
		const int index = code - FIRST_OPTION_CODE;

		if (code == -1)
			break;
		if (code == 1) {
			add_operand(operands, optarg);
		} else if (code == 'h') {
			options->help = true;
		} else if (code == ':') {
			ret = FAIL("%s needs a value; see --help", word);
		} else if (code == '?' && optopt >= FIRST_OPTION_CODE) {
			ret = FAIL("'%s': this option takes no value", word);
		} else if (code == '?' || !spells_out(word, &specs[index])) {
			/* An abbreviation would break on the day that another option shares it. */
			ret = FAIL("unknown option '%s'; see --help", word);
		} else if (specs[index].parse == parse_text &&
			   is_given(options->given, &specs[index])) {
			/* A later number replaces an earlier one, but these might seem to add up.
			 */
			ret = FAIL("--%s is given twice, and only one would count; give it once",
				   specs[index].name);
		} else {
			const struct option_spec *spec = &specs[index];

			options->given |= UINT64_C(1) << index;
			ret |= spec->parse(spec, optarg, (char *)options + spec->offset);
		}
	}
	while (optind < argc)
		add_operand(operands, argv[optind++]);
	return ret;
}

/* EAL's options come first and end at "--". Gives -1 if there is no such mark. */
static int
count_eal_args(int argc, char **argv)
{
	if (argc > 1 && argv[1][0] == '-')
		for (int i = 1; i < argc; i++)
			if (strcmp(argv[i], "--") == 0)
				return i - 1;
	return -1;
}

static int
check_command(const struct command *command, const struct operands *operands,
	      const struct options *options)
{
	const int files = operands->count - 1;

	if (operands->count == 0)
		return FAIL("no command given; see --help");
	if (command == NULL)
		return FAIL("unknown command '%s'; see --help", operands->words[0]);
	for (size_t i = 0; i < RTE_DIM(specs); i++)
		if (is_given(options->given, &specs[i]) && (specs[i].group & command->groups) == 0)
			return FAIL("%s has no option --%s; see %s --help", command->name,
				    specs[i].name, command->name);
	if (files < command->min_files || files > command->max_files)
		return FAIL("too %s files; usage: dpdk-testsig %s [options] %s",
			    files < command->min_files ? "few" : "many", command->name,
			    command->files);
	return 0;
}

const struct command *
options_parse(struct options *options, const struct command *commands, int argc, char **argv)
{
	const int skipped = count_eal_args(argc, argv) + 1;
	const struct command *command = NULL;
	struct operands operands = { 0 };
	int ret;

	*options = (struct options){
		.device = { .eal_args = argv + 1,
			    .eal_arg_count = RTE_MAX(skipped - 1, 0),
			    .eal_mib = 128 },
		.blocks = { .block_size = 512,
			    .sig = RTE_PMD_MLX5SIG_T10DIF,
			    .pi_type = 1,
			    .tweak_step = 1 },
		.compress = { .level = 6 },
		.bench = { .descriptors = DEFAULT_DESCRIPTORS, .sessions = 1, .regions = 1 },
	};
	ret = read_arguments(options, &operands, argc - skipped, argv + skipped);
	options->blocks.given = options->given;
	options_set_lba(&options->blocks, options->blocks.lba);
	if (operands.count > 0)
		command = find_command(commands, operands.words[0]);
	if (ret == 0 && options->help) {
		help_print(commands, command, specs, RTE_DIM(specs));
		return NULL;
	}
	if (ret == 0 && options->version) {
		printf("dpdk-testsig %s (%s)\n", MLX5SIG_VERSION, rte_version());
		return NULL;
	}
	if (options->json)
		report_use_json();
	memcpy(options->files, operands.words + 1, sizeof(options->files));
	return ret == 0 && check_command(command, &operands, options) == 0 ? command : NULL;
}

bool
options_block_is_given(const struct block_options *options, size_t member_offset)
{
	for (const struct option_spec *spec = specs; spec < specs + RTE_DIM(specs); spec++)
		if (spec->offset == MEMBER(blocks) + member_offset)
			return is_given(options->given, spec);
	return false;
}

static int
contradicts(const struct option_spec *spec, uint64_t given, uint64_t stored, const char *file)
{
	if (spec->words != NULL)
		return FAIL("--%s %s: %s was protected with --%s %s; leave the option out",
			    spec->name, spec->words[given], file, spec->name, spec->words[stored]);
	return FAIL("--%s %" PRIu64 ": %s was protected with --%s %" PRIu64
		    "; leave the option out",
		    spec->name, given, file, spec->name, stored);
}

int
options_adopt_blocks(struct block_options *options, const struct block_options *stored,
		     const char *file)
{
	for (const struct option_spec *spec = specs; spec < specs + RTE_DIM(specs); spec++) {
		const void *theirs;
		void *member;

		if ((spec->group & OPTIONS_BLOCK) == 0 || spec->parse == parse_text)
			continue;
		member = RTE_PTR_ADD(options, spec->offset - MEMBER(blocks));
		theirs = RTE_PTR_ADD(stored, spec->offset - MEMBER(blocks));
		if (spec->parse == parse_flag) {
			if (*(bool *)member && !*(const bool *)theirs)
				return FAIL(
					"--%s: %s was protected without it; leave the option out",
					spec->name, file);
			*(bool *)member = *(const bool *)theirs;
			continue;
		}
		if (is_given(options->given, spec) &&
		    *(uint64_t *)member != *(const uint64_t *)theirs)
			return contradicts(spec, *(uint64_t *)member, *(const uint64_t *)theirs,
					   file);
		*(uint64_t *)member = *(const uint64_t *)theirs;
	}
	options->cipher = stored->cipher;
	return 0;
}

void
options_set_lba(struct block_options *options, uint64_t lba)
{
	options->lba = lba;
	if (!BLOCK_OPTION_IS_GIVEN(options, ref_tag))
		options->ref_tag = metadata_cut_to_ref_tag(options, lba);
}

int
options_check_blocks(const struct block_options *options, enum direction direction, bool has_key)
{
	const struct metadata_layout layout = metadata_layout(options);
	struct metadata_problem problem;

	if (!metadata_is_possible(options, "--", &problem))
		return FAIL("%s", problem.text);
	if (layout.size == 0 && direction == DIRECTION_VERIFY)
		return FAIL("--sig none leaves nothing to verify; name the signature of the data");
	if (layout.size == 0 && options->pi_file != NULL)
		return FAIL("--sig none has no fields for --pi-file; choose a signature");
	if (options->encrypt_sig && !has_key)
		return FAIL("--encrypt-sig needs a key; give --key-file");
	if (options->encrypt_sig && options->pi_file != NULL)
		return FAIL(
			"--encrypt-sig makes a field part of its block, so it cannot go with --pi-file");
	if (options->encrypt_sig && (options->block_size != 512 || layout.size != 8))
		return FAIL(
			"--encrypt-sig: the adapter signs and then encrypts only 512 + 8 bytes, not %" PRIu64
			" + %u; use --block 512 with t10dif, t10dif-ip or crc64, and no more metadata",
			options->block_size, layout.size);
	if (BLOCK_OPTION_IS_GIVEN(options, app_tag) && options->app_tag != 0 &&
	    !metadata_has_tags(options))
		report_warning("--app-tag has no effect: --sig %s has no tags",
			       sig_names[options->sig]);
	return 0;
}
