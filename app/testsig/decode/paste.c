/* SPDX-License-Identifier: BSD-3-Clause */

/* Reads pasted text, recognises the drivers' dump headings, and joins the rows of each dump. */

#include "decode/paste.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "prm/prm_cqe.h"
#include "util/text.h"

#include "cli/report.h"
#include "decode/hex_line.h"
#include "io/file.h"

#define LINE_MAX_MIB 1
#define DUMP_MAX_MIB 16
#define QUOTED_MAX 40

/* DPDK prints 32-bit words as its little-endian CPU loads them. libmlx5 swaps them first. */
static const struct paste_heading headings[] = {
	{ "got completion with error", .kind = PRM_KIND_CQE },
	{ "dump cqe for cqn", .kind = PRM_KIND_CQE },
	{ "dump error cqe", .kind = PRM_KIND_CQE },
	{ "dump wqe at", .kind = PRM_KIND_WQE },
	{ "Error cqe:", PRM_KIND_CQE, .has_swapped_words = true },
	{ "Error wqe:", PRM_KIND_WQE, .has_swapped_words = true },
	{ "Error opaq:", PRM_KIND_MMO_RESULT, .has_swapped_words = true },
	{ "MLX5 Error CQ:", PRM_KIND_CQE, .is_ring = true },
	{ "MLX5 Error SQ:", PRM_KIND_WQE, .is_ring = true },
	{ "MLX5 Error RQ:", PRM_KIND_RECV, .is_ring = true },
	{ "CQE ERR:", .kind = PRM_KIND_SYNDROME },
	{ "Unexpected CQE error syndrome", .kind = PRM_KIND_SYNDROME },
};

struct reader {
	struct file file;
	FILE *stream;
	int (*take)(const struct paste *paste, void *context);
	void *context;
	size_t line;
	struct paste run;
	bool has_secrets;
	bool has_runs;
	bool is_log; /* It has a heading, so text between the dumps is no mistake. */
	size_t bad_line;
	char bad_word[QUOTED_MAX + 1];
	char text[(LINE_MAX_MIB << 20) + 1];
	uint8_t line_bytes[(LINE_MAX_MIB << 20) / 2];
	uint8_t run_bytes[DUMP_MAX_MIB << 20];
};

static int
end_run(struct reader *reader)
{
	const int ret = reader->run.len > 0 ? reader->take(&reader->run, reader->context) : 0;

	reader->has_runs |= reader->run.len > 0;
	reader->run = (struct paste){ .bytes = reader->run_bytes };
	return ret;
}

static int
append(struct reader *reader, const uint8_t *bytes, size_t len, bool has_swapped_words)
{
	struct paste *run = &reader->run;
	const size_t flip = has_swapped_words && len % sizeof(uint32_t) == 0 ? 3 : 0;

	if (len > sizeof(reader->run_bytes) - run->len)
		return FAIL("%s, line %zu: the dump has more than %d MiB; decode it in parts",
			    reader->file.name, reader->line, DUMP_MAX_MIB);
	if (run->len == 0)
		run->line = reader->line;
	for (size_t i = 0; i < len; i++)
		reader->run_bytes[run->len++] = bytes[i ^ flip];
	return 0;
}

static int
take_heading(struct reader *reader, const struct paste_heading *heading, const char *rest)
{
	const char *size = strstr(rest, "len=");
	uint64_t number;

	if (end_run(reader) != 0)
		return -1;
	reader->is_log = true;
	reader->run.heading = heading;
	if (heading->is_ring && size != NULL &&
	    mlx5sig_text_scan_number(size + strlen("len="), MLX5SIG_NUMBER_DECIMAL, &number) !=
		    NULL)
		reader->run.ring_size = number;
	if (heading->kind != PRM_KIND_SYNDROME)
		return 0;
	/* The crypto driver swaps the byte as if it were a word, which moves it to the top. */
	if (mlx5sig_text_scan_number(rest + strspn(rest, " "), MLX5SIG_NUMBER_HEX, &number) != NULL)
		append(reader, &(uint8_t){ number | number >> 24 }, 1, false);
	return end_run(reader);
}

static bool
continues_run(const struct paste *run, const struct hex_line *line)
{
	if (run->len == 0)
		return true;
	if (line->has_offset)
		return run->has_offsets && line->offset != 0;
	return !run->has_offsets && line->len == PASTE_ROW_SIZE;
}

static int
refuse_gap(const struct reader *reader, uint64_t offset)
{
	if (reader->has_secrets)
		return FAIL(
			"%s, line %zu: the row's offset is not next; paste the dump without gaps",
			reader->file.name, reader->line);
	return FAIL("%s, line %zu: the row has offset %08" PRIx64 ", but %08" PRIx64
		    " is next; paste the dump without gaps",
		    reader->file.name, reader->line, offset,
		    reader->run.first_offset + reader->run.len);
}

static int
take_hex(struct reader *reader, const struct hex_line *line)
{
	struct paste *run = &reader->run;
	const struct paste_heading *heading;
	bool has_swapped_words;

	if (!continues_run(run, line) && end_run(reader) != 0)
		return -1;
	if (run->len == 0) {
		run->is_rows = line->has_offset || line->len == PASTE_ROW_SIZE;
		run->has_offsets = line->has_offset;
		run->first_offset = line->offset;
		run->follows_text = reader->bad_line != 0;
	}
	if (line->has_offset && line->offset != run->first_offset + run->len)
		return refuse_gap(reader, line->offset);
	heading = run->heading;
	has_swapped_words = heading != NULL ? heading->has_swapped_words :
					      strstr(reader->text, "mlx5_compress:") != NULL ||
						      strstr(reader->text, "mlx5_net:") != NULL;
	if (append(reader, reader->line_bytes, line->len, has_swapped_words) != 0)
		return -1;
	if (!run->is_rows || (heading != NULL && heading->kind == PRM_KIND_CQE &&
			      !heading->is_ring && run->len == PRM_CQE_SIZE))
		return end_run(reader);
	return 0;
}

static int
refuse_bad_word(const struct reader *reader)
{
	return FAIL("%s, line %zu: '%s' is not hex; give two digits for each byte",
		    reader->file.name, reader->bad_line,
		    reader->has_secrets ? "(hidden)" : reader->bad_word);
}

static int
take_line(struct reader *reader)
{
	struct hex_line line;

	for (size_t i = 0; i < RTE_DIM(headings); i++) {
		const char *found = strcasestr(reader->text, headings[i].text);

		if (found != NULL && memchr(reader->text, '#', found - reader->text) == NULL)
			return take_heading(reader, &headings[i], found + strlen(headings[i].text));
	}
	if (hex_line_parse(&line, reader->text, reader->line_bytes))
		return line.len > 0 ? take_hex(reader, &line) : 0;
	if (reader->bad_line == 0 || line.is_mistyped) {
		reader->bad_line = reader->line;
		snprintf(reader->bad_word, sizeof(reader->bad_word), "%.*s", line.bad_word_len,
			 line.bad_word);
	}
	return line.is_mistyped ? refuse_bad_word(reader) : 0;
}

/* Gives 1 for a line, which ends in LF, CRLF or CR, and 0 at the end. */
static int
read_line(struct reader *reader)
{
	size_t len = 0;
	int c;

	reader->line++;
	while ((c = getc(reader->stream)) != EOF && c != '\n' && c != '\r') {
		if (c == '\0')
			return FAIL(
				"%s, line %zu: this is not UTF-8 text; pass a binary file through xxd",
				reader->file.name, reader->line);
		if (len == sizeof(reader->text) - 1)
			return FAIL("%s, line %zu: it has more than %d MiB; give one item a line",
				    reader->file.name, reader->line, LINE_MAX_MIB);
		reader->text[len++] = (char)c;
	}
	if (ferror(reader->stream))
		return FAIL("cannot read %s: %s", reader->file.name, strerror(errno));
	if (c == '\r' && (c = getc(reader->stream)) != '\n')
		ungetc(c, reader->stream);
	reader->text[mlx5sig_text_tidy(reader->text, len)] = '\0';
	return c != EOF || len > 0;
}

static int
read_all(struct reader *reader)
{
	int ret;

	reader->run.bytes = reader->run_bytes;
	while ((ret = read_line(reader)) > 0)
		if (take_line(reader) != 0)
			return -1;
	if (ret != 0 || input_check_size(&reader->file) != 0 || end_run(reader) != 0)
		return -1;
	if (reader->bad_line != 0 && !reader->is_log)
		return refuse_bad_word(reader);
	if (!reader->has_runs)
		return FAIL("%s has no hex; give one WQE a line, or a driver's dump",
			    reader->file.name);
	return 0;
}

int
paste_read(const char *path, bool has_secrets,
	   int (*take)(const struct paste *paste, void *context), void *context)
{
	struct reader *reader = calloc(1, sizeof(*reader));
	int ret;

	if (reader == NULL)
		return FAIL("out of memory");
	reader->has_secrets = has_secrets;
	reader->take = take;
	reader->context = context;
	ret = input_open(&reader->file, "FILE", path);
	if (ret == 0)
		reader->stream = fdopen(reader->file.fd, "r");
	if (reader->stream != NULL) {
		ret = read_all(reader);
		fclose(reader->stream);
	} else {
		ret = FAIL("cannot read %s: %s", reader->file.name, strerror(errno));
		file_close(&reader->file);
	}
	free(reader);
	return ret;
}
