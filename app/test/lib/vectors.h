/* SPDX-License-Identifier: BSD-3-Clause */

/* Reads the cases in app/test/vectors. A missing member fails the test. */

#ifndef TEST_VECTORS_H
#define TEST_VECTORS_H

#include <jansson.h>

#include "testing.h"

/* An array of the file's lines, for json_decref(). */
json_t *vectors_load(const char *name);

/* NULL if the member is absent or null. */
const json_t *vector_optional(const json_t *object, const char *key);
const char *vector_text(const json_t *object, const char *key);
/* From a number, a boolean, or a string of hex digits. */
uint64_t vector_number(const json_t *object, const char *key);
/* Whether the member is that word, or an array that holds it. */
bool vector_has(const json_t *object, const char *key, const char *word);

#endif
