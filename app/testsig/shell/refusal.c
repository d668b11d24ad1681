/* SPDX-License-Identifier: BSD-3-Clause */

#include "refusal.h"

#include <stdarg.h>
#include <stdio.h>

#include "../eal.h"
#include "../report.h"

static struct {
	const char *script;
	unsigned int line;
} place;

void
refusal_set_place(const char *script, unsigned int line)
{
	place.script = script;
	place.line = line;
}

void
refusal_print(const char *format, ...)
{
	char reason[2048];
	va_list args;
	json_t *text;

	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	text = place.script == NULL ? report_text("%s", reason) :
				      report_text("%s:%u: %s", place.script, place.line, reason);
	fprintf(stderr, "dpdk-testsig: %s\n", json_string_value(text));
	json_decref(text);
}

int
refuse_call(const char *what, int error)
{
	return REFUSE("%s: %s", what, eal_reason(error));
}
