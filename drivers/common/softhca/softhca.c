/* SPDX-License-Identifier: BSD-3-Clause */

/* The adapter's life. */

#include "core/hca.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/mkey.h"
#include "prm/prm_names.h"
#include "roce/roce.h"
#include "util/secret.h"

void
shca_explain(const struct softhca *hca, const char *format, ...)
{
	char reason[2 * SHCA_REASON_SIZE];
	va_list values;

	if (hca->config.explain == NULL)
		return;
	va_start(values, format);
	vsnprintf(reason, sizeof(reason), format, values);
	va_end(values);
	hca->config.explain(hca->config.context, reason);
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

/* Writes through the null key vanish, and reads give zeros. */
static bool
make_null_key(struct softhca *hca)
{
	struct shca_mkey *mkey = shca_object_new(hca, SHCA_MKEY, sizeof(*mkey));

	if (mkey == NULL)
		return false;
	mkey->kind = SHCA_MKEY_NULL;
	mkey->key = mkey->object.number << PRM_KEY_TAG_BITS;
	mkey->flags = PRM_UMR_LOCAL_READ | PRM_UMR_LOCAL_WRITE;
	mkey->qpn = PRM_ANY_QP;
	mkey->length = UINT64_MAX;
	hca->null_key_index = mkey->object.number;
	shca_object_publish(hca, &mkey->object);
	return true;
}

struct softhca *
softhca_open(const struct softhca_config *config)
{
	struct softhca *hca = mlx5sig_secret_alloc(sizeof(*hca)); /* it holds the KEK */
	int error = 0;

	if (hca == NULL)
		return NULL;
	memset(hca, 0, sizeof(*hca));
	hca->config = *config;
	if (config->kek_size == 0)
		hca->config.kek_size = SOFTHCA_MAX_KEK_SIZE / 2;
	hca->path = config->cpu == 0 ? shca_path_best() : config->cpu - 1;
	pthread_mutex_init(&hca->lock, NULL);
	shca_model_set_caps(hca);
	shca_guard_open();

	if (!shca_tables_init(hca) || !make_null_key(hca))
		error = ENOMEM;
	else if (config->exec_on_thread)
		error = shca_thread_start(hca);
	if (error != 0) {
		softhca_close(hca);
		errno = error;
		return NULL;
	}
	shca_fault_arm(hca, PRM_FAULT_COMMAND, config->fail_command, 0);
	shca_fault_arm(hca, PRM_FAULT_ALLOCATION, config->fail_allocation, 0);
	return hca;
}

void
softhca_close(struct softhca *hca)
{
	shca_thread_stop(hca);
	shca_tables_free(hca);
	shca_wire_free(hca->wire);
	shca_guard_close();
	pthread_mutex_destroy(&hca->lock);
	mlx5sig_secret_free(hca, sizeof(*hca));
}
