/* SPDX-License-Identifier: BSD-3-Clause */

/* softhca's device arguments: it parses them, and the drivers list them. */

#ifndef SOFT_ARGS_H
#define SOFT_ARGS_H

/* softhca's capability page gives positions in these two. */
#define SOFTHCA_MODELS "soft|cx6dx|bf2|bf3"
#define SOFTHCA_CPU_PATHS "portable|aesni|avx2|avx512"

#define SOFTHCA_ARGS \
	"model=" SOFTHCA_MODELS " exec=inline|thread cpu=auto|" SOFTHCA_CPU_PATHS \
	" keys=plain|wrapped kek_file=<file> credential_file=<file> fail_command=<n> " \
	"fail_allocation=<n>"

#endif
