/* SPDX-License-Identifier: BSD-3-Clause */

/* Captures DPDK's log, so that tests can assert on messages. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rte_log.h>

#include "harness.h"

#define DRIVER_PREFIX "mlx5sig: "

static FILE *stream;
static char *text;
static size_t text_len;
static size_t cleared_len;

void
log_capture_start(void)
{
	stream = open_memstream(&text, &text_len);
	assert_non_null(stream);
	rte_openlog_stream(stream);
}

void
log_capture_stop(void)
{
	rte_openlog_stream(NULL);
	fclose(stream);
	free(text);
}

const char *
log_text(void)
{
	fflush(stream);
	return text + cleared_len;
}

void
log_clear(void)
{
	fflush(stream);
	cleared_len = text_len;
}

static unsigned int
lines_with(const char *const *words)
{
	char *copy = strdup(log_text());
	unsigned int count = 0;

	for (char *rest = copy; rest != NULL;) {
		const char *line = strsep(&rest, "\n");
		const char *const *word = words;

		while (*word != NULL && strcasestr(line, *word) != NULL)
			word++;
		count += *word == NULL && strncmp(line, DRIVER_PREFIX, strlen(DRIVER_PREFIX)) == 0;
	}
	free(copy);
	return count;
}

unsigned int
log_driver_lines(void)
{
	return lines_with((const char *const[]){ NULL });
}

void
log_expect(const char *const *words, const char *file, int line)
{
	if (lines_with(words) == 0) {
		print_error("no line of the log has");
		for (; *words != NULL; words++)
			print_error(" \"%s\"", *words);
		print_error(":\n%s\n", log_text());
		_fail(file, line);
	}
	log_clear();
}
