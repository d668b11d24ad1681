/* SPDX-License-Identifier: BSD-3-Clause */

/* NIST's response files, from the package python3-cryptography-vectors. */

#ifndef TEST_CRYPTO_NIST_H
#define TEST_CRYPTO_NIST_H

#include "device.h"

struct nist_value {
	char name[8];
	uint8_t bytes[520];
	size_t len;
};

struct nist_vector {
	struct nist_value values[8];
	unsigned int count;
	bool fails;
};

/* Calls visit for each vector of a file, and returns how many of them it used. */
unsigned int nist_each(const char *file, bool (*visit)(const struct nist_vector *, void *),
		       void *argument);
/* An empty value if the vector has none of that name. */
const struct nist_value *nist_get(const struct nist_vector *vector, const char *name);

#endif
