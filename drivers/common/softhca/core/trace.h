/* SPDX-License-Identifier: BSD-3-Clause */

/* trace=1: commands, WQEs, CQEs and events, decoded onto standard error. */

#ifndef SHCA_CORE_TRACE_H
#define SHCA_CORE_TRACE_H

#include "core/hca.h"
#include "decode/prm_decode.h"

/* A heading and, unless it is NULL, an item below it. */
void shca_print_trace(const struct prm_item *item, const char *format, ...) COLD_PRINTF(2);
#define shca_trace(hca, ...) \
	(UNLIKELY((hca)->config.trace) ? shca_print_trace(__VA_ARGS__) : (void)0)

#endif
