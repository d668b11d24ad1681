/* SPDX-License-Identifier: BSD-3-Clause */

/* Prints --help: the headings and examples are here, and the options' own lines in options.c. */

#include "cli/help.h"

#include <stdio.h>
#include <string.h>

#include <rte_common.h>

static const struct {
	enum option_group group;
	const char *title;
} groups[] = {
	{ OPTIONS_BLOCK, "Block options (a protected file records them; bare blocks do not)" },
	{ OPTIONS_FILE, "Options of protect, recover and verify" },
	{ OPTIONS_COMPRESS, "Options of compress" },
	{ OPTIONS_DECOMPRESS, "Options of decompress" },
	{ OPTIONS_DECODE, "Options of decode" },
	{ OPTIONS_BENCH, "Options of bench" },
	{ OPTIONS_SHELL, "Options of shell (type help there for its commands)" },
	{ OPTIONS_GENERAL, "General options" },
};

/* The end of the help of the commands that name the group. */
static const struct {
	enum option_group group;
	const char *text;
} notes[] = {
	{ OPTIONS_FILE,
	  "A protected file describes itself: recover needs only the key, and checks it.\n"
	  "Bare blocks hold no check of the key or of their number. Example:\n"
	  "  $ head -c 64 /dev/urandom > key\n"
	  "  $ dpdk-testsig protect --key-file key disk.img disk.sig\n"
	  "  $ dpdk-testsig recover --key-file key disk.sig copy.img\n"
	  "  $ dpdk-testsig verify --raw --block 4096 --metadata 64 --allow-unwritten dump" },
	{ OPTIONS_GZIP,
	  "BGZF is gzip in members of at most 64 KiB, and goes through the driver. Ordinary\n"
	  "gzip is inflated by a library. Both stream, at any size. Example:\n"
	  "  $ dpdk-testsig compress disk.img disk.img.gz\n"
	  "  $ dpdk-testsig decompress disk.img.gz copy.img" },
	{ OPTIONS_DECODE,
	  "decode takes one item a line, or a log with the dumps that DPDK's mlx5 drivers\n"
	  "and libmlx5 print on an error. Without FILE it reads standard input. Example:\n"
	  "  echo 0000010a 00123402 00000008 00000000 80000002 68690000 00000000 00000000 |\n"
	  "    dpdk-testsig decode" },
	{ OPTIONS_GENERAL,
	  "'-' is standard input or output. A regular OUT is replaced only once complete.\n"
	  "Exit status: 0 done, 1 the data failed a check, 2 anything else." },
};

static void
print_help_row(const char *prefix, const char *name, const char *argument, const char *help)
{
	const int help_column = 21;
	int column = printf("  %s%s %s", prefix, name, argument != NULL ? argument : "");

	for (const char *end = help; *end != '\0'; help = end + 1, column = 0) {
		end = strchrnul(help, '\n');
		printf("%*s%.*s\n", help_column - column, "", (int)(end - help), help);
	}
}

void
help_print(const struct command *commands, const struct command *only,
	   const struct option_spec *specs, size_t spec_count)
{
	puts("Usage: dpdk-testsig [EAL options --] COMMAND [options] [files]\n"
	     "Encrypt, sign and compress data with the mlx5sig drivers. Without EAL options it\n"
	     "needs no root, hugepages or card. Defaults are in brackets.\n");
	for (const struct command *command = commands; command->name != NULL; command++)
		if (only == NULL || command == only)
			print_help_row("", command->name, command->files, command->help);
	for (size_t g = 0; g < RTE_DIM(groups); g++) {
		if (only != NULL && (only->groups & groups[g].group) == 0)
			continue;
		printf("\n%s:\n", groups[g].title);
		for (size_t i = 0; i < spec_count; i++)
			if (specs[i].group & groups[g].group)
				print_help_row("--", specs[i].name, specs[i].argument,
					       specs[i].help);
	}
	for (size_t n = 0; n < RTE_DIM(notes); n++)
		if (only == NULL || (only->groups & notes[n].group) != 0)
			printf("\n%s\n", notes[n].text);
}
