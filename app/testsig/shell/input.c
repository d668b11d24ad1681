/* SPDX-License-Identifier: BSD-3-Clause */

/* Where commands come from: a file or pipe, or a terminal with DPDK's line editor. */

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "util/text.h"
#include <cmdline_rdline.h>

#include "shell/shell.h"

#define MAX_COMMAND 512

/* A line is kept without its comment and spare blanks, so those may have any length. */
struct line {
	char text[MAX_COMMAND + sizeof("\n")];
	size_t len;
	unsigned int number;
	bool in_comment;
	bool is_too_long;
	bool follows_cr;
};

static int
run_line(struct shell *shell, struct line *line)
{
	if (line->is_too_long)
		return REFUSE("a command has at most %u characters", MAX_COMMAND);
	if (line->len > 0 && line->text[line->len - 1] == ' ')
		line->len--;
	if (line->len == 0)
		return 0;
	fputs(PROMPT, stdout);
	for (size_t i = 0; i < line->len; i++)
		putchar(isprint((unsigned char)line->text[i]) ? line->text[i] : '?');
	putchar('\n');
	memcpy(line->text + line->len, "\n", sizeof("\n"));
	return shell_execute(shell, line->text);
}

static void
end_line(struct shell *shell, const struct file *script, struct line *line)
{
	refusal_set_place(script->name, line->number);
	shell->failed_commands += run_line(shell, line) != 0;
	refusal_set_place(NULL, 0);
	if (line->len > 0)
		shell_idle(shell, -1, 0);
	*line = (struct line){ .number = line->number + 1 };
}

static void
add_char(struct line *line, char c)
{
	line->in_comment |= c == '#';
	if (line->in_comment || line->is_too_long)
		return;
	line->text[line->len++] = c;
	line->len = mlx5sig_text_tidy(line->text, line->len);
	if (line->len > 0 && line->text[line->len - 1] == ' ' &&
	    (line->len == 1 || line->text[line->len - 2] == ' '))
		line->len--;
	line->is_too_long = line->len > MAX_COMMAND;
}

/* Gives 0 at the end of the input, or once the shell is quitting. */
static ssize_t
read_some(struct shell *shell, int fd, char *buffer, size_t size)
{
	while (!shell->is_quitting) {
		if (shell_idle(shell, fd, 1)) {
			const ssize_t len = read(fd, buffer, size);

			if (len >= 0 || (errno != EINTR && errno != EAGAIN))
				return len;
		}
	}
	return 0;
}

void
input_run_script(struct shell *shell, struct file *script)
{
	struct line line = { .number = 1 };
	char buffer[BUFSIZ];
	ssize_t len;

	while ((len = read_some(shell, script->fd, buffer, sizeof(buffer))) > 0 &&
	       memchr(buffer, '\0', len) == NULL) {
		for (ssize_t i = 0; i < len && !shell->is_quitting; i++) {
			if (buffer[i] != '\r' && buffer[i] != '\n')
				add_char(&line, buffer[i]);
			else if (buffer[i] == '\r' || !line.follows_cr)
				end_line(shell, script, &line);
			line.follows_cr = buffer[i] == '\r';
		}
	}
	if (len != 0) {
		report_error("cannot read %s: %s", script->name,
			     len < 0 ? strerror(errno) :
				       "it holds NUL bytes; save it as UTF-8 text");
		shell->is_quitting = true;
	} else if (input_check_size(script) != 0) {
		shell->is_quitting = true;
	} else if (!shell->is_quitting) {
		end_line(shell, script, &line);
	}
}

static int
on_output(struct rdline *editor __rte_unused, char c)
{
	return putchar(c);
}

/* At the prompt Ctrl-C is a key, which drops the line as in testpmd. */
static void
set_ctrl_c_signal(bool sends_signal)
{
	struct termios mode;

	if (tcgetattr(STDIN_FILENO, &mode) != 0)
		return;
	mode.c_lflag = sends_signal ? mode.c_lflag | ISIG : mode.c_lflag & ~ISIG;
	tcsetattr(STDIN_FILENO, TCSANOW, &mode);
}

static void
on_line(struct rdline *editor, const char *line, unsigned int size __rte_unused)
{
	struct shell *shell = rdline_get_opaque(editor);

	shell->prompt = NULL;
	shell->is_cancellable = true;
	set_ctrl_c_signal(true);
	shell_execute(shell, line);
	set_ctrl_c_signal(false);
	/* Takes a Ctrl-C that came while the command was not waiting. */
	shell_idle(shell, -1, 0);
	shell->is_cancellable = shell->is_cancelled = false;
}

static int
on_tab(struct rdline *editor, const char *line, char *choice, unsigned int size, int *state)
{
	const struct shell *shell = rdline_get_opaque(editor);

	return grammar_complete(shell->grammar, line, state, choice, size);
}

static void
edit_lines(struct shell *shell, struct rdline *editor)
{
	int result = RDLINE_RES_VALIDATED;
	char c;

	while (!shell->is_quitting && result != RDLINE_RES_EOF) {
		if (result == RDLINE_RES_VALIDATED) {
			rdline_newline(editor, PROMPT);
			shell->prompt = editor;
		}
		if (read_some(shell, STDIN_FILENO, &c, 1) <= 0)
			break;
		result = rdline_char_in(editor, c);
		if (result == RDLINE_RES_VALIDATED && rdline_get_buffer(editor)[0] != '\n')
			rdline_add_history(editor, rdline_get_buffer(editor));
	}
	if (shell->prompt != NULL)
		putchar('\n');
	shell->prompt = NULL;
}

/* Not cmdline_interact(), which keeps failures to itself and cannot be woken by the traffic. */
void
input_run_terminal(struct shell *shell)
{
	struct rdline *editor = rdline_new(on_output, on_line, on_tab, shell);
	struct termios saved, raw;

	if (editor == NULL || tcgetattr(STDIN_FILENO, &saved) != 0) {
		report_error("cannot use the terminal: %s", strerror(errno));
		rdline_free(editor);
		return;
	}
	raw = saved;
	raw.c_lflag &= ~(ICANON | ECHO | ISIG);
	raw.c_cc[VMIN] = 1;
	raw.c_cc[VTIME] = 0;
	raw.c_cc[VSUSP] = _POSIX_VDISABLE;
	tcsetattr(STDIN_FILENO, TCSANOW, &raw);
	puts("Type help for the commands; Tab completes them.");
	edit_lines(shell, editor);
	tcsetattr(STDIN_FILENO, TCSANOW, &saved);
	rdline_free(editor);
}
