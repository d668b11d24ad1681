/* SPDX-License-Identifier: BSD-3-Clause */

/* Prints one entry of the trace, whole, even if several threads trace at once. */

#include <stdarg.h>

#include "core/hca.h"
#include "core/trace.h"

void
shca_print_trace(const struct prm_item *item, const char *format, ...)
{
	va_list values;

	flockfile(stderr);
	fputs("softhca: ", stderr);
	va_start(values, format);
	vfprintf(stderr, format, values);
	va_end(values);
	fputc('\n', stderr);
	if (item != NULL)
		prm_print(stderr, item, PRM_DECODE_HIDE_SECRETS | PRM_DECODE_BRIEF);
	funlockfile(stderr);
}
