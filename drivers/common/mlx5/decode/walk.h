/* SPDX-License-Identifier: BSD-3-Clause */

/* What the parts of the decoder share: a walk over one item, in which nothing is read unchecked. */

#ifndef MLX5SIG_DECODE_WALK_H
#define MLX5SIG_DECODE_WALK_H

#include "decode/prm_decode.h"
#include "prm/prm_cap.h"
#include "prm/prm_cmd.h"
#include "prm/prm_names.h"

#define PRM_TEXT_MAX 256

struct prm_walk {
	struct prm_sink *sink;
	const struct prm_item *item;
	const uint8_t *bytes;
	size_t len; /* less than the item's if that has a tail */
	unsigned int flags;
	unsigned int problems;
	bool is_cut_short;
	bool is_odd; /* not malformed, but unlike what drivers write */
	/* The bits that were shown, in words. Only lists of KLMs are longer. */
	uint32_t shown[(PRM_HEADER_SIZE + PRM_CAP_PAGE_SIZE) / sizeof(uint32_t)];
};

void prm_walk_note(struct prm_walk *walk, const char *format, ...) COLD_PRINTF(2);
void prm_walk_problem(struct prm_walk *walk, const char *format, ...) COLD_PRINTF(2);

/* Whether these bytes exist. The first range that is missing is reported as a problem. */
bool prm_walk_has(struct prm_walk *walk, const char *name, size_t at, size_t size);

/* Shows a segment and gives its bytes, or NULL if they are not all there. */
const uint8_t *prm_walk_show(struct prm_walk *walk, const char *name,
			     const struct prm_layout *layout, size_t at);
#define SHOW(walk, x, at) prm_walk_show(walk, x##_layout.name, &x##_layout, at)

/* Shows the fields that are there. */
void prm_walk_show_part(struct prm_walk *walk, const char *name, const struct prm_layout *layout,
			size_t at);

/* Adds a value that no layout describes to the last segment. The caller has checked the range. */
void prm_walk_string(struct prm_walk *walk, const char *name, size_t at, size_t size);
void prm_walk_number(struct prm_walk *walk, const char *name, size_t at, struct prm_position field);

/* Marks bytes as ignored, so that set bits in them are not reported. */
void prm_walk_skip(struct prm_walk *walk, size_t at, size_t size);

bool prm_is_zero(const uint8_t *bytes, size_t size);

/* NULL if the value speaks for itself. The text may be built in the buffer. */
const char *prm_meaning(const struct prm_layout *layout, struct prm_position field, uint64_t value,
			char buffer[PRM_TEXT_MAX]);
const char *prm_cqe_opcode_name(unsigned int opcode);

void prm_walk_wqe(struct prm_walk *walk);
void prm_walk_recv(struct prm_walk *walk);
void prm_walk_umr(struct prm_walk *walk);
/* Returns the bytes that the entries map. */
uint64_t prm_walk_entries(struct prm_walk *walk, size_t at, size_t count);
void prm_walk_cqe(struct prm_walk *walk);
void prm_walk_command(struct prm_walk *walk);
void prm_walk_reply(struct prm_walk *walk);
size_t prm_mailbox_size(const struct prm_item *item);

#endif
