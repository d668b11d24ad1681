/* SPDX-License-Identifier: BSD-3-Clause */

/* The decoder takes any bytes. Each item ends where its allocation does, for the sanitizers. */

#include <stdlib.h>
#include <string.h>

#include "decode/prm_decode.h"
#include "reference.h"
#include "vectors.h"

#define ITEM_MAX 1100
#define MUTANTS 100

struct checker {
	struct prm_sink sink;
	const struct prm_item *item;
	unsigned int titles;
	unsigned int segments;
	unsigned int problems;
	bool hides_secrets;
};

static void
check_title(struct prm_sink *sink, const char *kind, const char *name)
{
	assert_true(kind[0] != '\0' && name[0] != '\0');
	((struct checker *)sink)->titles++;
}

static void
check_segment(struct prm_sink *sink, const char *name, size_t offset)
{
	struct checker *checker = (struct checker *)sink;

	assert_true(checker->titles == 1 && name[0] != '\0' && offset <= checker->item->len);
	checker->segments++;
}

static void
check_value(struct prm_sink *sink, const struct prm_value *value)
{
	const struct checker *checker = (struct checker *)sink;
	const uint8_t *end = checker->item->bytes + checker->item->len;

	assert_true(checker->segments > 0);
	if (value->string != NULL)
		assert_true(value->string >= checker->item->bytes &&
			    value->string + value->width / 8 <= end);
	if (strcmp(value->name, "key") == 0 || strcmp(value->name, "keytag") == 0)
		assert_true(value->is_hidden == checker->hides_secrets);
}

static void
check_remark(struct prm_sink *sink, bool is_problem, const char *text)
{
	assert_true(text[0] != '\0');
	((struct checker *)sink)->problems += is_problem;
}

static unsigned int
pick(unsigned int count)
{
	return (unsigned int)random() % count;
}

static void
decode(enum prm_kind kind, const uint8_t *bytes, size_t len)
{
	uint8_t *copy = malloc(len), *reply = calloc(1, len);
	const struct prm_item item = { kind, kind == PRM_KIND_REPLY ? reply : copy,
				       len,  pick(PRM_TRANSPORT_IPOIB + 1),
				       copy, len };
	const unsigned int flags = pick(4);
	struct checker checker = {
		.sink = { check_title, check_segment, check_value, check_remark },
		.item = &item,
		.hides_secrets = flags & PRM_DECODE_HIDE_SECRETS,
	};
	unsigned int problems;

	memcpy(copy, bytes, len);
	/* A reply has a body only if its first byte says that the command worked. */
	memcpy(reply + 1, bytes + 1, len - 1);
	problems = prm_decode(&checker.sink, &item, flags);
	assert_int_equal(problems, checker.problems);
	assert_int_equal(checker.titles, 1);
	free(copy);
	free(reply);
}

static void
noise_decodes_as_every_kind(void **state __attribute__((unused)))
{
	uint8_t bytes[ITEM_MAX];

	srandom(1);
	for (unsigned int round = 0; round < 4000; round++) {
		const size_t len = pick(2) ? 16u << pick(4) : 1 + pick(ITEM_MAX);

		for (size_t i = 0; i < len; i++)
			bytes[i] = pick(2) ? pick(256) : pick(0x30);
		for (enum prm_kind kind = 0; kind <= PRM_KIND_SYNDROME; kind++)
			decode(kind, bytes, len);
	}
}

static void
decode_mutants(enum prm_kind kind, const char *hex)
{
	const size_t len = strlen(hex) / 2;
	uint8_t sound[ITEM_MAX] = { 0 }, bytes[ITEM_MAX];

	ref_from_hex(hex, sound, len);
	for (unsigned int round = 0; round < MUTANTS; round++) {
		memcpy(bytes, sound, sizeof(bytes));
		for (unsigned int flips = 1 + pick(4); flips > 0; flips--)
			bytes[pick(pick(2) ? len : 16 + pick(16))] ^= 1 << pick(8);
		decode(kind, bytes, pick(2) ? len : 1 + pick(len + 64));
	}
}

static void
damaged_wqes_decode(void **state __attribute__((unused)))
{
	json_t *cases = vectors_load("wqes-rdma-core.jsonl");

	srandom(2);
	assert_true(json_array_size(cases) > 0);
	for (size_t i = 0; i < json_array_size(cases); i++) {
		const json_t *wqes = json_object_get(json_array_get(cases, i), "wqes");

		for (size_t w = 0; w < json_array_size(wqes); w++)
			decode_mutants(PRM_KIND_WQE, json_string_value(json_array_get(wqes, w)));
	}
	json_decref(cases);
}

static void
damaged_mailboxes_decode(void **state __attribute__((unused)))
{
	static const char *const files[] = { "commands-dpdk.jsonl", "commands-other.jsonl" };

	srandom(3);
	for (size_t f = 0; f < sizeof(files) / sizeof(files[0]); f++) {
		json_t *cases = vectors_load(files[f]);

		assert_true(json_array_size(cases) > 0);
		for (size_t i = 0; i < json_array_size(cases); i++) {
			const char *command = vector_text(json_array_get(cases, i), "in");

			decode_mutants(PRM_KIND_COMMAND, command);
			decode_mutants(PRM_KIND_REPLY, command);
		}
		json_decref(cases);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(noise_decodes_as_every_kind),
		cmocka_unit_test(damaged_wqes_decode),
		cmocka_unit_test(damaged_mailboxes_decode),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
