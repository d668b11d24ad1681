/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * How a layout of the adapter is declared: once, as a list of F(name, bit offset, width).
 * Offset 0 is the top bit of the first byte, and numbers are big-endian. A field of up to 32 bits
 * is a uint32_t, one of 64 a uint64_t, and a wider one a string of bytes.
 *
 * PRM_LAYOUT(x, bytes, LIST) yields struct x for the values, x_size, x_store(), x_load(), the
 * positions in x_map, the table x_layout that the decoder walks, and a build-time check of the
 * list.
 *
 * The comment on each layout names the public structure that it was read from, and lists the fields
 * that are renamed here as "ours = theirs". "a to c = x" means that x holds all of those fields.
 * Many sources leave the uid of a command unnamed. The files are:
 *
 *   DPDK          drivers/common/mlx5/mlx5_prm.h
 *   rdma-core     providers/mlx5/{mlx5_ifc.h,mlx5dv.h,wqe.h,cq.c}
 *   Linux 6.12    include/linux/mlx5/{mlx5_ifc.h,qp.h,device.h,driver.h}
 *   NVIDIA SPDK   lib/mlx5/mlx5_ifc.h in Mellanox/spdk, branch v24.01.4.nvda
 *   UCX           src/uct/ib/mlx5/ib_mlx5.h
 */

#ifndef PRM_LAYOUT_H
#define PRM_LAYOUT_H

#include <assert.h>
#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "util/compiler.h"

struct prm_position {
	uint16_t at;
	uint16_t width;
};

struct prm_field {
	const char *name;
	struct prm_position position;
};

struct prm_layout {
	const char *name;
	unsigned int size;
	const struct prm_field *fields; /* up to one without a name */
};

static ALWAYS_INLINE uint64_t
prm_mask(unsigned int width)
{
	return width >= 64 ? UINT64_MAX : (UINT64_C(1) << width) - 1;
}

static ALWAYS_INLINE uint64_t
prm_get(const void *layout, struct prm_position field)
{
	const uint8_t *at = (const uint8_t *)layout + field.at / 32 * sizeof(uint32_t);
	uint64_t quad;
	uint32_t word;

	if (field.width == 64) {
		memcpy(&quad, at, sizeof(quad));
		return be64toh(quad);
	}
	memcpy(&word, at, sizeof(word));
	return be32toh(word) >> (32 - field.at % 32 - field.width) & prm_mask(field.width);
}

static ALWAYS_INLINE void
prm_set(void *layout, struct prm_position field, uint64_t value)
{
	uint8_t *at = (uint8_t *)layout + field.at / 32 * sizeof(uint32_t);
	uint32_t word, mask, shift;

	if (field.width == 64) {
		value = htobe64(value);
		memcpy(at, &value, sizeof(value));
		return;
	}
	if (field.at % 8 == 0 && (field.width == 8 || field.width == 16)) {
		const uint16_t half = htobe16(value << (16 - field.width));

		memcpy((uint8_t *)layout + field.at / 8, &half, field.width / 8);
		return;
	}
	shift = 32 - field.at % 32 - field.width;
	mask = htobe32(prm_mask(field.width) << shift);
	memcpy(&word, at, sizeof(word));
	word = (word & ~mask) | (htobe32(value << shift) & mask);
	memcpy(at, &word, sizeof(word));
}

/* Numbers are gathered in host order, so that a store swaps and writes each 8 bytes once. */
static ALWAYS_INLINE void
prm_gather_member(uint64_t *quads, unsigned int at, unsigned int width, const void *member)
{
	if (width == 64)
		quads[at / 64] = *(const uint64_t *)member;
	else if (width <= 32)
		quads[at / 64] |= (*(const uint32_t *)member & prm_mask(width))
				  << (64 - at % 64 - width);
}

static ALWAYS_INLINE void
prm_store_quads(void *layout, const uint64_t *quads, unsigned int count)
{
#pragma GCC unroll 8
	for (unsigned int i = 0; i < count; i++) {
		const unsigned int twin = (i ^ 1) < count ? i ^ 1 : i;
		const uint64_t quad = htobe64(quads[i]);
		uint8_t *at = (uint8_t *)layout + i * sizeof(quad);

		/* Much of a WQE is zeros, which can go 32 or 16 bytes at a time. */
		if (i + 4 == count &&
		    __builtin_constant_p(quad | quads[i + 1] | quads[i + 2] | quads[i + 3]) &&
		    (quad | quads[i + 1] | quads[i + 2] | quads[i + 3]) == 0) {
			memset(at, 0, 4 * sizeof(quad));
			return;
		}
		if (!__builtin_constant_p(quad | quads[twin]) || (quad | quads[twin]) != 0 ||
		    twin == i)
			memcpy(at, &quad, sizeof(quad));
		else if (twin > i)
			memset(at, 0, 2 * sizeof(quad));
	}
}

static ALWAYS_INLINE void
prm_store_string(void *layout, unsigned int at, unsigned int width, const void *member)
{
	if (width > 64)
		memcpy((uint8_t *)layout + at / 8, member, width / 8);
}

static ALWAYS_INLINE void
prm_load_member(const void *layout, unsigned int at, unsigned int width, void *member)
{
	if (width > 64)
		memcpy(member, (const uint8_t *)layout + at / 8, width / 8);
	else if (width == 64)
		*(uint64_t *)member = prm_get(layout, (struct prm_position){ at, width });
	else
		*(uint32_t *)member = prm_get(layout, (struct prm_position){ at, width });
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define PRM_TYPE(w) \
	__typeof__(__builtin_choose_expr((w) > 64, (uint8_t[((w) + 7) / 8]){ 0 }, \
		   __builtin_choose_expr((w) > 32, (uint64_t)0, (uint32_t)0)))
#define PRM_IS_ALIGNED(at, w) \
	((w) > 64 ? (at) % 8 == 0 && (w) % 8 == 0 : (w) == 64 ? (at) % 64 == 0 : (at) % 32 + (w) <= 32)

#define PRM_MEMBER(f, at, w)	PRM_TYPE(w) f;
#define PRM_MAP_MEMBER(f, at, w) struct prm_position f;
#define PRM_MAP_ROW(f, at, w)	{ at, w },
#define PRM_FIELD_ROW(f, at, w)	{ #f, { at, w } },
#define PRM_GATHER(f, at, w)	prm_gather_member(quads, at, w, &values->f);
#define PRM_STRING(f, at, w)	prm_store_string(layout, at, w, &values->f);
#define PRM_LOAD(f, at, w)	prm_load_member(layout, at, w, &values.f);
#define PRM_CHAIN(f, at, w)	(at) && PRM_IS_ALIGNED(at, w) && (at) + (w) <= /* the next offset */

#define PRM_LAYOUT(name, bytes, FIELDS) \
	struct name { FIELDS(PRM_MEMBER) }; \
	enum { name##_size = (bytes) }; \
	static const struct { FIELDS(PRM_MAP_MEMBER) } name##_map UNUSED = \
		{ FIELDS(PRM_MAP_ROW) }; \
	static const struct prm_field name##_fields[] = { FIELDS(PRM_FIELD_ROW) { 0 } }; \
	static const struct prm_layout name##_layout UNUSED = \
		{ &#name[sizeof("prm_") - 1], bytes, name##_fields }; \
	static ALWAYS_INLINE void name##_store(void *layout, const struct name *values) \
	{ \
		uint64_t quads[(bytes) / 8] = { 0 }; \
		FIELDS(PRM_GATHER) \
		prm_store_quads(layout, quads, (bytes) / 8); \
		FIELDS(PRM_STRING) \
	} \
	static ALWAYS_INLINE struct name name##_load(const void *layout) \
	{ \
		struct name values; \
		FIELDS(PRM_LOAD) \
		return values; \
	} \
	static_assert((bytes) % 8 == 0 && 0 <= FIELDS(PRM_CHAIN) (bytes) * 8, \
		      #name ": fields overlap, are misaligned or overrun")

/* Writes the whole layout: the named fields, and zeros. */
#define PRM_STORE(name, layout, ...)	name##_store(layout, &(const struct name){ __VA_ARGS__ })
/* One field of a layout in memory. */
#define PRM_GET(name, layout, f)	prm_get(layout, name##_map.f)
#define PRM_SET(name, layout, f, value)	prm_set(layout, name##_map.f, value)
/* Where a byte string lies: keys are used in place, as a copy would have to be wiped. */
#define PRM_OFFSET(name, f)		(name##_map.f.at / 8)
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
