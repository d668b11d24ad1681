/* SPDX-License-Identifier: BSD-3-Clause */

#include "nist.h"

const struct nist_value *
nist_get(const struct nist_vector *vector, const char *name)
{
	static const struct nist_value empty;

	for (unsigned int i = 0; i < vector->count; i++) {
		if (strcmp(vector->values[i].name, name) == 0)
			return &vector->values[i];
	}
	return &empty;
}

unsigned int
nist_each(const char *file, bool (*visit)(const struct nist_vector *, void *), void *argument)
{
	FILE *stream = fopen(text("%s/%s", NIST_VECTORS, file), "r");
	struct nist_vector vector = { 0 };
	unsigned int used = 0;
	char line[2048], hex[2048];

	if (stream == NULL && getenv("CI") != NULL)
		fail_msg("%s is missing: install python3-cryptography-vectors", file);
	if (stream == NULL) {
		print_message("%s is missing: install python3-cryptography-vectors\n", file);
		skip();
		return 0;
	}
	while (fgets(line, sizeof(line), stream) != NULL) {
		struct nist_value *value = &vector.values[vector.count];

		if (strncmp(line, "FAIL", 4) == 0) {
			vector.fails = true;
		} else if (strncasecmp(line, "count", 5) != 0 &&
			   sscanf(line, "%7[A-Za-z] = %2047[0-9a-f]", value->name, hex) == 2) {
			value->len = ref_from_hex(hex, value->bytes, sizeof(value->bytes));
			assert_true(++vector.count < RTE_DIM(vector.values));
		} else if (line[strspn(line, "\r\n")] == '\0' && vector.count > 0) {
			used += visit(&vector, argument);
			vector.count = 0;
			vector.fails = false;
		}
	}
	fclose(stream);
	return used + (vector.count > 0 && visit(&vector, argument));
}
