/* SPDX-License-Identifier: BSD-3-Clause */

/* The linker's --wrap puts these in place of the functions that they are named after. */

#include "stand_ins.h"

#include <errno.h>

#include "adapter.h"

#define NS_PER_SECOND 1000000000
#define UNUSED __attribute__((unused))
/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

bool __real_shca_tables_init(struct softhca *hca);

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
}

int
__wrap_shca_thread_start(struct softhca *hca UNUSED)
{
	return 0;
}

int
__wrap_softhca_plug(struct softhca *hca UNUSED, struct softhca_plug *plug UNUSED)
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
