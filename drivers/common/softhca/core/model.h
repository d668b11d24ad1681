/* SPDX-License-Identifier: BSD-3-Clause */

/* The capabilities of each model. */

#ifndef SHCA_CORE_MODEL_H
#define SHCA_CORE_MODEL_H

#include "core/hca.h"

void shca_model_set_caps(struct softhca *hca);
/* Takes away all services but RC, and atomics. */
void shca_model_keep_reliable(struct softhca *hca);

#endif
