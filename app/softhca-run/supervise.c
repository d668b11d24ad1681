/* SPDX-License-Identifier: BSD-3-Clause */

/* Runs the program as a child, forwards signals to it, and exits as it did. */

#include "supervise.h"

#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tree.h"

/* The shell's exit codes. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNALLED 128

static sigset_t held, inherited_mask;
static sighandler_t inherited_on_child;

void
hold_signals(void)
{
	sigfillset(&held);
	sigprocmask(SIG_SETMASK, &held, &inherited_mask);
	/* If SIGCHLD were ignored, the program's status would be lost. */
	inherited_on_child = signal(SIGCHLD, SIG_DFL);
}

static _Noreturn void
exec_program(char *const arguments[], pid_t parent)
{
	int error;

	/* SIGKILL cannot be forwarded, so the kernel sends it when the parent dies. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(EXIT_TROUBLE);
	signal(SIGCHLD, inherited_on_child);
	sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
	execvp(arguments[0], arguments);
	error = errno;
	warn("cannot run %s", arguments[0]);
	_exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

/* A terminal signals the whole job, except that its hanging up goes to a session's leader. */
static bool
is_only_ours(const siginfo_t *info)
{
	return info->si_code <= SI_USER || (info->si_signo == SIGHUP && getsid(0) == getpid());
}

static void
raise_on_self(int number)
{
	sigset_t only;

	sigemptyset(&only);
	sigaddset(&only, number);
	signal(number, SIG_DFL);
	raise(number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	sigprocmask(SIG_BLOCK, &only, NULL);
}

/* When the program is stopped as a job we stop too, so that a shell takes its terminal back. */
static int
await_end(pid_t program)
{
	siginfo_t info;
	int status;

	for (;;) {
		if (sigwaitinfo(&held, &info) < 0)
			continue;
		if (is_only_ours(&info))
			kill(program, info.si_signo);
		if (waitpid(program, &status, WNOHANG | WUNTRACED) != program)
			continue;
		if (!WIFSTOPPED(status))
			return status;
		if (WSTOPSIG(status) != SIGSTOP)
			raise_on_self(WSTOPSIG(status));
	}
}

void
supervise(char *const arguments[])
{
	const pid_t self = getpid();
	const pid_t program = fork();
	int status;

	if (program < 0)
		err(EXIT_TROUBLE, "cannot start a process");
	if (program == 0)
		exec_program(arguments, self);
	status = await_end(program);
	if (WIFEXITED(status))
		exit(WEXITSTATUS(status));
	tree_remove();
	raise_on_self(WTERMSIG(status));
	_exit(EXIT_SIGNALLED + WTERMSIG(status));
}
