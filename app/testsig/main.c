/* SPDX-License-Identifier: BSD-3-Clause */

#include <fcntl.h>
#include <signal.h>
#include <stddef.h>
#include <unistd.h>

#include "commands.h"
#include "options.h"
#include "report.h"

#define FILE_COMMAND (OPTIONS_GENERAL | OPTIONS_BLOCK | OPTIONS_FILE)

static const struct command commands[] = {
	{ "protect", "IN OUT", 2, 2, FILE_COMMAND,
	  "encrypt each block, then append its signature field", command_protect },
	{ "recover", "IN OUT", 2, 2, FILE_COMMAND, "check and strip each field, then decrypt",
	  command_recover },
	{ "verify", "IN", 1, 1, FILE_COMMAND, "check only; needs no key without --encrypt-sig",
	  command_verify },
	{ "compress", "IN OUT", 2, 2, OPTIONS_GENERAL | OPTIONS_GZIP | OPTIONS_COMPRESS,
	  "write BGZF, which gzip -d and bgzip -d read", command_compress },
	{ "decompress", "IN OUT", 2, 2, OPTIONS_GENERAL | OPTIONS_GZIP | OPTIONS_DECOMPRESS,
	  "read BGZF, or an ordinary .gz", command_decompress },
	{ "decode", "[FILE]", 0, 1, OPTIONS_GENERAL | OPTIONS_DECODE,
	  "name the fields of WQEs, CQEs and mailboxes given in hex", command_decode },
	{ "doctor", "", 0, 0, OPTIONS_GENERAL,
	  "show what this machine has, and what to do about the rest", command_doctor },
	{ "bench", "", 0, 0, OPTIONS_GENERAL | OPTIONS_BLOCK | OPTIONS_BENCH,
	  "measure one core's speed through rte_cryptodev", command_bench },
	{ "shell", "", 0, 0, OPTIONS_GENERAL | OPTIONS_SHELL,
	  "run traffic and inject faults at a testpmd-style prompt", command_shell },
	{ NULL },
};

/*
 * A file opened in place of a closed standard stream would get our messages. Each stand-in is
 * open the wrong way round, so that using it still fails.
 */
static void
fill_standard_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int
main(int argc, char **argv)
{
	const struct command *command;
	struct options options;

	fill_standard_streams();
	/* A closed pipe and a file size limit are write errors like any other. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	report_init();
	command = options_parse(&options, commands, argc, argv);
	if (command != NULL)
		command->run(&options);
	return report_finish();
}
