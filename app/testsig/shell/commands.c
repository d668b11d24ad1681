/* SPDX-License-Identifier: BSD-3-Clause */

/* Every command of the shell: its grammar, its help and what it does. */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/text.h"
#include <rte_pmd_mlx5sig.h>

#include "cli/metadata.h"
#include "shell/describe.h"
#include "shell/shell.h"

#define MAX_SLEEP_SECONDS 86400
#define MICROSECONDS 1e6

static const char *const switch_names[] = { "off", "on" };

static int
run_help(struct shell *shell, const struct call *call __rte_unused)
{
	grammar_print_help(shell->grammar);
	return 0;
}

static int
run_quit(struct shell *shell, const struct call *call __rte_unused)
{
	if (!shell->is_cancellable)
		shell_wait(shell);
	shell->is_quitting = true;
	return 0;
}

static uint64_t *
setting_of(struct shell *shell, const struct shell_command *command)
{
	return RTE_PTR_ADD(&shell->settings, command->detail);
}

static int
run_set(struct shell *shell, const struct call *call)
{
	if (shell->traffic.is_running)
		return REFUSE("%s: traffic is running; stop it first", call->command->keywords);
	*setting_of(shell, call->command) = call->values[0];
	return 0;
}

static int
show_config(struct shell *shell, const struct call *call __rte_unused)
{
	for (const struct shell_command *row = shell_commands; row->keywords != NULL; row++) {
		if (row->run != run_set)
			continue;
		printf(LABEL, row->keywords + strlen("set "));
		if (row->arguments[0].words != NULL)
			puts(row->arguments[0].words[*setting_of(shell, row)]);
		else
			printf("%" PRIu64 "\n", *setting_of(shell, row));
	}
	printf(LABEL "%s\n", "traffic", shell->traffic.is_running ? "running" : "stopped");
	printf(LABEL "%s\n", "peer",
	       shell->traffic.peer.is_connected ? shell->traffic.peer.name : "none");
	return 0;
}

/* The device that the command names, or all of them. */
static int
show_devices(const struct call *call, void (*print)(const struct listed_device *device))
{
	for (unsigned int number = 1; devices_get(number) != NULL; number++)
		if (call->values[0] == 0 || call->values[0] == number)
			print(devices_get(number));
	return 0;
}

static int
show_info(struct shell *shell __rte_unused, const struct call *call)
{
	return show_devices(call, describe_info);
}

static int
show_caps(struct shell *shell __rte_unused, const struct call *call)
{
	return show_devices(call, describe_caps);
}

static int
show_stats(struct shell *shell, const struct call *call __rte_unused)
{
	traffic_print_stats(&shell->traffic);
	return 0;
}

static int
clear_stats(struct shell *shell, const struct call *call __rte_unused)
{
	traffic_clear_stats(&shell->traffic);
	return 0;
}

static int
run_start(struct shell *shell, const struct call *call)
{
	const uint64_t trips = call->values[0] > 0 ? call->values[0] : ENDLESS;
	struct traffic_config config;

	if (shell->traffic.is_running)
		return REFUSE("traffic is running already; stop it first");
	if (settings_resolve(&shell->settings, shell->key_file, &shell->traffic.peer, &config) !=
		    0 ||
	    traffic_start(&shell->traffic, &config, trips) != 0)
		return -1;
	shell->stats_due = seconds_now() + (double)shell->stats_period;
	return 0;
}

/* No error if no traffic runs: a bounded run may end at any moment. */
static int
run_stop(struct shell *shell, const struct call *call __rte_unused)
{
	if (shell->traffic.is_running)
		traffic_stop(&shell->traffic);
	else
		puts("No traffic is running");
	return 0;
}

static int
run_wait(struct shell *shell, const struct call *call __rte_unused)
{
	if (shell->traffic.is_running && shell->traffic.is_endless)
		return REFUSE(
			"this traffic has no end to wait for; use sleep and stop, or start N");
	if (shell->traffic.is_running && shell->is_cancellable)
		puts("Waiting; Ctrl-C returns to the prompt");
	shell_wait(shell);
	return 0;
}

/* Frees the device for listen or connect. */
static int
prepare_to_meet(struct shell *shell, const struct call *call, const struct listed_device **device)
{
	const char *command = call->command->keywords;
	struct traffic *traffic = &shell->traffic;

	if (traffic->is_running)
		return REFUSE("%s: traffic is running; stop it first", command);
	if (traffic->peer.is_connected)
		return REFUSE("%s: the shell is connected to %s; disconnect first", command,
			      traffic->peer.name);
	traffic_close(traffic);
	*device = shell->settings.device == DEVICE_AUTO ? devices_default(false) :
							  settings_device(&shell->settings);
	return 0;
}

static int
run_listen(struct shell *shell, const struct call *call)
{
	const struct listed_device *device;

	if (prepare_to_meet(shell, call, &device) != 0)
		return -1;
	return listen_and_serve(device, call->text, shell->signals);
}

static int
run_connect(struct shell *shell, const struct call *call)
{
	struct peer *peer = &shell->traffic.peer;
	const struct listed_device *device;

	if (prepare_to_meet(shell, call, &device) != 0 ||
	    peer_connect(peer, device, call->text, shell->signals) != 0)
		return -1;
	printf("Connected to %s; the block modes now use its memory\n", peer->name);
	return 0;
}

/* No error without a peer: it may leave at any moment. */
static int
run_disconnect(struct shell *shell, const struct call *call __rte_unused)
{
	struct peer *peer = &shell->traffic.peer;

	if (!peer->is_connected) {
		puts("No peer is connected");
		return 0;
	}
	if (shell->traffic.is_running)
		return REFUSE("disconnect: traffic is running; stop it first");
	peer_close(peer);
	printf("Disconnected from %s\n", peer->name);
	return 0;
}

static int
parse_block_size(const char *label, const char *text, uint64_t *value)
{
	return options_read_block_size(text, value) ?
		       0 :
		       REFUSE("%s '%s': choose " BLOCK_SIZES, label, text);
}

static int
parse_metadata_size(const char *label, const char *text, uint64_t *value)
{
	if (mlx5sig_text_number(text, MLX5SIG_NUMBER_DECIMAL, value) &&
	    (*value == 0 || metadata_is_size(*value)))
		return 0;
	return REFUSE("%s '%s': choose " METADATA_SIZES ", or 0 for the field alone", label, text);
}

static int
parse_seconds(const char *label, const char *text, uint64_t *microseconds)
{
	char *end;
	const double seconds = strtod(text, &end);

	if (*end != '\0' || !(seconds >= 0 && seconds <= MAX_SLEEP_SECONDS))
		return REFUSE("%s '%s': give seconds from 0 to %u, such as 0.5", label, text,
			      MAX_SLEEP_SECONDS);
	*microseconds = (uint64_t)(seconds * MICROSECONDS);
	return 0;
}

static int
run_sleep(struct shell *shell, const struct call *call)
{
	const double end = seconds_now() + (double)call->values[0] / MICROSECONDS;
	double left;

	while (!shell_is_cut_short(shell) && (left = end - seconds_now()) > 0)
		shell_idle(shell, -1, left);
	return 0;
}

static int
run_trace(struct shell *shell __rte_unused, const struct call *call)
{
	for (unsigned int number = 1; devices_get(number) != NULL; number++) {
		const struct listed_device *device = devices_get(number);
		const int ret = device->is_ours ?
					rte_pmd_mlx5sig_trace_set(device->name, call->values[0]) :
					0;

		if (ret != 0)
			return REFUSE("cannot trace %s: %s", device->name, strerror(-ret));
	}
	return 0;
}

#define SETTING(member) run_set, offsetof(struct settings, member)
#define NUMBER(name, min, max) \
	{ \
		name, min, max \
	}
#define WORD(name, words, first, last) \
	{ \
		name, first, last, words \
	}
#define DEVICE(names) WORD("NAME", names, 0, MAX_DEVICES)
#define SWITCH WORD("on|off", switch_names, 0, 1)
#define BLOCK NUMBER("BLOCK", 0, UINT32_MAX)
#define BIT NUMBER("BIT", 0, UINT32_MAX)
#define FLIPS(keywords, target, what) \
	{ keywords, "flip a bit of " what " in the next op", inject_flip, target, { BLOCK } }, \
	{ \
		keywords, "the same, for a bit other than 0", inject_flip, target, \
		{ \
			BLOCK, BIT \
		} \
	}

/* clang-format off */
const struct shell_command shell_commands[] = {
	{ "help", "list the commands", run_help },
	{ "show config", "the settings", show_config },
	{ "show device info", "each device's driver and adapter", show_info },
	{ "show device info", "the same for one device", show_info, 0,
	  { DEVICE(all_or_device) } },
	{ "show device caps", "each device's features and algorithms", show_caps },
	{ "show device caps", "the same for one device", show_caps, 0,
	  { DEVICE(all_or_device) } },
	{ "show device stats", "rates, errors and latency of the latest run", show_stats },
	{ "show device stats all", "the same", show_stats },
	{ "show stats", "the same", show_stats },
	{ "clear stats", "count from now on", clear_stats },
	{ "clear device stats all", "the same", clear_stats },

	{ "set device", "where traffic runs; auto is ours", SETTING(device),
	  { DEVICE(auto_or_device) } },
	{ "set mode", "what the ops do", SETTING(mode),
	  { WORD("MODE", mode_names, 0, MODE_COUNT - 1) } },
	{ "set cipher", "for protect, recover and round-trip", SETTING(blocks.cipher),
	  { WORD("CIPHER", cipher_names, CIPHER_NONE, CIPHER_AES_256_XTS) } },
	{ "set signature", "the field after each block", SETTING(blocks.sig),
	  { WORD("KIND", sig_names, 0, RTE_PMD_MLX5SIG_NVME64) } },
	{ "set block", "data bytes: " BLOCK_SIZES, SETTING(blocks.block_size),
	  { { "N", .parse = parse_block_size } } },
	{ "set metadata", "bytes: " METADATA_SIZES "; 0 is the field alone", SETTING(blocks.metadata),
	  { { "N", .parse = parse_metadata_size } } },
	{ "set pi-first", "the field starts the metadata", SETTING(pi_first), { SWITCH } },
	{ "set pi-type", "1, 2, or 3 for a fixed, unchecked reference tag", SETTING(blocks.pi_type),
	  { NUMBER("N", 1, PI_TYPE_FIXED) } },
	{ "set ref-tag", "the reference tag at LBA 0", SETTING(blocks.ref_tag),
	  { NUMBER("N", 0, UINT64_MAX) } },
	{ "set gcm-cipher", "for mode gcm", SETTING(gcm_cipher),
	  { WORD("CIPHER", gcm_cipher_names, 0, GCM_CIPHER_COUNT - 1) } },
	{ "set level", "for mode compress: 1 to 9", SETTING(level), { NUMBER("N", 1, 9) } },
	{ "set check", "make any mode a round trip that compares its data", SETTING(check),
	  { SWITCH } },
	{ "set op-size", "data bytes in an op, up to 2 MiB; whole blocks", SETTING(op_size),
	  { NUMBER("N", 16, 2 << 20) } },
	{ "set segments", "mbufs in a buffer, up to 64", SETTING(segments), { NUMBER("N", 1, 64) } },
	{ "set burst", "ops in a call, up to " RTE_STR(MAX_BURST), SETTING(burst),
	  { NUMBER("N", 1, MAX_BURST) } },
	{ "set queue-depth", "ops in flight on a core, up to 4096", SETTING(depth),
	  { NUMBER("N", 1, 4096) } },
	{ "set cores", "workers, a queue pair each, up to " RTE_STR(MAX_CORES), SETTING(cores),
	  { NUMBER("N", 1, MAX_CORES) } },

	{ "start", "run traffic until stop", run_start },
	{ "start", "run N ops, or N round trips", run_start, 0, { NUMBER("N", 1, INT64_MAX) } },
	{ "stop", "finish the ops in flight, and show the statistics", run_stop },
	{ "wait", "until the N ops are through", run_wait },
	{ "sleep", "let traffic run", run_sleep, 0, { { "SECONDS", .parse = parse_seconds } } },

	{ "listen", "offer memory to one peer; IP or IP:PORT, by default port " RTE_STR(DEFAULT_PORT),
	  run_listen, 0, { { "ADDRESS", .is_text = true } } },
	{ "connect", "run the block modes against the memory of the shell that listens there",
	  run_connect, 0, { { "ADDRESS", .is_text = true } } },
	{ "disconnect", "leave the peer, and run locally again", run_disconnect },

	FLIPS("inject data", FLIP_DATA, "that block's data"),
	FLIPS("inject guard", FLIP_GUARD, "its guard or CRC"),
	FLIPS("inject app-tag", FLIP_APP_TAG, "its application tag"),
	FLIPS("inject ref-tag", FLIP_REF_TAG, "its reference tag"),
	{ "inject wqe", "make the adapter fail the next WQE", inject_fault,
	  RTE_PMD_MLX5SIG_FAULT_WQE },
	{ "inject flush", "make it flush a queue, with no WQE to blame", inject_fault,
	  RTE_PMD_MLX5SIG_FAULT_FLUSH },
	{ "trace", "log each command, WQE and CQE, decoded", run_trace, 0, { SWITCH } },
	{ "quit", "leave; a script first waits for its N ops", run_quit },
	{ NULL },
};
/* clang-format on */
