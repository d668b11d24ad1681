/* SPDX-License-Identifier: BSD-3-Clause */

/* Host memory as a list of iovs, and a cursor that reads or writes the list as if it were flat. */

#ifndef SHCA_CORE_IOV_H
#define SHCA_CORE_IOV_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Like struct iovec, but it can also interleave two strided buffers: count[0] bytes from base[0],
 * count[1] from base[1], and so on. Data with separate signature fields is then one iov, however
 * long it is.
 */
struct shca_iov {
	uint8_t *base[2]; /* base[0] is NULL for the null key; base[1] unless interleaved */
	uint64_t length;
	uint16_t count[2];
	uint16_t stride[2];
};

struct shca_iovs {
	struct shca_iov *at;
	uint32_t count;
	uint32_t capacity;
};

/* Callers never move a cursor past the length that they resolved. */
struct shca_cursor {
	const struct shca_iov *iov;
	uint64_t offset;
};

static inline struct shca_iov
shca_iov_of(uint8_t *memory, uint64_t length)
{
	return (struct shca_iov){ .base = { memory }, .length = length };
}

/* The iov that holds the cursor's next byte. At least one byte must be left. */
static inline const struct shca_iov *
shca_cursor_iov(struct shca_cursor *cursor)
{
	while (cursor->offset >= cursor->iov->length) {
		cursor->offset -= cursor->iov->length;
		cursor->iov++;
	}
	return cursor->iov;
}

/* Doubles the capacity; false at the limit or if memory has run out. */
bool shca_iovs_grow(struct shca_iovs *iovs);

/* Takes up to *len contiguous bytes, at least one, and says how many. NULL for the null key. */
static inline uint8_t *
shca_cursor_take(struct shca_cursor *cursor, uint64_t *len)
{
	const struct shca_iov *iov = shca_cursor_iov(cursor);
	uint64_t contiguous = iov->length - cursor->offset;
	uint8_t *memory = NULL;

	if (iov->base[1] != NULL) {
		const uint32_t cycle_bytes = iov->count[0] + iov->count[1];
		uint32_t within = cursor->offset % cycle_bytes;
		const bool which = within >= iov->count[0];

		within -= which ? iov->count[0] : 0;
		memory = iov->base[which] + cursor->offset / cycle_bytes * iov->stride[which] +
			 within;
		contiguous = iov->count[which] - within;
	} else if (iov->base[0] != NULL) {
		memory = iov->base[0] + cursor->offset;
	}
	if (*len > contiguous)
		*len = contiguous;
	cursor->offset += *len;
	return memory;
}

/* Takes len bytes if they are contiguous memory. Otherwise NULL, and the cursor stays. */
static inline uint8_t *
shca_cursor_take_all(struct shca_cursor *cursor, uint64_t len)
{
	struct shca_cursor moved = *cursor;
	uint64_t taken = len;
	uint8_t *memory = len == 0 ? NULL : shca_cursor_take(&moved, &taken);

	if (memory == NULL || taken < len)
		return NULL;
	*cursor = moved;
	return memory;
}

/* Takes len bytes, gathering them into spare unless they are contiguous. */
const uint8_t *shca_cursor_view(struct shca_cursor *cursor, uint64_t len, uint8_t *spare);
void shca_cursor_read(struct shca_cursor *cursor, uint8_t *into, uint64_t len);
void shca_cursor_write(struct shca_cursor *cursor, const uint8_t *from, uint64_t len);
void shca_cursor_copy(struct shca_cursor *to, struct shca_cursor *from, uint64_t len);

/* Working memory that only grows. */
struct shca_buffer {
	uint8_t *memory;
	size_t size;
};

/* Growing loses the contents. False if memory has run out. */
bool shca_buffer_reserve(struct shca_buffer *buffer, size_t size);
/* Wipes it first: it may hold plaintext. */
void shca_buffer_free(struct shca_buffer *buffer);

#endif
