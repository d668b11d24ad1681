/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * All that the program tells its user: errors, progress, and the result as text or JSON.
 *
 * Errors, throughout the program: the function that finds a failure reports it, with FAIL(), and
 * returns -1 or NULL. Its callers only pass that on. A command of the shell uses REFUSE() in the
 * same way, since the shell outlives its errors. The few wrappers of DPDK calls that serve both
 * say that they give a negative errno, and report nothing.
 */

#ifndef TESTSIG_CLI_REPORT_H
#define TESTSIG_CLI_REPORT_H

#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include <jansson.h>
#include <rte_common.h>

#define MESSAGE_MAX (2 * PATH_MAX)

enum exit_status {
	STATUS_DONE,
	STATUS_BAD_DATA,
	STATUS_ERROR
};

struct bad_block {
	uint64_t block;
	const char *field;
	int field_bytes;
	uint64_t stored;
	uint64_t computed;
	const char *advice; /* Or NULL. Plain words, which need no escapes in JSON. */
};

/* For printf(): a bad block in words. */
#define BAD_BLOCK_FORMAT "block %" PRIu64 ": bad %s: stored 0x%0*" PRIx64 ", computed 0x%0*" PRIx64
#define BAD_BLOCK_VALUES(bad) \
	(bad)->block, (bad)->field, 2 * (bad)->field_bytes, (bad)->stored, 2 * (bad)->field_bytes, \
		(bad)->computed

/* From here on, an allocation that fails in any jansson call is an error of the run. */
void report_init(void);
void report_use_json(void);

/* Keeps the report off standard output. Fails under --json, which has no other place. */
int report_yield_stdout(void);

/* Keeps the first error of the run for report_finish(). */
void report_error(const char *format, ...) __rte_format_printf(1, 2);
#define FAIL(...) (report_error(__VA_ARGS__), -1)

/* The error of work that was done ahead of its turn, which may never come. Empty for none. */
struct held_error {
	char text[MESSAGE_MAX];
};

/* Until it is called with NULL, this thread's first error goes there and not into the report. */
void report_hold_errors(struct held_error *held);

/* These go to standard error at once, and leave the exit status alone. */
void report_message(const char *format, ...) __rte_format_printf(1, 2);
void report_warning(const char *format, ...) __rte_format_printf(1, 2);

/* Shown only on a terminal. A total of 0 is unknown. */
void report_progress(uint64_t bytes, uint64_t total);

/* Written at once, so that memory does not grow. Fails if the report cannot be written. */
int report_bad_block(const char *file, const struct bad_block *bad);

/*
 * The JSON object may open with one list, which is written as it grows. This begins an entry, and
 * the caller writes it to standard output.
 */
void report_list_entry(const char *key);

/* Takes over the value, and writes it after that text with json_dumps()'s flags; or else neither.
 */
int report_write_json(const char *before, json_t *value, size_t flags);

/* Fails if some of what went to standard output was lost. */
int report_check_stdout(void);

/* In place of an error and a result: the data at this offset of the input failed a check. */
void report_bad_data(const char *check, uint64_t offset, const char *format, ...)
	__rte_format_printf(3, 4);

/* The members of the JSON object, which this takes over, and the line that stands for them. */
void report_result(json_t *members, const char *format, ...) __rte_format_printf(2, 3);

/* A JSON string of any bytes, escaped as in an error. */
json_t *report_text(const char *format, ...) __rte_format_printf(1, 2);

/* Ends the report and gives the exit status. */
enum exit_status report_finish(void);

/* A monotonic clock. */
double seconds_now(void);

#endif
