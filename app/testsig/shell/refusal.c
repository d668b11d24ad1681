/* SPDX-License-Identifier: BSD-3-Clause */

/* Prints the error of one shell command, with the script's name and line if there is one. */

#include "shell/refusal.h"

#include <stdarg.h>
#include <stdio.h>

#include "cli/report.h"
#include "dev/eal.h"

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

	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	if (place.script == NULL)
		report_message("%s", reason);
	else
		report_message("%s:%u: %s", place.script, place.line, reason);
}

int
refuse_call(const char *what, int error)
{
	return REFUSE("%s: %s", what, eal_reason(error));
}
