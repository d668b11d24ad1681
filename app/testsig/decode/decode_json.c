/* SPDX-License-Identifier: BSD-3-Clause */

/* Writes the decoder's segments, fields and problems as JSON, an item at a time. */

#include "decode/decode_json.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cli/report.h"

/* The lists of an item. Each takes a walk of its own, so that only one segment is ever held. */
enum list {
	SEGMENTS,
	NOTES,
	PROBLEMS,
	LIST_COUNT
};

struct writer {
	struct prm_sink sink;
	size_t line;
	enum list list;
	const char *separator;
	json_t *segment;
	bool has_entries[LIST_COUNT];
	bool has_failed;
};

static void
write_entry(struct writer *writer, json_t *entry)
{
	if (writer->has_failed)
		json_decref(entry);
	else
		writer->has_failed = report_write_json(writer->separator, entry, 0) != 0;
	writer->separator = ", ";
}

static void
end_segment(struct writer *writer)
{
	if (writer->segment != NULL)
		write_entry(writer, writer->segment);
	writer->segment = NULL;
}

static void
check(struct writer *writer, bool is_done)
{
	if (is_done)
		return;
	report_error("out of memory for the item on line %zu", writer->line);
	writer->has_failed = true;
}

static void
add_title(struct prm_sink *sink, const char *kind, const char *name)
{
	struct writer *writer = (struct writer *)sink;

	if (writer->list != SEGMENTS)
		return;
	writer->has_failed =
		report_write_json(", ", json_pack("{ss ss}", "kind", kind, "name", name),
				  JSON_EMBED) != 0;
	fputs(", \"segments\": [", stdout);
}

static void
add_segment(struct prm_sink *sink, const char *name, size_t offset)
{
	struct writer *writer = (struct writer *)sink;

	end_segment(writer);
	if (writer->list != SEGMENTS || writer->has_failed)
		return;
	writer->segment = json_pack("{ss sI s{} s{}}", "name", name, "offset", (json_int_t)offset,
				    "fields", "meanings");
	check(writer, writer->segment != NULL);
}

static json_t *
hex_string(const uint8_t *bytes, size_t len)
{
	char *text = malloc(2 * len + 1);
	json_t *string;

	for (size_t i = 0; text != NULL && i < len; i++)
		sprintf(text + 2 * i, "%02x", bytes[i]);
	string = text != NULL ? json_stringn(text, 2 * len) : NULL;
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
	struct writer *writer = (struct writer *)sink;
	json_t *fields = json_object_get(writer->segment, "fields");
	json_t *meanings = json_object_get(writer->segment, "meanings");

	if (writer->segment == NULL)
		return;
	check(writer, json_object_set_new(fields, value->name, value_to_json(value)) == 0);
	if (value->meaning != NULL)
		check(writer,
		      json_object_set_new(meanings, value->name, json_string(value->meaning)) == 0);
}

static void
add_remark(struct prm_sink *sink, bool is_problem, const char *text)
{
	struct writer *writer = (struct writer *)sink;
	const enum list list = is_problem ? PROBLEMS : NOTES;

	writer->has_entries[list] = true;
	if (writer->list == list)
		write_entry(writer, json_string(text));
}

int
decode_to_json(const struct prm_item *item, size_t line, unsigned int flags)
{
	static const char *const endings[] = {
		[SEGMENTS] = "], \"notes\": [",
		[NOTES] = "], \"problems\": [",
		[PROBLEMS] = "]}",
	};
	struct writer writer = {
		.sink = { add_title, add_segment, add_value, add_remark },
		.line = line,
		.has_entries[SEGMENTS] = true,
	};
	unsigned int problems = 0;

	report_list_entry("items");
	printf("{\"line\": %zu", line);
	for (; writer.list < LIST_COUNT; writer.list++) {
		writer.separator = "";
		if (writer.has_entries[writer.list])
			problems = prm_decode(&writer.sink, item, flags);
		end_segment(&writer);
		fputs(endings[writer.list], stdout);
	}
	return writer.has_failed ? -1 : (int)problems;
}
