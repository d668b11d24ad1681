/* SPDX-License-Identifier: BSD-3-Clause */

/* Parses NIST's response files. */

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "nist.h"
#include "reference.h"

#define FOLDER "/usr/lib/python3/dist-packages/cryptography_vectors/"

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

static void
read_line(struct nist_vector *vector, const char *line)
{
	struct nist_value value = { 0 };
	char digits[2048];

	vector->fails |= strncmp(line, "FAIL", 4) == 0;
	if (sscanf(line, "%23[A-Za-z] = %2047[0-9a-f]", value.name, digits) != 2)
		return;
	if (strcasecmp(value.name, "count") == 0 || strncmp(value.name, "DataUnit", 8) == 0)
		value.number = strtoul(digits, NULL, 10);
	else
		value.len = ref_from_hex(digits, value.bytes, sizeof(value.bytes));
	assert_true(vector->count < sizeof(vector->values) / sizeof(value));
	vector->values[vector->count++] = value;
}

unsigned int
nist_each(const char *file, bool (*visit)(const struct nist_vector *, void *), void *argument)
{
	struct nist_vector vector = { 0 };
	unsigned int used = 0;
	char path[256], line[2048];
	FILE *stream;

	snprintf(path, sizeof(path), FOLDER "%s", file);
	stream = fopen(path, "r");
	if (stream == NULL) {
		print_message("%s is missing: install python3-cryptography-vectors\n", path);
		assert_null(getenv("CI"));
		skip();
		return 0;
	}
	while (fgets(line, sizeof(line), stream) != NULL) {
		read_line(&vector, line);
		if (line[strspn(line, "\r\n")] == '\0' && vector.count > 0) {
			used += visit(&vector, argument);
			vector.count = 0;
			vector.fails = false;
		}
	}
	fclose(stream);
	return used + (vector.count > 0 && visit(&vector, argument));
}
