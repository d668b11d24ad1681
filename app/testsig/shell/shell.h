/* SPDX-License-Identifier: BSD-3-Clause */

/* The state of the shell, and what its commands and its input share. */

#ifndef TESTSIG_SHELL_SHELL_H
#define TESTSIG_SHELL_SHELL_H

#include "io/file.h"
#include "shell/grammar.h"
#include "shell/traffic.h"

#define PROMPT "testsig> "

struct shell {
	struct traffic traffic;
	struct settings settings;
	struct key key;
	const struct key *key_file; /* NULL without --key-file. */
	struct grammar *grammar;
	struct rdline *prompt; /* While one is on the terminal. */
	int signals;
	bool is_cancellable; /* A typed command is running: Ctrl-C ends only its waiting. */
	bool is_cancelled;
	bool is_interrupted;
	bool is_quitting;
	uint64_t stats_period; /* In seconds; 0 for none. */
	double stats_due;
	unsigned int failed_commands;
};

extern const struct shell_command shell_commands[];

/* Runs a line that ends with a newline. */
int shell_execute(struct shell *shell, const char *line);

/*
 * Waits briefly, for at most that long, and shows what the traffic has to tell.
 * Gives whether the descriptor, which may be -1, can be read.
 */
bool shell_idle(struct shell *shell, int fd, double seconds);

/* Whether a command that waits has to give up. */
bool shell_is_cut_short(const struct shell *shell);

/* Until the ops of "start N" are through. Endless traffic has none due. */
void shell_wait(struct shell *shell);

/* These return at the end of their input, or once the shell is quitting. */
void input_run_script(struct shell *shell, struct file *script);
void input_run_terminal(struct shell *shell);

enum flip_target {
	FLIP_DATA,
	FLIP_GUARD,
	FLIP_APP_TAG,
	FLIP_REF_TAG
};

/* The detail is an enum flip_target; the values are the block and the bit. */
int inject_flip(struct shell *shell, const struct call *call);

/* The detail is an enum rte_pmd_mlx5sig_fault. */
int inject_fault(struct shell *shell, const struct call *call);

#endif
