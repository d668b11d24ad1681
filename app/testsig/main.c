/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * dpdk-testsig: the table of commands, and what the process does before and after any of them.
 *
 * The commands are in cmd/, decode/, gzip/ and shell/. They use dev/ (DPDK and its devices), which
 * uses io/ (files and keys), which uses cli/ (options and the report). cli/report.h gives the
 * convention for errors.
 */

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/report.h"
#include "dev/devargs.h"
#include "io/file.h"
#include "io/permissions.h"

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
static int
fill_standard_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
			return FAIL("cannot open /dev/null: %s", strerror(errno));
	return 0;
}

/* Not a core size of 0, which a core_pattern with a pipe ignores. */
static int
forbid_core_dumps(void)
{
	if (prctl(PR_SET_DUMPABLE, 0) != 0)
		return FAIL("cannot turn core dumps off: %s", strerror(errno));
	return 0;
}

static void
run(const struct command *command, const struct options *options)
{
	permissions_add_source(options->files[0]);
	if (command->run == command_recover) {
		permissions_add_source(options->blocks.pi_file);
		/* Only those who have the key could read the plaintext. */
		permissions_add_source(options->key_file);
	}
	if (fill_standard_streams() == 0 && forbid_core_dumps() == 0 &&
	    file_reserve_stdout() == 0 && devargs_reserve_files(&options->device) == 0)
		command->run(options);
	files_unreserve();
}

int
main(int argc, char **argv)
{
	const struct command *command;
	struct options options;
	enum exit_status status;

	/* A closed pipe and a file size limit are write errors like any other. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	report_init();
	command = options_parse(&options, commands, argc, argv);
	if (command != NULL)
		run(command, &options);
	status = report_finish();
	/* Some file systems tell of a failed write only here. */
	if (status == STATUS_DONE && close(STDOUT_FILENO) != 0)
		err(STATUS_ERROR, "cannot write to standard output");
	return status;
}
