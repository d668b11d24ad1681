/* SPDX-License-Identifier: BSD-3-Clause */

/* Buffers next to a guard page, so that an access out of bounds faults. */

#ifndef TEST_FENCED_H
#define TEST_FENCED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Memory that starts, or else ends, at a page that cannot be touched. */
struct fenced {
	uint8_t *bytes;
	size_t len;
	uint8_t *mapping;
	size_t mapped;
};

struct fenced fenced_new(size_t len, bool at_start);
void fenced_free(struct fenced *fenced);

#endif
