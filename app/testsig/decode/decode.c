/* SPDX-License-Identifier: BSD-3-Clause */

/* The decode command: it divides pasted bytes into items, and has the decoder name their fields. */

#include <string.h>
#include <unistd.h>

#include "prm/prm_cmd.h"
#include "prm/prm_cqe.h"

#include "cli/commands.h"
#include "cli/report.h"
#include "decode/decode_json.h"
#include "decode/paste.h"
#include "io/file.h"
#include "io/permissions.h"

struct decoding {
	const struct decode_options *options;
	bool json;
	size_t count;
	size_t malformed;
	size_t first_malformed_line;
	size_t first_doubtful_line; /* 0 until there is one. */
	/* The command that awaits its reply. Its header is all that the reply depends on. */
	uint8_t command[PRM_HEADER_SIZE];
	size_t command_len;
};

static enum prm_kind
kind_of(const struct decoding *decoding, const struct paste *paste, size_t at)
{
	static const enum prm_kind kinds[] = {
		[DECODE_WQE] = PRM_KIND_WQE,
		[DECODE_CQE] = PRM_KIND_CQE,
		[DECODE_COMMAND] = PRM_KIND_COMMAND,
		[DECODE_REPLY] = PRM_KIND_REPLY,
		[DECODE_RECV] = PRM_KIND_RECV,
		[DECODE_SRQ_RECV] = PRM_KIND_SRQ_RECV,
		[DECODE_MMO_RESULT] = PRM_KIND_MMO_RESULT,
		[DECODE_GCM_METADATA] = PRM_KIND_GCM_METADATA,
	};

	if (paste->heading != NULL)
		return paste->heading->kind;
	if (decoding->options->kind == DECODE_AUTO)
		return prm_guess_kind(paste->bytes + at, paste->len - at);
	if (decoding->options->kind == DECODE_EXCHANGE)
		return decoding->command_len > 0 ? PRM_KIND_REPLY : PRM_KIND_COMMAND;
	return kinds[decoding->options->kind];
}

/* Any bytes at all would pass for one of the other kinds. */
static bool
has_telling_bytes(const struct prm_item *item)
{
	return item->kind == PRM_KIND_WQE || item->kind == PRM_KIND_CQE ||
	       item->kind == PRM_KIND_COMMAND ||
	       (item->kind == PRM_KIND_REPLY && item->command_len > 0);
}

/*
 * Whether the item is what it is taken for, so that its secrets lie where the decoder hides them.
 * What follows a doubtful item or a line of text may be the rest of it, however sound it looks,
 * unless a driver's heading says where it starts.
 */
static bool
is_sure(const struct decoding *decoding, const struct prm_item *item, const struct paste *paste,
	size_t at)
{
	if (paste->heading != NULL && paste->heading->is_ring)
		return paste->has_offsets && paste->first_offset + at < paste->ring_size &&
		       (item->kind != PRM_KIND_WQE || prm_is_plausible(item));
	if (paste->heading != NULL && at == 0)
		return prm_is_plausible(item);
	return decoding->first_doubtful_line == 0 && !paste->follows_text &&
	       has_telling_bytes(item) && prm_is_plausible(item);
}

static int
show(struct decoding *decoding, struct prm_item item, const struct paste *paste, size_t at)
{
	unsigned int flags = decoding->options->hide_secrets ? PRM_DECODE_HIDE_SECRETS : 0;
	const size_t line = paste->line + at / PASTE_ROW_SIZE;
	int problems;

	item.command = decoding->command;
	item.command_len = decoding->command_len;
	if (decoding->options->hide_secrets && !is_sure(decoding, &item, paste, at)) {
		flags |= PRM_DECODE_HIDE_ALL;
		if (decoding->first_doubtful_line == 0)
			decoding->first_doubtful_line = line;
	}
	if (decoding->json) {
		problems = decode_to_json(&item, line, flags);
	} else {
		printf("%sline %zu: ", decoding->count > 0 ? "\n" : "", line);
		problems = (int)prm_print(stdout, &item, flags);
	}
	decoding->count++;
	if (problems > 0 && decoding->malformed++ == 0)
		decoding->first_malformed_line = line;
	decoding->command_len =
		item.kind == PRM_KIND_COMMAND ? RTE_MIN(item.len, sizeof(decoding->command)) : 0;
	memcpy(decoding->command, item.bytes, decoding->command_len);
	return problems < 0 ? -1 : report_check_stdout();
}

static size_t
ring_size(const struct paste *ring)
{
	return RTE_MAX(ring->ring_size, ring->first_offset + ring->len);
}

/* Slots that were never used, or that lie inside a WQE, seldom start with their own index. */
static bool
has_own_index(const struct paste *ring, size_t at)
{
	const struct prm_ctrl ctrl = prm_ctrl_load(ring->bytes + at);

	return ctrl.ds_count > 0 &&
	       (size_t)ctrl.wqe_index * PRM_WQEBB_SIZE % ring_size(ring) == ring->first_offset + at;
}

/* A majority vote, which the slots that have their index by chance lose. */
static unsigned int
ring_qpn(const struct paste *ring)
{
	unsigned int qpn = 0;
	int lead = 0;

	for (size_t at = 0; at + prm_ctrl_size <= ring->len; at += PRM_WQEBB_SIZE) {
		const unsigned int vote = PRM_GET(prm_ctrl, ring->bytes + at, qpn);

		if (!has_own_index(ring, at))
			continue;
		if (lead == 0)
			qpn = vote;
		lead += vote == qpn ? 1 : -1;
	}
	return qpn;
}

static int
show_send_ring(struct decoding *decoding, const struct paste *ring)
{
	const size_t size = ring_size(ring);
	const unsigned int qpn = ring_qpn(ring);
	uint8_t wqe[PRM_MAX_WQEBBS * PRM_WQEBB_SIZE];
	struct prm_item item = { .kind = PRM_KIND_WQE,
				 .bytes = wqe,
				 .transport = PRM_TRANSPORT_ETH };

	for (size_t at = 0; at + prm_ctrl_size <= ring->len; at += PRM_WQEBB_SIZE) {
		const struct prm_ctrl ctrl = prm_ctrl_load(ring->bytes + at);

		if (ctrl.qpn != qpn || !has_own_index(ring, at))
			continue;
		item.len = RTE_MIN((size_t)ctrl.ds_count * PRM_DS_SIZE,
				   ring->len == size ? size : ring->len - at);
		for (size_t i = 0; i < item.len; i++)
			wqe[i] = ring->bytes[(at + i) % size];
		if (show(decoding, item, ring, at) != 0)
			return -1;
	}
	return 0;
}

static bool
is_unused_cqe(const struct prm_item *item)
{
	return item->kind == PRM_KIND_CQE && item->len == PRM_CQE_SIZE &&
	       PRM_GET(prm_cqe, item->bytes, opcode) == PRM_CQE_INVALID;
}

/* How many of the bytes, which are all the rows that remain, belong to the first item. */
static size_t
first_item_len(const struct prm_item *rows, const struct paste *paste, bool is_ring)
{
	static const uint8_t zeros[PRM_WQEBB_SIZE];
	const size_t size = prm_item_size(rows);
	const size_t padded = RTE_MIN(RTE_ALIGN_CEIL(size, PRM_WQEBB_SIZE), rows->len);

	if (size == 0 || size >= rows->len)
		return rows->len;
	switch (rows->kind) {
	case PRM_KIND_WQE:
		/* A CQE starts with zeros too, but then the rows are not whole WQEBBs. */
		if (paste->has_offsets || (rows->len % PRM_WQEBB_SIZE == 0 &&
					   memcmp(rows->bytes + size, zeros, padded - size) == 0))
			return padded;
		return size;
	case PRM_KIND_REPLY:
	case PRM_KIND_RECV:
	case PRM_KIND_SRQ_RECV:
		/* These do not tell their length. */
		return is_ring ? size : rows->len;
	default:
		return size;
	}
}

static int
show_paste(const struct paste *paste, void *context)
{
	const bool is_ring = paste->heading != NULL && paste->heading->is_ring;
	struct decoding *decoding = context;
	struct prm_item item = { .transport = decoding->options->transport };

	if (is_ring && paste->heading->kind == PRM_KIND_WQE)
		return show_send_ring(decoding, paste);
	for (size_t at = 0; at < paste->len; at += item.len) {
		item.kind = kind_of(decoding, paste, at);
		item.bytes = paste->bytes + at;
		item.len = paste->len - at;
		if (paste->is_rows)
			item.len = first_item_len(&item, paste, is_ring);
		if (!(is_ring && is_unused_cqe(&item)) && show(decoding, item, paste, at) != 0)
			return -1;
	}
	return 0;
}

/* The fields of a private dump are private. Text from a pipe does not lock others out of a log. */
static void
restrict_listing(const char *path)
{
	struct stat source;
	const int ret = strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &source) : stat(path, &source);

	if (ret != 0 || !S_ISREG(source.st_mode))
		return;
	permissions_add_source(path);
	output_restrict(STDOUT_FILENO, "standard output");
}

void
command_decode(const struct options *options)
{
	const char *path = options->files[0] != NULL ? options->files[0] : "-";
	struct decoding decoding = { .options = &options->decode, .json = options->json };

	if (!options->decode.hide_secrets)
		restrict_listing(path);
	paste_read(path, options->decode.hide_secrets, show_paste, &decoding);
	if (decoding.first_doubtful_line != 0)
		report_warning(
			"items that may be part of a secret are hidden whole, the first on line %zu; give one item a line, of the right --kind, or look at them without --hide-secrets",
			decoding.first_doubtful_line);
	if (decoding.malformed > 0)
		report_bad_data("layout", 0, "malformed: %zu of %zu, the first on line %zu",
				decoding.malformed, decoding.count, decoding.first_malformed_line);
	if (options->json)
		report_result(json_pack(decoding.count > 0 ? "{sI}" : "{sI s[]}", "malformed",
					(json_int_t)decoding.malformed, "items"),
			      "%zu items", decoding.count);
}
