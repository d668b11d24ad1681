/* SPDX-License-Identifier: BSD-3-Clause */

/* Writes messages, progress and the result, as text or as JSON, and picks the exit status. */

#include "cli/report.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

#define PROGRESS_SECONDS 0.2
#define NO_MEMORY "out of memory for the report"

struct line {
	char text[MESSAGE_MAX * sizeof("\\xff")];
};

static struct {
	bool json;
	FILE *summary_stream;
	struct line error;
	bool error_is_bad_data;
	bool is_incomplete; /* Some of the JSON could not be made. */
	bool has_list; /* The object has begun, with a list that is still open. */
	json_t *members;
	uint64_t bad_blocks;
	struct bad_block first_bad;
	bool on_terminal;
	atomic_bool progress_shown; /* A driver may warn on any thread. */
	double progress_due;
} report;

static _Thread_local struct held_error *held_error;

double
seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Exit status 1 promises a whole report, so a failure to write one replaces that error.
 */
static void
drop_bad_data_error(void)
{
	if (report.error_is_bad_data)
		report.error.text[0] = '\0';
	report.error_is_bad_data = false;
}

static int
fail_json(void)
{
	report.is_incomplete = true;
	drop_bad_data_error();
	return FAIL(NO_MEMORY);
}

/* Sees the failures of every jansson call in the program, also those that jansson passes over. */
static void *
allocate_json(size_t size)
{
	void *memory = malloc(size);

	if (memory == NULL)
		fail_json();
	return memory;
}

void
report_init(void)
{
	/* JSON is UTF-8 whatever the user's locale is. */
	setlocale(LC_CTYPE, "C.UTF-8");
	json_set_alloc_funcs(allocate_json, free);
	report.summary_stream = stdout;
	report.on_terminal = isatty(STDERR_FILENO);
	report.progress_due = seconds_now() + PROGRESS_SECONDS;
}

void
report_use_json(void)
{
	report.json = true;
}

int
report_yield_stdout(void)
{
	report.summary_stream = stderr;
	if (!report.json)
		return 0;
	report.json = false;
	return FAIL("--json and the data cannot share standard output; write the data to a file");
}

/* A file name may hold any bytes. Those that are not printable text become \xNN. */
static __rte_format_printf(2, 0) void format_line(struct line *line, const char *format,
						  va_list args)
{
	char raw[MESSAGE_MAX];
	char *out = line->text;

	vsnprintf(raw, sizeof(raw), format, args);
	for (const char *in = raw; *in != '\0';) {
		wchar_t wide;
		size_t len = mbrtowc(&wide, in, MB_LEN_MAX, &(mbstate_t){ 0 });

		if (len <= MB_LEN_MAX && iswprint(wide)) {
			out = mempcpy(out, in, len);
			in += len;
		} else {
			out += sprintf(out, "\\x%02x", (unsigned char)*in++);
		}
	}
	*out = '\0';
}

#define FORMAT_LINE(line, format) \
	do { \
		va_list args; \
		va_start(args, format); \
		format_line(line, format, args); \
		va_end(args); \
	} while (0)

static void
erase_progress(void)
{
	if (report.progress_shown)
		fputs("\r\033[K", stderr);
	report.progress_shown = false;
}

void
report_message(const char *format, ...)
{
	struct line line;

	FORMAT_LINE(&line, format);
	erase_progress();
	fprintf(stderr, "dpdk-testsig: %s\n", line.text);
}

static bool
has_error(void)
{
	return report.error.text[0] != '\0';
}

void
report_hold_errors(struct held_error *held)
{
	held_error = held;
	if (held != NULL)
		held->text[0] = '\0';
}

void
report_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (held_error == NULL && !has_error())
		format_line(&report.error, format, args);
	else if (held_error != NULL && held_error->text[0] == '\0')
		vsnprintf(held_error->text, sizeof(held_error->text), format, args);
	va_end(args);
}

void
report_bad_data(const char *check, uint64_t offset, const char *format, ...)
{
	if (has_error())
		return;
	FORMAT_LINE(&report.error, format);
	report.error_is_bad_data = true;
	report.members = json_pack("{ss sI}", "check", check, "offset", (json_int_t)offset);
}

void
report_warning(const char *format, ...)
{
	struct line line;

	FORMAT_LINE(&line, format);
	report_message("warning: %s", line.text);
}

void
report_progress(uint64_t bytes, uint64_t total)
{
	if (!report.on_terminal || seconds_now() < report.progress_due)
		return;
	report.progress_due = seconds_now() + PROGRESS_SECONDS;
	report.progress_shown = true;
	if (total >= bytes && total > 0)
		fprintf(stderr, "\r%" PRIu64 " of %" PRIu64 " MiB (%.0f%%)\033[K", bytes >> 20,
			total >> 20, 100.0 * (double)bytes / (double)total);
	else
		fprintf(stderr, "\r%" PRIu64 " MiB\033[K", bytes >> 20);
}

int
report_check_stdout(void)
{
	if (!ferror(stdout))
		return 0;
	drop_bad_data_error();
	return FAIL("cannot write to standard output: %s", strerror(errno));
}

void
report_list_entry(const char *key)
{
	erase_progress();
	if (report.has_list)
		fputs(", ", stdout);
	else
		printf("{\"%s\": [", key);
	report.has_list = true;
}

/* The caller frees the text. NULL is a failure, which is reported. */
static char *
dump_json(const json_t *value, size_t flags)
{
	char *text = json_dumps(value, flags | JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));

	if (text != NULL && !report.is_incomplete)
		return text;
	free(text);
	fail_json();
	return NULL;
}

int
report_write_json(const char *before, json_t *value, size_t flags)
{
	char *text = dump_json(value, flags);

	json_decref(value);
	if (text == NULL)
		return -1;
	printf("%s%s", before, text);
	free(text);
	return 0;
}

/* Not through jansson, whose integers are signed: half of all CRC64 values would be negative. */
static void
print_bad_block_members(const struct bad_block *bad)
{
	printf("\"block\": %" PRIu64 ", \"field\": \"%s\", \"stored\": %" PRIu64
	       ", \"computed\": %" PRIu64 ", \"stored_hex\": \"0x%0*" PRIx64
	       "\", \"computed_hex\": \"0x%0*" PRIx64 "\"",
	       bad->block, bad->field, bad->stored, bad->computed, 2 * bad->field_bytes,
	       bad->stored, 2 * bad->field_bytes, bad->computed);
	if (bad->advice != NULL)
		printf(", \"advice\": \"%s\"", bad->advice);
}

int
report_bad_block(const char *file, const struct bad_block *bad)
{
	if (report.bad_blocks++ == 0)
		report.first_bad = *bad;
	if (!report.json) {
		report_message("%s: " BAD_BLOCK_FORMAT "%s%s", file, BAD_BLOCK_VALUES(bad),
			       bad->advice != NULL ? "; " : "",
			       bad->advice != NULL ? bad->advice : "");
		return 0;
	}
	report_list_entry("errors");
	putchar('{');
	print_bad_block_members(bad);
	putchar('}');
	return report_check_stdout();
}

void
report_result(json_t *members, const char *format, ...)
{
	struct line line;

	json_decref(report.members);
	report.members = members;
	if (members == NULL)
		fail_json();
	if (report.json)
		return;
	FORMAT_LINE(&line, format);
	erase_progress();
	fprintf(report.summary_stream, "%s\n", line.text);
}

json_t *
report_text(const char *format, ...)
{
	struct line line;

	FORMAT_LINE(&line, format);
	return json_string(line.text);
}

static enum exit_status
exit_status(void)
{
	if (has_error())
		return report.error_is_bad_data ? STATUS_BAD_DATA : STATUS_ERROR;
	return report.bad_blocks > 0 ? STATUS_BAD_DATA : STATUS_DONE;
}

static void
print_json(void)
{
	static const char *const names[] = {
		[STATUS_DONE] = "ok",
		[STATUS_BAD_DATA] = "bad_data",
		[STATUS_ERROR] = "error",
	};
	/* Made before the status is printed, which a failure here changes. */
	char *members =
		json_object_size(report.members) > 0 ? dump_json(report.members, JSON_EMBED) : NULL;
	json_t *message = json_string(report.error.text);
	char *error = json_dumps(message, JSON_ENCODE_ANY);

	if (error == NULL)
		fail_json();
	fputs(report.has_list ? "], " : "{", stdout);
	if (report.bad_blocks > 0) {
		print_bad_block_members(&report.first_bad);
		fputs(", ", stdout);
	}
	printf("\"status\": \"%s\"", names[exit_status()]);
	if (has_error())
		printf(", \"error\": %s", report.is_incomplete ? "\"" NO_MEMORY "\"" : error);
	if (members != NULL)
		printf(", %s", members);
	puts("}");
	json_decref(message);
	free(error);
	free(members);
}

enum exit_status
report_finish(void)
{
	erase_progress();
	if (report.json)
		print_json();
	json_decref(report.members);
	fflush(stdout);
	report_check_stdout();
	if (has_error())
		report_message("%s", report.error.text);
	return exit_status();
}
