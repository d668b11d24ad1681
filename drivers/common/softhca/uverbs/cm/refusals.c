/* SPDX-License-Identifier: BSD-3-Clause */

/* Says why the connection manager refuses a call. */

#include <stdarg.h>
#include <stdio.h>

#include "uverbs/cm/cm.h"

#define REASON_SIZE 256

int
shcm_refuse(int error, const char *format, ...)
{
	char reason[REASON_SIZE];
	va_list values;

	va_start(values, format);
	vsnprintf(reason, sizeof(reason), format, values);
	va_end(values);
	fprintf(stderr, "softhca refuses %s\n", reason);
	return error;
}

int
shcm_out_of_turn(const struct shcm_id *id, const char *call, const char *needed)
{
	static const char *const states[] = {
		[SHCM_IDLE] = "is new",
		[SHCM_BOUND] = "is bound",
		[SHCM_LISTENING] = "listens",
		[SHCM_ADDRESS_RESOLVED] = "has resolved its address",
		[SHCM_ROUTE_RESOLVED] = "has resolved its route",
		[SHCM_REQ_SENT] = "has sent a request",
		[SHCM_REQ_RECEIVED] = "has got a request",
		[SHCM_REP_SENT] = "has accepted",
		[SHCM_REP_RECEIVED] = "has got a reply",
		[SHCM_ESTABLISHED] = "is connected",
		[SHCM_DREQ_SENT] = "is disconnecting",
		[SHCM_DREQ_RECEIVED] = "was disconnected by its peer",
		[SHCM_TIMEWAIT] = "is disconnected",
		[SHCM_ANSWERED] = "has given its answer",
		[SHCM_CLOSED] = "is closed",
	};

	return shcm_refuse(EINVAL, "%s on id %u, which %s: %s", call, shcm_handle(id),
			   states[id->state], needed);
}

int
shcm_check_private_data(const char *call, size_t size, size_t room)
{
	if (size <= room)
		return 0;
	return shcm_refuse(EINVAL, "%s with %zu bytes of private data: give at most %zu", call,
			   size, room);
}
