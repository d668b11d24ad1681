/* SPDX-License-Identifier: BSD-3-Clause */

/* shell: a prompt like testpmd's, with traffic that runs behind it. */

#include "shell/shell.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <cmdline_rdline.h>
#include <rte_cryptodev.h>

#include "cli/commands.h"
#include "dev/eal.h"

#define TICK_SECONDS 0.02
#define EAL_MIB (2 * MAX_BUFFERS_MIB)

int
shell_execute(struct shell *shell, const char *line)
{
	struct call call;

	if (traffic_has_ended(&shell->traffic))
		traffic_stop(&shell->traffic);
	if (grammar_parse(shell->grammar, line, &call) != 0)
		return -1;
	return call.command == NULL ? 0 : call.command->run(shell, &call);
}

static void
show_news(struct shell *shell)
{
	struct traffic *traffic = &shell->traffic;
	const uint64_t period = shell->stats_period;
	const bool has_ended = traffic_has_ended(traffic);
	const bool is_alone = peer_has_left(&traffic->peer);
	const bool is_due = traffic->is_running && period > 0 && seconds_now() >= shell->stats_due;

	if (!is_alone && !has_ended && !is_due && !traffic_has_reports(traffic))
		return;
	if (shell->prompt != NULL)
		fputs("\r\033[K", stdout);
	traffic_print_reports(traffic);
	if (is_alone) {
		traffic_drop_peer(traffic);
	} else if (has_ended) {
		traffic_stop(traffic);
	} else if (is_due) {
		traffic_print_stats(traffic);
		shell->stats_due = seconds_now() + (double)period;
	}
	if (shell->prompt != NULL)
		rdline_redisplay(shell->prompt);
}

static void
take_signal(struct shell *shell)
{
	struct signalfd_siginfo info;

	if (read(shell->signals, &info, sizeof(info)) != sizeof(info))
		return;
	if (info.ssi_signo == SIGINT && shell->is_cancellable)
		shell->is_cancelled = true;
	else
		shell->is_interrupted = true;
}

bool
shell_idle(struct shell *shell, int fd, double seconds)
{
	struct pollfd waits[] = { { fd, POLLIN }, { shell->signals, POLLIN } };
	const struct timespec timeout = { 0, (long)(RTE_MIN(seconds, TICK_SECONDS) * 1e9) };

	fflush(stdout);
	ppoll(waits, RTE_DIM(waits), &timeout, NULL);
	if (waits[1].revents != 0)
		take_signal(shell);
	/* Nobody reads what we would go on to print. */
	shell->is_quitting |= shell->is_interrupted || ferror(stdout);
	show_news(shell);
	return waits[0].revents != 0 && !shell->is_quitting;
}

bool
shell_is_cut_short(const struct shell *shell)
{
	return shell->is_quitting || shell->is_cancelled;
}

void
shell_wait(struct shell *shell)
{
	while (shell->traffic.is_running && !shell->traffic.is_endless &&
	       !shell_is_cut_short(shell))
		shell_idle(shell, -1, 1);
}

/* Before DPDK starts, so that every thread has them blocked. */
static int
catch_signals(struct shell *shell)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < RTE_DIM(fatal); i++) {
		struct sigaction action;

		/* As under nohup. */
		if (sigaction(fatal[i], NULL, &action) != 0 || action.sa_handler != SIG_IGN)
			sigaddset(&set, fatal[i]);
	}
	pthread_sigmask(SIG_BLOCK, &set, NULL);
	shell->signals = signalfd(-1, &set, SFD_CLOEXEC);
	return shell->signals >= 0 ? 0 : FAIL("cannot catch signals: %s", strerror(errno));
}

static int
load_key(struct shell *shell, const char *path)
{
	struct file file;
	const int ret =
		input_open(&file, "--key-file", path) != 0 ? -1 : key_read(&shell->key, &file);

	file_close(&file);
	shell->key_file = &shell->key;
	return ret;
}

static int
check_key(const struct shell *shell)
{
	const struct listed_device *device = devices_default(false);

	if (shell->key_file == NULL || device == NULL)
		return 0;
	return key_check(shell->key_file, device->features & RTE_CRYPTODEV_FF_CIPHER_WRAPPED_KEY);
}

static int
set_up(struct shell *shell, const struct options *options, struct file *script)
{
	struct device_options device = options->device;

	if (options->json)
		return FAIL("shell prints only text; leave out --json");
	if (options->shell.cmdline_file != NULL &&
	    input_open(script, "--cmdline-file", options->shell.cmdline_file) != 0)
		return -1;
	if (options->key_file != NULL && load_key(shell, options->key_file) != 0)
		return -1;
	settings_init(&shell->settings, options, shell->key_file);
	shell->stats_period = options->shell.stats_period;
	device.eal_mib = EAL_MIB;
	shell->grammar = grammar_new(shell_commands);
	if (shell->grammar == NULL)
		return FAIL("out of memory");
	if (catch_signals(shell) != 0 || devices_probe(&device) != 0)
		return -1;
	eal_show_log();
	return check_key(shell);
}

static void
run(struct shell *shell, struct file *script)
{
	bool is_scripted = true;

	if (script->is_open)
		input_run_script(shell, script);
	if (!shell->is_quitting && !script->is_standard) {
		file_close(script);
		is_scripted = !isatty(STDIN_FILENO);
		if (!is_scripted)
			input_run_terminal(shell);
		else if (input_open(script, "commands", "-") == 0)
			input_run_script(shell, script);
	}
	if (is_scripted)
		shell_wait(shell);
	if (shell->traffic.is_running)
		traffic_stop(&shell->traffic);
	if (is_scripted && shell->is_interrupted)
		report_error("interrupted");
	else if (shell->failed_commands > 0)
		report_error("%u command%s failed", shell->failed_commands,
			     shell->failed_commands == 1 ? "" : "s");
	else if (shell->traffic.unexpected_failures > 0)
		report_bad_data("traffic", 0, "ops that failed with no fault injected: %" PRIu64,
				shell->traffic.unexpected_failures);
}

void
command_shell(const struct options *options)
{
	static struct shell shell = { .signals = -1 };
	struct file script = { 0 };

	/* Keeps our lines in order with errors and the log. */
	setvbuf(stdout, NULL, _IOLBF, 0);
	if (set_up(&shell, options, &script) == 0)
		run(&shell, &script);
	traffic_close(&shell.traffic);
	peer_close(&shell.traffic.peer);
	devices_close();
	grammar_free(shell.grammar);
	key_wipe(&shell.key);
	file_close(&script);
	if (shell.signals >= 0)
		close(shell.signals);
}
