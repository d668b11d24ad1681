/* SPDX-License-Identifier: BSD-3-Clause */

/* Set-up and tear-down of a PMD test, seeded data, and the enqueue and dequeue loop. */

#include <dirent.h>
#include <sched.h>

#include <rte_cycles.h>

#include "suite.h"

#define PATIENCE_SECONDS 20
#define MAX_BURST 256u

const char *const every_adapter[8] = {
	"model=soft,exec=inline", "model=cx6dx,exec=inline", "model=bf2,exec=inline",
	"model=bf3,exec=inline",  "model=soft,exec=thread",  "model=cx6dx,exec=thread",
	"model=bf2,exec=thread",  "model=bf3,exec=thread",
};

const char *const every_exec_mode[2] = { "exec=inline", "exec=thread" };

static void (*cleanups[4])(void);
static uint64_t generator;

int
test_setup(void **state __rte_unused)
{
	generator = 1;
	log_clear();
	return 0;
}

void
test_defer(void (*cleanup)(void))
{
	size_t i = 0;

	while (cleanups[i] != NULL && cleanups[i] != cleanup)
		assert_true(++i < RTE_DIM(cleanups));
	cleanups[i] = cleanup;
}

int
test_teardown(void **state __rte_unused)
{
	for (size_t i = 0; i < RTE_DIM(cleanups) && cleanups[i] != NULL; i++)
		cleanups[i]();
	scratch_reset();
	return 0;
}

uint32_t
random_below(uint32_t limit)
{
	return ref_random_below(&generator, limit);
}

uint8_t *
random_bytes(size_t len)
{
	uint8_t *bytes = scratch_alloc(len);

	ref_random_fill(&generator, bytes, len);
	return bytes;
}

uint8_t *
filled(uint8_t value, size_t len)
{
	return memset(scratch_alloc(len), value, len);
}

const char *
text(const char *format, ...)
{
	enum {
		SIZE = 512
	};
	char *out = scratch_alloc(SIZE);
	va_list args;

	va_start(args, format);
	vsnprintf(out, SIZE, format, args);
	va_end(args);
	return out;
}

const char *
hex_of(const uint8_t *bytes, size_t len)
{
	char *hex = scratch_alloc(2 * len + 1);

	for (size_t i = 0; i < len; i++)
		snprintf(hex + 2 * i, 3, "%02x", bytes[i]);
	return hex;
}

uint8_t *
bytes_of(const char *hex)
{
	size_t len = strlen(hex) / 2;
	uint8_t *bytes = scratch_alloc(len);

	assert_int_equal(ref_from_hex(hex, bytes, len), len);
	return bytes;
}

unsigned int
open_files(void)
{
	DIR *folder = opendir("/proc/self/fd");
	unsigned int count = 0;

	assert_non_null(folder);
	while (readdir(folder) != NULL)
		count++;
	closedir(folder);
	return count;
}

bool
pump(struct burst_queue queue, void *op_array, unsigned int count, unsigned int sent)
{
	uint64_t patience = PATIENCE_SECONDS * rte_get_timer_hz();
	uint64_t last_progress = rte_get_timer_cycles();
	void **ops = op_array, *back[MAX_BURST];

	for (unsigned int done = 0; done < count;) {
		unsigned int got;

		if (sent < count)
			sent += queue.enqueue(queue.device, queue.id, ops + sent,
					      RTE_MIN(count - sent, MAX_BURST));
		got = queue.dequeue(queue.device, queue.id, back, MAX_BURST);
		for (unsigned int i = 0; i < got; i++, done++) {
			if (done == sent || back[i] != ops[done]) {
				print_error("op %u of %u is out of order\n", done, count);
				return false;
			}
		}
		if (got > 0) {
			last_progress = rte_get_timer_cycles();
		} else if (rte_get_timer_cycles() - last_progress > patience) {
			print_error("op %u of %u never came back\n", done, count);
			return false;
		} else {
			sched_yield();
		}
	}
	return queue.dequeue(queue.device, queue.id, back, MAX_BURST) == 0;
}
