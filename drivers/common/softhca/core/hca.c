/* SPDX-License-Identifier: BSD-3-Clause */

/* The adapter's lock, its log and its events. */

#include "core/hca.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/trace.h"
#include "prm/prm_names.h"

void
shca_log(const struct softhca *hca, const char *format, ...)
{
	char reason[2 * SHCA_REASON_SIZE];
	va_list values;

	if (hca->config.log == NULL)
		return;
	va_start(values, format);
	vsnprintf(reason, sizeof(reason), format, values);
	va_end(values);
	hca->config.log(hca->config.context, reason);
}

void
shca_raise(const struct softhca *hca, enum prm_event event, uint32_t number)
{
	uint8_t eqe[PRM_EQE_SIZE];

	if (hca->config.event == NULL)
		return;
	if (event == PRM_EVENT_CQ_ERROR)
		PRM_STORE(prm_cq_error_eqe, eqe, .event = event, .cqn = number,
			  .syndrome = PRM_CQ_ERROR_OVERRUN);
	else
		PRM_STORE(prm_eqe, eqe, .event = event, .number = number);
	shca_trace(hca, NULL, "event of 0x%x: %s", number, prm_event_name(event));
	hca->config.event(hca->config.context, eqe);
}

void
shca_lock(struct softhca *hca)
{
	atomic_fetch_add(&hca->lock_requests, 1);
	pthread_mutex_lock(&hca->lock);
	atomic_fetch_add(&hca->lock_grants, 1);
}

void
shca_unlock(struct softhca *hca)
{
	pthread_mutex_unlock(&hca->lock);
}
