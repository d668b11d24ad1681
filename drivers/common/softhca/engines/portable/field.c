/* SPDX-License-Identifier: BSD-3-Clause */

/* Decides, for every path, whether a field that differs is a fault, and of which part. */

#include "engines/field.h"

static bool
escaped(const struct shca_sig *sig, uint64_t stored)
{
	uint64_t ones = sig->escape == SHCA_ESCAPE_APP ? DIF_APP_TAG : DIF_APP_TAG | DIF_REF_TAG;

	return sig->escape != SHCA_ESCAPE_NONE && (stored & ones) == ones;
}

void
shca_field_mismatch(struct shca_block_job *job, uint32_t block, uint64_t stored, uint64_t computed)
{
	const struct shca_sig *sig = &job->src.sig;
	uint64_t wrong = (stored ^ computed) & field_mask(job->check_mask);
	enum shca_sig_part part = SHCA_PART_GUARD;

	if (sig_is_dif(sig)) {
		if (escaped(sig, stored))
			return;
		wrong &= DIF_GUARD | (uint64_t)sig->app_mask << DIF_APP_SHIFT | DIF_REF_TAG;
		if (!(wrong & DIF_GUARD))
			part = wrong & DIF_APP_TAG ? SHCA_PART_APP_TAG : SHCA_PART_REF_TAG;
	}
	if (wrong != 0 && job->fault.part == SHCA_PART_NONE)
		job->fault = (struct shca_sig_fault){ part, block, stored, computed };
}
