/* SPDX-License-Identifier: BSD-3-Clause */

/* Builds DPDK's cmdline tokens from the table of commands, and parses and completes lines. */

#include "shell/grammar.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/text.h"
#include <cmdline.h>
#include <rte_debug.h>
#include <rte_string_fns.h>

#include "shell/refusal.h"

#define MAX_KEYWORDS 4
#define MAX_TOKENS (MAX_KEYWORDS + MAX_ARGUMENTS)
#define MAX_RULES 64
#define BLANKS " \t"
#define WORD_ENDS BLANKS "#\r\n"
#define WORD_SIZE 128
#define CHOICES_SIZE 1024

/* An argument's token takes any word, so that a bad value gets a message of its own. */
struct token {
	struct cmdline_token_hdr header;
	char keyword[24];
	const struct argument *argument;
};

struct rule {
	const struct shell_command *command;
	struct grammar *grammar;
	struct token tokens[MAX_TOKENS];
	unsigned int keywords;
	char usage[64];
};

struct grammar {
	struct cmdline *cmdline;
	struct rule rules[MAX_RULES];
	unsigned int count;
	cmdline_parse_ctx_t context[MAX_RULES + 1];
	const struct rule *matched;
	char words[MAX_TOKENS][WORD_SIZE];
};

static int
token_parse(cmdline_parse_token_hdr_t *header, const char *text, void *result,
	    unsigned int size __rte_unused)
{
	const struct token *token = (const struct token *)header;
	const size_t len = strcspn(text, WORD_ENDS);

	if (len == 0 || len >= WORD_SIZE)
		return -1;
	if (token->argument == NULL &&
	    (len != strlen(token->keyword) || strncasecmp(text, token->keyword, len) != 0))
		return -1;
	if (result != NULL)
		strlcpy(result, text, len + 1);
	return (int)len;
}

static int
token_count_choices(cmdline_parse_token_hdr_t *header)
{
	const struct argument *argument = ((const struct token *)header)->argument;

	if (argument == NULL)
		return 1;
	return argument->words == NULL ? 0 : (int)(argument->max - argument->min + 1);
}

static int
token_choice(cmdline_parse_token_hdr_t *header, int index, char *choice, unsigned int size)
{
	const struct token *token = (const struct token *)header;
	const struct argument *argument = token->argument;
	const char *word =
		argument == NULL ? token->keyword : argument->words[argument->min + index];

	return word != NULL && strlcpy(choice, word, size) < size ? 0 : -1;
}

static int
token_help(cmdline_parse_token_hdr_t *header, char *help, unsigned int size)
{
	const struct token *token = (const struct token *)header;
	const struct rule *rule =
		container_of(token - header->offset / WORD_SIZE, struct rule, tokens[0]);

	strlcpy(help, rule->usage, size);
	return 0;
}

static struct cmdline_token_ops token_ops = { token_parse, token_count_choices, token_choice,
					      token_help };

static void
on_match(void *words, struct cmdline *cmdline __rte_unused, void *data)
{
	const struct rule *rule = data;

	rule->grammar->matched = rule;
	memcpy(rule->grammar->words, words, sizeof(rule->grammar->words));
}

static cmdline_parse_inst_t *
compile(struct rule *rule)
{
	const struct shell_command *command = rule->command;
	cmdline_parse_inst_t *inst = calloc(1, sizeof(*inst) + (MAX_TOKENS + 1) * sizeof(void *));
	unsigned int count = 0;

	if (inst == NULL)
		return NULL;
	strlcpy(rule->usage, command->keywords, sizeof(rule->usage));
	for (const char *word = command->keywords; *word != '\0'; word += strspn(word, BLANKS)) {
		const size_t len = strcspn(word, BLANKS);

		strlcpy(rule->tokens[count++].keyword, word, len + 1);
		word += len;
	}
	rule->keywords = count;
	for (unsigned int i = 0; i < MAX_ARGUMENTS && command->arguments[i].name != NULL; i++) {
		rule->tokens[count++].argument = &command->arguments[i];
		strlcat(rule->usage, " ", sizeof(rule->usage));
		strlcat(rule->usage, command->arguments[i].name, sizeof(rule->usage));
	}
	for (unsigned int i = 0; i < count; i++) {
		rule->tokens[i].header = (struct cmdline_token_hdr){ &token_ops, i * WORD_SIZE };
		inst->tokens[i] = &rule->tokens[i].header;
	}
	inst->f = on_match;
	inst->data = rule;
	inst->help_str = command->help;
	return inst;
}

struct grammar *
grammar_new(const struct shell_command *commands)
{
	struct grammar *grammar = calloc(1, sizeof(*grammar));

	if (grammar == NULL)
		return NULL;
	for (; commands->keywords != NULL; commands++) {
		struct rule *rule = &grammar->rules[grammar->count];

		RTE_VERIFY(grammar->count < MAX_RULES);
		*rule = (struct rule){ commands, grammar };
		grammar->context[grammar->count] = compile(rule);
		if (grammar->context[grammar->count++] == NULL)
			break;
	}
	if (commands->keywords == NULL)
		grammar->cmdline = cmdline_new(grammar->context, "", -1, -1);
	if (grammar->cmdline != NULL)
		return grammar;
	grammar_free(grammar);
	return NULL;
}

void
grammar_free(struct grammar *grammar)
{
	if (grammar == NULL)
		return;
	cmdline_free(grammar->cmdline);
	for (unsigned int i = 0; i < grammar->count; i++)
		free(grammar->context[i]);
	free(grammar);
}

static unsigned int
keywords_matched(struct rule *rule, const char *line)
{
	unsigned int count = 0;

	for (; count < rule->keywords; count++) {
		int len;

		line += strspn(line, BLANKS);
		len = token_parse(&rule->tokens[count].header, line, NULL, 0);
		if (len < 0)
			break;
		line += len;
	}
	return count;
}

/* Names the commands that the line comes closest to. */
static int
refuse(struct grammar *grammar, const char *line)
{
	const int len = (int)strcspn(line, "\r\n");
	unsigned int best = 0;
	char usages[1024] = "";

	for (unsigned int i = 0; i < grammar->count; i++) {
		const unsigned int matched = keywords_matched(&grammar->rules[i], line);

		if (matched < best)
			continue;
		if (matched > best)
			usages[0] = '\0';
		else
			strlcat(usages, ", ", sizeof(usages));
		strlcat(usages, grammar->rules[i].usage, sizeof(usages));
		best = matched;
	}
	if (best == 0)
		return REFUSE("unknown command '%.*s'; type help", len, line);
	return REFUSE("'%.*s' is not a command; try %s", len, line, usages);
}

static const char *
list_choices(char choices[CHOICES_SIZE], const struct argument *argument)
{
	choices[0] = '\0';
	for (uint64_t i = argument->min; i <= argument->max; i++) {
		if (argument->words[i] == NULL)
			continue;
		strlcat(choices, i > argument->min ? ", " : "", CHOICES_SIZE);
		strlcat(choices, argument->words[i], CHOICES_SIZE);
	}
	return choices;
}

static int
parse_word(const struct argument *argument, const char *label, const char *text, uint64_t *value)
{
	char choices[CHOICES_SIZE];

	for (*value = argument->min; *value <= argument->max; ++*value)
		if (argument->words[*value] != NULL &&
		    strcasecmp(text, argument->words[*value]) == 0)
			return 0;
	return REFUSE("%s '%s': choose one of %s", label, text, list_choices(choices, argument));
}

static int
parse_value(const struct argument *argument, const char *label, const char *text, uint64_t *value)
{
	if (argument->is_text)
		return 0;
	if (argument->parse != NULL)
		return argument->parse(label, text, value);
	if (argument->words != NULL)
		return parse_word(argument, label, text, value);
	if (mlx5sig_text_number(text, MLX5SIG_NUMBER_DECIMAL, value) && *value >= argument->min &&
	    *value <= argument->max)
		return 0;
	return REFUSE("%s '%s': give a whole number from %" PRIu64 " to %" PRIu64, label, text,
		      argument->min, argument->max);
}

int
grammar_parse(struct grammar *grammar, const char *line, struct call *call)
{
	const struct rule *rule;

	*call = (struct call){ 0 };
	grammar->matched = NULL;
	if (cmdline_parse(grammar->cmdline, line) < 0)
		return refuse(grammar, line);
	rule = grammar->matched;
	if (rule == NULL)
		return 0;
	for (unsigned int i = 0; i < MAX_ARGUMENTS && rule->command->arguments[i].name != NULL; i++)
		if (parse_value(&rule->command->arguments[i], rule->command->keywords,
				grammar->words[rule->keywords + i], &call->values[i]) != 0)
			return -1;
	call->command = rule->command;
	call->text = grammar->words[rule->keywords];
	return 0;
}

int
grammar_complete(struct grammar *grammar, const char *line, int *state, char *choice,
		 unsigned int size)
{
	return cmdline_complete(grammar->cmdline, line, state, choice, size);
}

void
grammar_print_help(const struct grammar *grammar)
{
	for (unsigned int i = 0; i < grammar->count; i++) {
		const struct rule *rule = &grammar->rules[i];
		const struct argument *first = &rule->command->arguments[0];
		char choices[CHOICES_SIZE];

		printf("  %-26s%s\n", rule->usage, rule->command->help);
		if (first->words != NULL)
			printf("  %26s  %s\n", "", list_choices(choices, first));
	}
}
