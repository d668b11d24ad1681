/* SPDX-License-Identifier: BSD-3-Clause */

#include "decode_json.h"

#include <inttypes.h>
#include <stdlib.h>

struct builder {
	struct prm_sink sink;
	json_t *item;
	json_t *segment;
};

static void
add_title(struct prm_sink *sink, const char *kind, const char *name)
{
	json_object_update_new(((struct builder *)sink)->item,
			       json_pack("{ss ss s[] s[] s[]}", "kind", kind, "name", name,
					 "segments", "notes", "problems"));
}

static void
add_segment(struct prm_sink *sink, const char *name, size_t offset)
{
	struct builder *builder = (struct builder *)sink;

	builder->segment = json_pack("{ss sI s{} s{}}", "name", name, "offset", (json_int_t)offset,
				     "fields", "meanings");
	json_array_append_new(json_object_get(builder->item, "segments"), builder->segment);
}

static json_t *
hex_string(const uint8_t *bytes, size_t len)
{
	char *text = malloc(2 * len + 1);
	json_t *string;

	for (size_t i = 0; text != NULL && i < len; i++)
		sprintf(text + 2 * i, "%02x", bytes[i]);
	string = json_stringn(text, 2 * len);
	free(text);
	return string;
}

static json_t *
value_to_json(const struct prm_value *value)
{
	if (value->is_hidden)
		return json_null();
	if (value->string != NULL)
		return hex_string(value->string, value->width / 8);
	/* Many readers of JSON round a number above 2^53. */
	if (value->width > 32)
		return json_sprintf("0x%016" PRIx64, value->number);
	return json_integer((json_int_t)value->number);
}

static void
add_value(struct prm_sink *sink, const struct prm_value *value)
{
	const json_t *segment = ((struct builder *)sink)->segment;

	json_object_set_new(json_object_get(segment, "fields"), value->name, value_to_json(value));
	if (value->meaning != NULL)
		json_object_set_new(json_object_get(segment, "meanings"), value->name,
				    json_string(value->meaning));
}

static void
add_remark(struct prm_sink *sink, bool is_problem, const char *text)
{
	json_array_append_new(
		json_object_get(((struct builder *)sink)->item, is_problem ? "problems" : "notes"),
		json_string(text));
}

unsigned int
decode_to_json(json_t *items, const struct prm_item *item, size_t line, unsigned int flags)
{
	struct builder builder = {
		.sink = { add_title, add_segment, add_value, add_remark },
		.item = json_pack("{sI}", "line", (json_int_t)line),
	};
	const unsigned int problems = prm_decode(&builder.sink, item, flags);

	json_array_append_new(items, builder.item);
	return problems;
}
