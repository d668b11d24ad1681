/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What a CPU architecture adds to the portable code. The build links one definition of shca_arch:
 * that of x86/cpu.c, or the empty one of portable/arch.c.
 */

#ifndef SHCA_ENGINES_ARCH_H
#define SHCA_ENGINES_ARCH_H

#include "engines/gcm.h"

struct shca_kernels;
struct shca_sums;

/* Any member may be NULL, and then the portable code does the work. */
struct shca_arch {
	/* NULL if this CPU cannot run the path. */
	const struct shca_kernels *(*kernels)(enum shca_path path);
	/* Makes the key schedules that those kernels use. */
	void (*expand_xts)(struct shca_key *key);

	/* AES-GCM for a path that this CPU can run, and the key schedule for all such kernels. */
	const struct shca_gcm_kernel *(*gcm_kernel)(enum shca_path path);
	void (*expand_gcm)(struct shca_key *key);

	/* Starts shca_sum(): sums as many leading bytes as suit the path, and returns how many. */
	size_t (*sum)(enum shca_path path, struct shca_sums *sums, const uint8_t *data, size_t len);
	/* Stands in for ISA-L's crc32_gzip_refl(). */
	uint32_t (*crc32)(uint32_t crc, const uint8_t *data, size_t len);
	/* The same while it copies, in one pass. False if that does not suit the CPU or length. */
	bool (*crc32_copy)(uint32_t *crc, uint8_t *copy, const uint8_t *data, size_t len);
	/* Cleans up the CPU's state after a call into ISA-L. */
	void (*leave_isal)(void);
};

extern const struct shca_arch shca_arch;

#endif
