/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Runs the program, forwards signals to it, and exits as it did. Its parent is a second process,
 * the keeper, which adopts whatever the program leaves running and removes the tree after the last.
 */

#include "supervise.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tree.h"
#include "util/compiler.h"

/* The shell's exit codes. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNALLED 128

/* From the keeper: the program has started, stopped or ended. */
struct report {
	pid_t program;
	int status;
	bool is_last; /* the keeper ends now */
};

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

/* The launcher may be gone. SIGPIPE is blocked, like every signal. */
static void
tell(struct report report)
{
	while (write(STDOUT_FILENO, &report, sizeof(report)) < 0 && errno == EINTR)
		;
}

/* Reaps the children that have ended. Returns whether any is left. */
static bool
reap(pid_t *program)
{
	struct report end = { 0 };
	int status;
	pid_t child;

	while ((child = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL)) > 0) {
		if (child != *program)
			continue;
		if (WIFSTOPPED(status)) {
			tell((struct report){ child, status });
		} else {
			end = (struct report){ child, status };
			*program = 0;
		}
	}
	end.is_last = child < 0;
	if (end.is_last)
		tree_remove();
	if (end.program != 0)
		tell(end);
	return !end.is_last;
}

static _Noreturn void
be_keeper(char *const arguments[], pid_t launcher, int reports)
{
	const pid_t self = getpid();
	pid_t program;

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	prctl(PR_SET_PDEATHSIG, SIGHUP);
	program = fork();
	if (program < 0)
		err(EXIT_TROUBLE, "cannot start a process");
	if (program == 0)
		exec_program(arguments, self);
	/* Its own session spares it a SIGKILL for the whole job. It keeps no pipe or folder busy.
	 */
	setsid();
	if (chdir("/") != 0)
		warn("cannot leave the current folder");
	dup2(reports, STDOUT_FILENO);
	close(STDIN_FILENO);
	closefrom(STDERR_FILENO);
	tell((struct report){ program });
	while (reap(&program)) {
		if (program != 0 && getppid() != launcher)
			kill(program, SIGKILL);
		sigwaitinfo(&held, NULL);
	}
	_exit(EXIT_SUCCESS);
}

/* A terminal signals the whole job, except that its hanging up goes to a session's leader. */
static bool
is_only_ours(const struct signalfd_siginfo *info)
{
	return info->ssi_code <= SI_USER || (info->ssi_signo == SIGHUP && getsid(0) == getpid());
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

/* If the keeper was killed, so was the program. */
static struct report
next_report(int reports)
{
	struct report report;

	if (read(reports, &report, sizeof(report)) == sizeof(report))
		return report;
	tree_remove();
	errx(EXIT_TROUBLE, "the process that watches over the program has ended before it");
}

/* When the program is stopped as a job we stop too, so that a shell takes its terminal back. */
static struct report
await_end(int reports, int signals)
{
	struct pollfd sources[] = { { reports, POLLIN }, { signals, POLLIN } };
	struct report report = next_report(reports);
	struct signalfd_siginfo info;

	for (;;) {
		if (poll(sources, ARRAY_DIM(sources), -1) < 0)
			continue;
		if (sources[0].revents == 0) {
			if (read(signals, &info, sizeof(info)) > 0 && is_only_ours(&info))
				kill(report.program, (int)info.ssi_signo);
			continue;
		}
		report = next_report(reports);
		if (!WIFSTOPPED(report.status))
			return report;
		if (WSTOPSIG(report.status) != SIGSTOP)
			raise_on_self(WSTOPSIG(report.status));
	}
}

void
supervise(char *const arguments[])
{
	const pid_t self = getpid();
	struct report end;
	int ends[2], signals;
	pid_t keeper;

	signals = signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signals < 0 || pipe2(ends, O_CLOEXEC) != 0)
		err(EXIT_TROUBLE, "cannot make a pipe");
	keeper = fork();
	if (keeper < 0)
		err(EXIT_TROUBLE, "cannot start a process");
	if (keeper == 0)
		be_keeper(arguments, self, ends[1]);
	close(ends[1]);
	end = await_end(ends[0], signals);
	/* So that the program's use of CPU and memory counts as ours. */
	if (end.is_last)
		waitpid(keeper, NULL, 0);
	/* Not exit(): the tree is the keeper's now. */
	if (WIFEXITED(end.status))
		_exit(WEXITSTATUS(end.status));
	raise_on_self(WTERMSIG(end.status));
	_exit(EXIT_SIGNALLED + WTERMSIG(end.status));
}
