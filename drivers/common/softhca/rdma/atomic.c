/* SPDX-License-Identifier: BSD-3-Clause */

/* Applies an atomic. It works in the host's byte order, and is atomic against the CPUs too. */

#include <stdatomic.h>

#include "rdma/request.h"

static uint64_t
result_of(const struct shca_atomic *atomic, uint64_t old)
{
	const uint64_t operand = atomic->operands.swap_or_add, tops = atomic->operands.boundaries;

	/* The top bit of each field is added apart, so that it passes no carry on. */
	if (atomic->adds)
		return ((old & ~tops) + (operand & ~tops)) ^ ((old ^ operand) & tops);
	if (((old ^ atomic->operands.compare) & atomic->operands.compare_mask) != 0)
		return old;
	return (old & ~atomic->operands.swap_mask) | (operand & atomic->operands.swap_mask);
}

void
shca_atomic_apply(const struct shca_atomic *atomic, void *memory, uint32_t length, void *found)
{
	if (length == sizeof(uint32_t)) {
		_Atomic uint32_t *word = memory;
		uint32_t old = atomic_load(word);

		while (!atomic_compare_exchange_weak(word, &old, (uint32_t)result_of(atomic, old)))
			;
		memcpy(found, &old, sizeof(old));
	} else {
		_Atomic uint64_t *word = memory;
		uint64_t old = atomic_load(word);

		while (!atomic_compare_exchange_weak(word, &old, result_of(atomic, old)))
			;
		memcpy(found, &old, sizeof(old));
	}
}
