/* SPDX-License-Identifier: BSD-3-Clause */

#include "report.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

#define PROGRESS_SECONDS 0.2
#define MESSAGE_MAX (2 * PATH_MAX)

struct line {
	char text[MESSAGE_MAX * sizeof("\\xff")];
};

static struct {
	bool json;
	FILE *summary_stream;
	struct line error;
	bool error_is_bad_data;
	json_t *members;
	uint64_t bad_blocks;
	struct bad_block first_bad;
	bool on_terminal;
	bool progress_shown;
	double progress_due;
} report;

double
seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void
report_init(void)
{
	/* JSON is UTF-8 whatever the user's locale is. */
	setlocale(LC_CTYPE, "C.UTF-8");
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

static __rte_format_printf(1, 2) void print_message(const char *format, ...)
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
report_error(const char *format, ...)
{
	if (!has_error())
		FORMAT_LINE(&report.error, format);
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
	print_message("warning: %s", line.text);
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

static int
check_stdout(void)
{
	return ferror(stdout) ? FAIL("cannot write to standard output: %s", strerror(errno)) : 0;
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
}

int
report_bad_block(const char *file, const struct bad_block *bad)
{
	const bool first = report.bad_blocks++ == 0;

	if (first)
		report.first_bad = *bad;
	if (!report.json) {
		print_message("%s: " BAD_BLOCK_FORMAT, file, BAD_BLOCK_VALUES(bad));
		return 0;
	}
	erase_progress();
	fputs(first ? "{\"errors\": [{" : ", {", stdout);
	print_bad_block_members(bad);
	putchar('}');
	return check_stdout();
}

void
report_result(json_t *members, const char *format, ...)
{
	struct line line;

	json_decref(report.members);
	report.members = members;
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
	const enum exit_status status = exit_status();
	json_t *object = json_pack("{ss ss*}", "status", names[status], "error",
				   has_error() ? report.error.text : NULL);

	if (report.bad_blocks > 0) {
		fputs("], ", stdout);
		print_bad_block_members(&report.first_bad);
		fputs(", ", stdout);
	} else {
		putchar('{');
	}
	json_object_update(object, report.members);
	json_dumpf(object, stdout, JSON_EMBED | JSON_REAL_PRECISION(6));
	puts("}");
	json_decref(object);
}

enum exit_status
report_finish(void)
{
	erase_progress();
	if (report.json)
		print_json();
	json_decref(report.members);
	fflush(stdout);
	check_stdout();
	if (has_error())
		print_message("%s", report.error.text);
	return exit_status();
}
