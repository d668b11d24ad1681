/* SPDX-License-Identifier: BSD-3-Clause */

/* softhca's device arguments: it parses them, and the drivers list them. */

#ifndef MLX5SIG_UTIL_SOFT_ARGS_H
#define MLX5SIG_UTIL_SOFT_ARGS_H

/* softhca's capability page gives positions in these two. */
#define SOFTHCA_MODELS "soft|cx6dx|bf2|bf3"
#define SOFTHCA_CPU_PATHS "portable|aesni|avx2|avx512"

/* In the order of enum softhca_quirk and enum softhca_flaw. */
#define SOFTHCA_QUIRKS "none|tweak_inc_64|no_roce|no_loopback|no_strided|umr_fence|tag_syndrome"
#define SOFTHCA_FLAWS "none|tweak_order|tweak_step|lost_sigerr|crc_seed|unchecked_tag|stale_sums"

#define SOFTHCA_ARGS \
	"model=" SOFTHCA_MODELS " exec=inline|thread cpu=auto|" SOFTHCA_CPU_PATHS \
	" keys=plain|wrapped kek_file=<file> credential_file=<file> fail_command=<n> " \
	"fail_allocation=<n> memlock_kib=<n> strict=0|1 quirk=" SOFTHCA_QUIRKS \
	" flaw=" SOFTHCA_FLAWS

#endif
