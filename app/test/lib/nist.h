/* SPDX-License-Identifier: BSD-3-Clause */

/* NIST's response files, from the package python3-cryptography-vectors. */

#ifndef TEST_NIST_H
#define TEST_NIST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NIST_MAX_BYTES 520

struct nist_value {
	char name[24];
	uint8_t bytes[NIST_MAX_BYTES];
	size_t len;
	unsigned long number; /* instead of bytes, for the values that NIST gives in decimal */
};

struct nist_vector {
	struct nist_value values[8];
	unsigned int count;
	bool fails;
};

/*
 * Calls visit for each vector of a file, and returns how many of them it used. Without the file
 * the test is skipped, or fails in CI.
 */
unsigned int nist_each(const char *file, bool (*visit)(const struct nist_vector *, void *),
		       void *argument);
/* An empty value if the vector has none of that name. */
const struct nist_value *nist_get(const struct nist_vector *vector, const char *name);

#endif
