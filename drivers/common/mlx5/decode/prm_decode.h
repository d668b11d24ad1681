/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The decoder: WQEs, CQEs and mailboxes as named fields. It accepts any bytes and allocates no
 * memory. No call fails: what is malformed is reported to the sink as a problem, and counted.
 */

#ifndef PRM_DECODE_H
#define PRM_DECODE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum prm_decode_flags {
	PRM_DECODE_HIDE_SECRETS = 1, /* keys, credentials, key tags, inline data */
	PRM_DECODE_BRIEF = 2, /* no fields that are zero and mean nothing */
	PRM_DECODE_HIDE_ALL = 4, /* nothing but the kind, and whether the item is malformed */
};

/* The WQE is contiguous, not wrapped, and from an RC QP. */
void prm_print_wqe(FILE *out, const void *wqe, size_t len, unsigned int flags);
void prm_print_cqe(FILE *out, const void *cqe, size_t len, unsigned int flags);
/* The reply may be NULL. */
void prm_print_command(FILE *out, const void *in, size_t in_len, const void *reply,
		       size_t reply_len, unsigned int flags);

enum prm_kind {
	PRM_KIND_WQE,
	PRM_KIND_CQE,
	PRM_KIND_COMMAND,
	PRM_KIND_REPLY,
	PRM_KIND_RECV,
	PRM_KIND_SRQ_RECV, /* also an RQ's WQE with a signature */
	PRM_KIND_MMO_RESULT,
	PRM_KIND_GCM_METADATA,
	PRM_KIND_SYNDROME, /* one byte */
};

/* A send WQE does not say what kind of QP it was made for. */
enum prm_transport {
	PRM_TRANSPORT_RC,
	PRM_TRANSPORT_XRC,
	PRM_TRANSPORT_UD,
	PRM_TRANSPORT_DC,
	PRM_TRANSPORT_ETH,
	PRM_TRANSPORT_IPOIB,
};

struct prm_item {
	enum prm_kind kind;
	const uint8_t *bytes;
	size_t len;
	enum prm_transport transport;
	/* What a reply answers. Without it, only the reply's header is understood. */
	const uint8_t *command;
	size_t command_len;
};

struct prm_value {
	const char *name;
	unsigned int width; /* in bits */
	uint64_t number;
	const uint8_t *string; /* the bytes of a field that is no number */
	const char *meaning; /* or NULL */
	bool is_quantity; /* reads better in decimal */
	bool is_hidden; /* then there is neither number nor string */
};

/* Gets a title, then segments, each followed by its values, with notes and problems in between. */
struct prm_sink {
	void (*title)(struct prm_sink *sink, const char *kind, const char *name);
	void (*segment)(struct prm_sink *sink, const char *name, size_t offset);
	void (*value)(struct prm_sink *sink, const struct prm_value *value);
	void (*remark)(struct prm_sink *sink, bool is_problem, const char *text);
};

/* Both return the number of problems: 0 unless the item is malformed. */
unsigned int prm_decode(struct prm_sink *sink, const struct prm_item *item, unsigned int flags);
unsigned int prm_print(FILE *out, const struct prm_item *item, unsigned int flags);

/*
 * Whether the bytes fit the item's kind: nothing is malformed, no unnamed bit is set, and no
 * value is one that drivers do not write. If not, a secret may lie where any field is expected.
 */
bool prm_is_plausible(const struct prm_item *item);

/* A command, a CQE or else a send WQE, by its first eight bytes. */
enum prm_kind prm_guess_kind(const uint8_t *bytes, size_t len);

/* How long an item says it is, as far as its bytes so far tell. */
size_t prm_item_size(const struct prm_item *item);

#endif
