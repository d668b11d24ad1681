/* SPDX-License-Identifier: BSD-3-Clause */

/* The objects that a WQE names: mkeys, PSVs and DEKs. */

#ifndef SHCA_CORE_MKEY_H
#define SHCA_CORE_MKEY_H

#include "core/hca.h"
#include "prm/prm_bsf.h"

/*
 * The WQE that last changed an mkey or PSV. A card may overlap WQEs, so softhca refuses a later one
 * on that QP that uses the object without a fence.
 */
struct shca_change {
	uint64_t serial;
	uint32_t qpn;
	/* A queued job may still report an error through the object, so it cannot change yet. */
	bool awaited;
};

/* The last message for another adapter that needs an mkey or PSV. The adapter's lock guards it. */
struct shca_use {
	uint64_t serial; /* 0 if there has been none */
	uint32_t qpn;
};

/* Host memory that the program has registered. */
struct shca_umem {
	struct shca_object object;
	uint8_t *memory;
	uint64_t length;
	bool writable;
	bool any_page_size;
};

enum shca_mkey_kind {
	SHCA_MKEY_DIRECT, /* a range of a UMEM */
	SHCA_MKEY_INDIRECT, /* a list of ranges of other mkeys (KLMs), with optional BSFs */
	SHCA_MKEY_NULL, /* discards writes, and reads as zeros */
};

struct shca_mkey {
	struct shca_object object;
	uint32_t key;
	uint32_t flags; /* the context's one-bit fields, each at its bit of the UMR mask */
	uint32_t pd;
	uint32_t qpn;
	uint64_t start;
	uint64_t length;
	uint8_t *memory; /* of a direct mkey */
	struct shca_change change;
	uint32_t entry_count;
	uint32_t entry_capacity;
	uint32_t region; /* of a memory window: the index of the mkey it is bound to, or 0 */
	uint8_t kind; /* enum shca_mkey_kind */
	uint8_t bsf_octowords;
	uint8_t bsf_capacity;
	bool umr_enabled;
	bool crypto_enabled;
	bool takes_windows;
	bool is_window;
	/*
	 * Flips at each signature error CQE. No other follows until a UMR sets
	 * expected_sigerr_count to the next value.
	 */
	bool error_parity;
	struct shca_use use;
	_Alignas(SHCA_CACHE_LINE) uint8_t bsf[2 * PRM_BSF_SIZE];
	uint8_t entries[][PRM_DS_SIZE];
};

/* Those of the context's one-bit fields that are in the mask. The others are not computed. */
static ALWAYS_INLINE uint32_t
shca_mkey_flags(const struct prm_mkc *mkc, uint32_t mask)
{
#define FLAG(field, bit) (-mkc->field & (mask & PRM_UMR_##bit))
	return FLAG(remote_invalidate, REMOTE_INVALIDATE) |
	       FLAG(expected_sigerr_count, SIGERR_COUNT) | FLAG(bsf_enable, BSF_ENABLE) |
	       FLAG(local_read, LOCAL_READ) | FLAG(local_write, LOCAL_WRITE) |
	       FLAG(remote_read, REMOTE_READ) | FLAG(remote_write, REMOTE_WRITE) |
	       FLAG(atomic, ATOMIC) | FLAG(free, FREE);
#undef FLAG
}

static inline bool
shca_mkey_has_range(const struct shca_mkey *mkey, uint64_t offset, uint64_t length)
{
	return offset <= mkey->length && length <= mkey->length - offset;
}

/* Whether its bytes change on their way in or out. */
static inline bool
shca_mkey_transforms(const struct shca_mkey *mkey)
{
	return mkey->crypto_enabled ||
	       ((mkey->flags & PRM_UMR_BSF_ENABLE) != 0 && mkey->bsf_octowords != 0);
}

/* Protection signature value: the state of a signature check. */
struct shca_psv {
	struct shca_object object;
	uint32_t pd;
	uint32_t syndrome; /* not 0 in the error state, which hides further errors */
	uint32_t block; /* where the error was */
	uint64_t value; /* the running CRC of a message is its top half */
	struct shca_change change;
	struct shca_use use;
};

/* Data encryption key. */
struct shca_dek {
	struct shca_object object;
	struct shca_key *key;
	uint64_t keytag;
	uint64_t opaque;
	uint32_t pd;
	uint8_t purpose; /* enum prm_key_purpose */
	uint8_t key_size; /* enum prm_key_size */
	bool has_keytag;
};

#endif
