/* SPDX-License-Identifier: BSD-3-Clause */

/* The decoder's entry points, and the bounds-checked walk that shows a layout field by field. */

#include "decode/walk.h"

#include <stdarg.h>

#include "prm/prm_mmo.h"

#define WORD_SIZE sizeof(uint32_t)
#define SHOWN_SIZE sizeof(((struct prm_walk *)0)->shown)

static void __attribute__((format(printf, 3, 0)))
remark(struct prm_walk *walk, bool is_problem, const char *format, va_list args)
{
	char text[PRM_TEXT_MAX];

	vsnprintf(text, sizeof(text), format, args);
	walk->problems += is_problem;
	walk->sink->remark(walk->sink, is_problem, text);
}

void
prm_walk_note(struct prm_walk *walk, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	remark(walk, false, format, args);
	va_end(args);
}

void
prm_walk_problem(struct prm_walk *walk, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	remark(walk, true, format, args);
	va_end(args);
}

bool
prm_walk_has(struct prm_walk *walk, const char *name, size_t at, size_t size)
{
	if (at + size <= walk->len)
		return true;
	if (!walk->is_cut_short)
		prm_walk_problem(walk, "it ends after %zu bytes, but %s needs %zu", walk->len, name,
				 at + size);
	walk->is_cut_short = true;
	return false;
}

bool
prm_is_zero(const uint8_t *bytes, size_t size)
{
	return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

void
prm_walk_skip(struct prm_walk *walk, size_t at, size_t size)
{
	if (at < SHOWN_SIZE)
		memset((uint8_t *)walk->shown + at, 0xff, MIN(size, SHOWN_SIZE - at));
}

static bool
is_secret(const char *name)
{
	static const char *const secrets[] = { "key",	  "keytag",  "kek",    "credential",
					       "payload", "headers", "dc_key", "token" };

	for (size_t i = 0; i < ARRAY_DIM(secrets); i++)
		if (strcmp(name, secrets[i]) == 0)
			return true;
	return false;
}

static bool
is_quantity(const char *name)
{
	static const char *const parts[] = { "count",	 "size",   "length",  "log_",	"index",
					     "cycle",	 "stride", "entries", "offset", "octowords",
					     "produced", "max_",   "mss" };

	for (size_t i = 0; i < ARRAY_DIM(parts); i++)
		if (strstr(name, parts[i]) != NULL)
			return true;
	return false;
}

static void
emit(struct prm_walk *walk, struct prm_value value)
{
	const bool is_zero = value.string != NULL ? prm_is_zero(value.string, value.width / 8) :
						    value.number == 0;

	if ((walk->flags & PRM_DECODE_HIDE_SECRETS) && is_secret(value.name))
		value = (struct prm_value){ .name = value.name, .is_hidden = true };
	else if ((walk->flags & PRM_DECODE_BRIEF) && is_zero && value.meaning == NULL)
		return;
	value.is_quantity = is_quantity(value.name);
	walk->sink->value(walk->sink, &value);
}

void
prm_walk_string(struct prm_walk *walk, const char *name, size_t at, size_t size)
{
	prm_walk_skip(walk, at, size);
	emit(walk,
	     (struct prm_value){ .name = name, .width = size * 8, .string = walk->bytes + at });
}

static void
show_number(struct prm_walk *walk, const struct prm_layout *layout, const char *name, size_t at,
	    struct prm_position field)
{
	const uint64_t number = prm_get(walk->bytes + at, field);
	char buffer[PRM_TEXT_MAX];

	if (at + (field.at + field.width + 31) / 32 * WORD_SIZE <= SHOWN_SIZE)
		prm_set((uint8_t *)walk->shown + at, field, UINT64_MAX);
	emit(walk, (struct prm_value){
			   .name = name,
			   .width = field.width,
			   .number = number,
			   .meaning = layout ? prm_meaning(layout, field, number, buffer) : NULL,
		   });
}

void
prm_walk_number(struct prm_walk *walk, const char *name, size_t at, struct prm_position field)
{
	show_number(walk, NULL, name, at, field);
}

void
prm_walk_show_part(struct prm_walk *walk, const char *name, const struct prm_layout *layout,
		   size_t at)
{
	if (at >= walk->len)
		return;
	walk->sink->segment(walk->sink, name, at);
	for (const struct prm_field *field = layout->fields; field->name != NULL; field++) {
		const struct prm_position position = field->position;

		if (at + (position.at + position.width + 31) / 32 * WORD_SIZE > walk->len)
			break;
		if (position.width > 64)
			prm_walk_string(walk, field->name, at + position.at / 8,
					position.width / 8);
		else
			show_number(walk, layout, field->name, at, position);
	}
}

const uint8_t *
prm_walk_show(struct prm_walk *walk, const char *name, const struct prm_layout *layout, size_t at)
{
	prm_walk_show_part(walk, name, layout, at);
	return prm_walk_has(walk, name, at, layout->size) ? walk->bytes + at : NULL;
}

/* Bits that are set outside every field. They could be anything, so they count as secrets. */
static void
show_unnamed(struct prm_walk *walk)
{
	bool is_first = true;

	for (size_t at = 0; at + WORD_SIZE <= walk->len && at < SHOWN_SIZE; at += WORD_SIZE) {
		struct prm_value value = { .width = 32 };
		char name[sizeof("at_0xffffffff")];
		uint32_t word;

		memcpy(&word, walk->bytes + at, sizeof(word));
		word &= ~walk->shown[at / WORD_SIZE];
		if (word == 0)
			continue;
		if (is_first)
			walk->sink->segment(walk->sink, "unnamed", at);
		is_first = false;
		walk->is_odd = true;
		snprintf(name, sizeof(name), "at_0x%02x", (unsigned int)at);
		value.name = name;
		value.is_hidden = walk->flags & PRM_DECODE_HIDE_SECRETS;
		value.number = value.is_hidden ? 0 : be32toh(word);
		walk->sink->value(walk->sink, &value);
	}
}

static void
walk_mmo_result(struct prm_walk *walk)
{
	walk->sink->title(walk->sink, "metadata", "MMO result");
	SHOW(walk, prm_mmo_result_v1, 0);
	SHOW(walk, prm_mmo_result_v2, 0);
	prm_walk_note(walk, "BlueField-2 writes version 1, BlueField-3 version 2");
}

static void
walk_gcm_metadata(struct prm_walk *walk)
{
	walk->sink->title(walk->sink, "metadata", "AES-GCM");
	SHOW(walk, prm_gcm_metadata, 0);
}

static void
walk_syndrome(struct prm_walk *walk)
{
	struct prm_value value = { .name = "syndrome", .width = 8 };

	walk->sink->title(walk->sink, "CQE", "syndrome");
	if (!prm_walk_has(walk, value.name, 0, 1))
		return;
	value.number = walk->bytes[0];
	value.meaning = prm_syndrome_name(walk->bytes[0]);
	walk->sink->segment(walk->sink, prm_error_cqe_layout.name, 0);
	walk->sink->value(walk->sink, &value);
}

static void
walk_item(struct prm_walk *walk)
{
	static void (*const walkers[])(struct prm_walk *) = {
		[PRM_KIND_WQE] = prm_walk_wqe,
		[PRM_KIND_CQE] = prm_walk_cqe,
		[PRM_KIND_COMMAND] = prm_walk_command,
		[PRM_KIND_REPLY] = prm_walk_reply,
		[PRM_KIND_RECV] = prm_walk_recv,
		[PRM_KIND_SRQ_RECV] = prm_walk_recv,
		[PRM_KIND_MMO_RESULT] = walk_mmo_result,
		[PRM_KIND_GCM_METADATA] = walk_gcm_metadata,
		[PRM_KIND_SYNDROME] = walk_syndrome,
	};

	walk->bytes = walk->item->bytes;
	walk->len = walk->item->len;
	walkers[walk->item->kind](walk);
	show_unnamed(walk);
}

/* A sink that prints nothing, and only records what the walk finds. */
struct survey {
	struct prm_sink sink;
	const char *kind;
	bool has_secrets;
	bool is_plausible;
	unsigned int problems;
};

static void
survey_title(struct prm_sink *sink, const char *kind, const char *name UNUSED)
{
	((struct survey *)sink)->kind = kind;
}

static void
survey_segment(struct prm_sink *sink UNUSED, const char *name UNUSED, size_t offset UNUSED)
{
}

static void
survey_value(struct prm_sink *sink, const struct prm_value *value)
{
	((struct survey *)sink)->has_secrets |= is_secret(value->name);
}

static void
survey_remark(struct prm_sink *sink, bool is_problem, const char *text UNUSED)
{
	((struct survey *)sink)->problems += is_problem;
}

static struct survey
survey_of(const struct prm_item *item)
{
	struct survey survey = { { survey_title, survey_segment, survey_value, survey_remark } };
	struct prm_walk walk = { .sink = &survey.sink, .item = item };

	walk_item(&walk);
	survey.is_plausible = survey.problems == 0 && !walk.is_odd;
	return survey;
}

bool
prm_is_plausible(const struct prm_item *item)
{
	struct prm_item on_rc = *item;
	struct survey survey;

	if (!survey_of(item).is_plausible)
		return false;
	if (item->kind != PRM_KIND_WQE || item->transport == PRM_TRANSPORT_RC)
		return true;
	/* With the wrong transport, inline data would be shown as an address. */
	on_rc.transport = PRM_TRANSPORT_RC;
	survey = survey_of(&on_rc);
	return !survey.is_plausible || !survey.has_secrets;
}

/* Names, notes and problems quote values too, so fixed text replaces them. */
static unsigned int
show_kind_alone(struct prm_sink *sink, const struct prm_item *item)
{
	const struct survey survey = survey_of(item);

	sink->title(sink, survey.kind, "(hidden)");
	sink->remark(sink, false, "all is hidden: these bytes may be part of a secret");
	if (survey.problems == 0)
		return 0;
	sink->remark(sink, true, "(hidden)");
	return 1;
}

unsigned int
prm_decode(struct prm_sink *sink, const struct prm_item *item, unsigned int flags)
{
	struct prm_walk walk = { .sink = sink, .item = item, .flags = flags };

	if (flags & PRM_DECODE_HIDE_ALL)
		return show_kind_alone(sink, item);
	walk_item(&walk);
	return walk.problems;
}

/* No QP has the number 0, and a command's uid is 0 until the kernel has it. */
enum prm_kind
prm_guess_kind(const uint8_t *bytes, size_t len)
{
	struct prm_ctrl ctrl;

	if (len < prm_ctrl_size)
		return PRM_KIND_WQE;
	ctrl = prm_ctrl_load(bytes);
	if (PRM_GET(prm_in, bytes, uid) == 0 && ctrl.qpn <= UINT8_MAX &&
	    prm_command_name(PRM_GET(prm_in, bytes, opcode)) != prm_unknown)
		return PRM_KIND_COMMAND;
	if (len >= PRM_CQE_SIZE && ctrl.qpn == 0 && ctrl.ds_count == 0 && ctrl.opcode == 0)
		return PRM_KIND_CQE;
	return PRM_KIND_WQE;
}

size_t
prm_item_size(const struct prm_item *item)
{
	switch (item->kind) {
	case PRM_KIND_WQE:
		if (item->len < prm_ctrl_size)
			return prm_ctrl_size;
		return PRM_GET(prm_ctrl, item->bytes, ds_count) * PRM_DS_SIZE;
	case PRM_KIND_CQE:
		return PRM_CQE_SIZE;
	case PRM_KIND_COMMAND:
	case PRM_KIND_REPLY:
		return prm_mailbox_size(item);
	case PRM_KIND_MMO_RESULT:
		return PRM_CODEC_METADATA_SIZE;
	case PRM_KIND_GCM_METADATA:
		return prm_gcm_metadata_size;
	case PRM_KIND_SYNDROME:
		return 1;
	default:
		return PRM_DS_SIZE;
	}
}
