/* SPDX-License-Identifier: BSD-3-Clause */

/* What the other files of this folder give to the table in cpu.c. */

#ifndef SHCA_ENGINES_X86_X86_H
#define SHCA_ENGINES_X86_X86_H

#include "engines/arch.h"
#include "engines/internal.h"

extern const struct shca_kernels shca_kernels_aesni, shca_kernels_avx2, shca_kernels_avx512;

/* sums.c. Sums as many leading bytes as suit it and this CPU, and returns how many. */
size_t shca_x86_sum(struct shca_sums *sums, const uint8_t *data, size_t len);

/* gcm_aesni.c, gcm_avx2.c and gcm_avx512.c. The schedule needs a CPU that can run the first. */
extern const struct shca_gcm_kernel shca_gcm_aesni, shca_gcm_avx2, shca_gcm_avx512;
void shca_x86_expand_gcm(struct shca_key *key);
/* As ISA-L's crc32_gzip_refl(), on any x86 CPU. */
uint32_t shca_x86_crc32(uint32_t crc, const uint8_t *data, size_t len);
bool shca_x86_crc32_copy(uint32_t *crc, uint8_t *copy, const uint8_t *data, size_t len);

#endif
