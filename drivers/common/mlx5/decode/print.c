/* SPDX-License-Identifier: BSD-3-Clause */

/* The decoder's text: a line for each segment, wrapped, and one for each note and problem. */

#include <inttypes.h>

#include "decode/walk.h"

#define VALUE_COLUMN 18
#define LINE_WIDTH 100

struct printer {
	struct prm_sink sink;
	FILE *out;
	size_t column;
};

static void
end_line(struct printer *printer)
{
	if (printer->column > 0)
		fputc('\n', printer->out);
	printer->column = 0;
}

static void
print_title(struct prm_sink *sink, const char *kind, const char *name)
{
	fprintf(((struct printer *)sink)->out, "%s %s\n", kind, name);
}

static void
print_segment(struct prm_sink *sink, const char *name, size_t offset UNUSED)
{
	struct printer *printer = (struct printer *)sink;

	end_line(printer);
	fprintf(printer->out, "  %s", name);
	printer->column = strlen("  ") + strlen(name);
}

static void
print_value(struct prm_sink *sink, const struct prm_value *value)
{
	struct printer *printer = (struct printer *)sink;
	const size_t string_size = value->string != NULL ? value->width / 8 : 0;
	char text[2 * PRM_TEXT_MAX];
	size_t len, gap;

	if (value->is_hidden)
		len = snprintf(text, sizeof(text), "%s=(hidden)", value->name);
	else if (value->string != NULL)
		len = snprintf(text, sizeof(text), "%s=", value->name);
	else if (value->number < 10 || (value->is_quantity && value->number < UINT32_MAX))
		len = snprintf(text, sizeof(text), "%s=%" PRIu64, value->name, value->number);
	else
		len = snprintf(text, sizeof(text), "%s=0x%" PRIx64, value->name, value->number);
	if (value->meaning != NULL)
		len += snprintf(text + len, sizeof(text) - len, " (%s)", value->meaning);
	len += 2 * string_size;

	if (printer->column > VALUE_COLUMN && printer->column + 1 + len > LINE_WIDTH)
		end_line(printer);
	gap = printer->column < VALUE_COLUMN ? VALUE_COLUMN - printer->column : 1;
	fprintf(printer->out, "%*s%s", (int)gap, "", text);
	for (size_t i = 0; i < string_size; i++)
		fprintf(printer->out, "%02x", value->string[i]);
	printer->column += gap + len;
}

static void
print_remark(struct prm_sink *sink, bool is_problem, const char *text)
{
	struct printer *printer = (struct printer *)sink;

	end_line(printer);
	fprintf(printer->out, "  %s %s\n", is_problem ? "MALFORMED:" : "=>", text);
}

unsigned int
prm_print(FILE *out, const struct prm_item *item, unsigned int flags)
{
	struct printer printer = {
		.sink = { print_title, print_segment, print_value, print_remark },
		.out = out,
	};
	unsigned int problems;

	flockfile(out);
	problems = prm_decode(&printer.sink, item, flags);
	end_line(&printer);
	funlockfile(out);
	return problems;
}

void
prm_print_wqe(FILE *out, const void *wqe, size_t len, unsigned int flags)
{
	prm_print(out, &(struct prm_item){ .kind = PRM_KIND_WQE, .bytes = wqe, .len = len }, flags);
}

void
prm_print_cqe(FILE *out, const void *cqe, size_t len, unsigned int flags)
{
	prm_print(out, &(struct prm_item){ .kind = PRM_KIND_CQE, .bytes = cqe, .len = len }, flags);
}

void
prm_print_command(FILE *out, const void *in, size_t in_len, const void *reply, size_t reply_len,
		  unsigned int flags)
{
	const struct prm_item command = { .kind = PRM_KIND_COMMAND, .bytes = in, .len = in_len };
	const struct prm_item answer = {
		.kind = PRM_KIND_REPLY,
		.bytes = reply,
		.len = reply_len,
		.command = in,
		.command_len = in_len,
	};

	prm_print(out, &command, flags);
	if (reply != NULL)
		prm_print(out, &answer, flags);
}
