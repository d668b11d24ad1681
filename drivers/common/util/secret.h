/* SPDX-License-Identifier: BSD-3-Clause */

/* Memory for keys and plaintext: core dumps leave it out, and it is wiped when freed. */

#ifndef MLX5SIG_UTIL_SECRET_H
#define MLX5SIG_UTIL_SECRET_H

#include <stddef.h>

/* Aligned to 64 bytes, and not cleared. NULL if memory has run out. Thread safe. */
void *mlx5sig_secret_alloc(size_t size);
/* size must be the size that was allocated. memory may be NULL. */
void mlx5sig_secret_free(void *memory, size_t size);

#endif
