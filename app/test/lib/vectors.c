/* SPDX-License-Identifier: BSD-3-Clause */

/* Loads the captured WQEs and mailboxes, which are lines of JSON. */

#include "vectors.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

json_t *
vectors_load(const char *name)
{
	json_t *cases = json_array(), *one;
	char path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", VECTORS_DIR, name);
	file = fopen(path, "r");
	assert_non_null(file);
	while ((one = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL)) != NULL)
		json_array_append_new(cases, one);
	assert_true(feof(file));
	fclose(file);
	return cases;
}

const json_t *
vector_optional(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return json_is_null(value) ? NULL : value;
}

const char *
vector_text(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	if (text == NULL)
		fail_msg("the case has no \"%s\"", key);
	return text;
}

uint64_t
vector_number(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	if (json_is_boolean(value))
		return json_is_true(value);
	if (json_is_integer(value))
		return json_integer_value(value);
	return strtoull(vector_text(object, key), NULL, 16);
}

bool
vector_has(const json_t *object, const char *key, const char *word)
{
	const json_t *value = json_object_get(object, key);

	for (size_t i = 0; i < json_array_size(value); i++)
		if (strcmp(json_string_value(json_array_get(value, i)), word) == 0)
			return true;
	return json_is_string(value) && strcmp(json_string_value(value), word) == 0;
}
