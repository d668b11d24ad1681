/* SPDX-License-Identifier: BSD-3-Clause */

/* Cursors over lists of iovs, and the buffers that hold staged data. */

#include "core/iov.h"

#include <stdlib.h>
#include <string.h>

#include "util/secret.h"

/* Room for the longest list that our drivers send, so that their data path never allocates. */
#define FIRST_CAPACITY 4096
#define MAX_IOVS (UINT32_C(1) << 20)

bool
shca_iovs_grow(struct shca_iovs *iovs)
{
	const uint32_t capacity = iovs->capacity == 0 ? FIRST_CAPACITY : 2 * iovs->capacity;
	struct shca_iov *grown;

	if (capacity > MAX_IOVS)
		return false;
	grown = realloc(iovs->at, capacity * sizeof(*grown));
	if (grown == NULL)
		return false;
	iovs->at = grown;
	iovs->capacity = capacity;
	return true;
}

const uint8_t *
shca_cursor_view(struct shca_cursor *cursor, uint64_t len, uint8_t *spare)
{
	const uint8_t *memory = shca_cursor_take_all(cursor, len);

	if (memory != NULL)
		return memory;
	shca_cursor_read(cursor, spare, len);
	return spare;
}

/* NULL is the null key: it discards writes, and reads as zeros. */
static void
move_bytes(uint8_t *to, const uint8_t *from, uint64_t len)
{
	if (to == NULL || to == from)
		return;
	if (from == NULL)
		memset(to, 0, len);
	else
		memmove(to, from, len);
}

void
shca_cursor_read(struct shca_cursor *cursor, uint8_t *into, uint64_t len)
{
	const struct shca_iov iov = shca_iov_of(into, len);

	shca_cursor_copy(&(struct shca_cursor){ &iov }, cursor, len);
}

void
shca_cursor_write(struct shca_cursor *cursor, const uint8_t *from, uint64_t len)
{
	while (len > 0) {
		uint64_t taken = len;
		uint8_t *to = shca_cursor_take(cursor, &taken);

		move_bytes(to, from, taken);
		from = from != NULL ? from + taken : NULL;
		len -= taken;
	}
}

void
shca_cursor_copy(struct shca_cursor *to, struct shca_cursor *from, uint64_t len)
{
	while (len > 0) {
		uint64_t taken = len;
		const uint8_t *memory = shca_cursor_take(from, &taken);

		shca_cursor_write(to, memory, taken);
		len -= taken;
	}
}

void
shca_buffer_free(struct shca_buffer *buffer)
{
	mlx5sig_secret_free(buffer->memory, buffer->size);
	*buffer = (struct shca_buffer){ 0 };
}

bool
shca_buffer_reserve(struct shca_buffer *buffer, size_t size)
{
	uint8_t *grown;

	if (size <= buffer->size)
		return true;
	grown = mlx5sig_secret_alloc(size);
	if (grown == NULL)
		return false;
	shca_buffer_free(buffer);
	*buffer = (struct shca_buffer){ grown, size };
	return true;
}
