/* SPDX-License-Identifier: BSD-3-Clause */

/* Commands as rows of a table, from which DPDK's cmdline tokens, the help and the errors follow. */

#ifndef TESTSIG_SHELL_GRAMMAR_H
#define TESTSIG_SHELL_GRAMMAR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_ARGUMENTS 2

struct shell;
struct rdline;

/* A number from min to max, or one of words[min] to words[max], or what parse() takes. */
struct argument {
	const char *name; /* NULL if there is no such argument. */
	uint64_t min, max;
	const char *const *words;
	int (*parse)(const char *label, const char *text, uint64_t *value);
	bool is_text; /* Any word, which the command checks itself. */
};

struct call {
	const struct shell_command *command;
	uint64_t values[MAX_ARGUMENTS]; /* 0 for one that the command lacks. */
	const char *text; /* The first argument as typed, until the next line is parsed. */
};

struct shell_command {
	const char *keywords;
	const char *help;
	int (*run)(struct shell *shell, const struct call *call);
	size_t detail; /* Tells apart the commands that share run(). */
	struct argument arguments[MAX_ARGUMENTS];
};

/* The list ends with an empty command. */
struct grammar *grammar_new(const struct shell_command *commands);
void grammar_free(struct grammar *grammar);

/* The line ends with a newline. One that is blank or a comment gives no command. */
int grammar_parse(struct grammar *grammar, const char *line, struct call *call);

/* As cmdline_complete(). */
int grammar_complete(struct grammar *grammar, const char *line, int *state, char *choice,
		     unsigned int size);

void grammar_print_help(const struct grammar *grammar);

#endif
