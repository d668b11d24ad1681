/* SPDX-License-Identifier: BSD-3-Clause */

/* The linker's --wrap puts these in place of the functions that they are named after. */

#include "stand_ins.h"

#include <errno.h>
#include <limits.h>

#include "core/qp.h"
#include "util/compiler.h"

#define NS_PER_SECOND 1000000000
#define SPARE_BUFFERS 16
/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

bool __real_shca_tables_init(struct softhca *hca);
struct shca_codecs *__real_shca_codecs_new(enum shca_path path);
bool __real_shca_buffer_reserve(struct shca_buffer *buffer, size_t size);
void __real_shca_buffer_free(struct shca_buffer *buffer);

uint64_t fuzz_clock_ns;
static uint32_t draws;

void
stand_ins_reset(void)
{
	fuzz_clock_ns = NS_PER_SECOND;
	draws = 0;
}

/* Each input gets a new adapter. Nearly all of one's cost is its tables, so they are handed on. */
static struct shca_table kept[SHCA_TYPE_COUNT];

bool
__wrap_shca_tables_init(struct softhca *hca)
{
	if (kept[0].slots != NULL) {
		memcpy(hca->tables, kept, sizeof(kept));
		return true;
	}
	if (!__real_shca_tables_init(hca))
		return false;
	memcpy(kept, hca->tables, sizeof(kept));
	return true;
}

void
__wrap_shca_tables_free(struct softhca *hca)
{
	for (struct shca_table *table = hca->tables; table < hca->tables + SHCA_TYPE_COUNT; table++)
		for (uint32_t number = 0; table->count > 0; number++)
			if (table->slots[number] != NULL)
				shca_object_destroy(hca, table->slots[number]);
	/* So that the next adapter gives out the same numbers. */
	for (struct shca_table *table = hca->tables; table < hca->tables + SHCA_TYPE_COUNT; table++)
		memset((void *)table->retired, 0, table->next / CHAR_BIT + 1);
}

/* So are the QPs' large buffers, which the adapter would map and wipe each time. */
static struct shca_buffer spare[SPARE_BUFFERS];
static unsigned int spare_count;
static size_t first_size;

bool
__wrap_shca_buffer_reserve(struct shca_buffer *buffer, size_t size)
{
	if (first_size == 0)
		first_size = size;
	if (buffer->size == 0 && spare_count > 0 && spare[spare_count - 1].size == size)
		*buffer = spare[--spare_count];
	return __real_shca_buffer_reserve(buffer, size);
}

void
__wrap_shca_buffer_free(struct shca_buffer *buffer)
{
	if (buffer->size == 0 || buffer->size != first_size || spare_count == SPARE_BUFFERS) {
		__real_shca_buffer_free(buffer);
		return;
	}
	spare[spare_count++] = *buffer;
	*buffer = (struct shca_buffer){ 0 };
}

/* And their codecs, which keep nothing from one job to the next. All QPs can share them. */
struct shca_codecs *
__wrap_shca_codecs_new(enum shca_path path)
{
	static struct shca_codecs *codecs[SHCA_PATH_COUNT];

	if (codecs[path] == NULL)
		codecs[path] = __real_shca_codecs_new(path);
	return codecs[path];
}

void
__wrap_shca_codecs_free(void)
{
}

int
__wrap_shca_thread_start(struct softhca *hca UNUSED)
{
	return 0;
}

int
__wrap_softhca_bind(struct softhca *hca UNUSED, struct softhca_binding *binding UNUSED)
{
	return 0;
}

int
__wrap_shca_udp_receive(void)
{
	return -EAGAIN;
}

int
__wrap_socket(void)
{
	errno = EACCES;
	return -1;
}

int
__wrap_clock_gettime(clockid_t clock UNUSED, struct timespec *now)
{
	*now = (struct timespec){ (time_t)(fuzz_clock_ns / NS_PER_SECOND),
				  (long)(fuzz_clock_ns % NS_PER_SECOND) };
	return 0;
}

ssize_t
__wrap_getrandom(void)
{
	return -1;
}

uint32_t
__wrap_arc4random(void)
{
	return draws++;
}

uint32_t
__wrap_arc4random_uniform(uint32_t limit)
{
	return draws++ % limit;
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
