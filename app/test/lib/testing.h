/* SPDX-License-Identifier: BSD-3-Clause */

/* What every C test needs: cmocka, and a few helpers. It is free of DPDK. */

#ifndef TEST_TESTING_H
#define TEST_TESTING_H

#include <poll.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "util/compiler.h"

/* For what must happen, even on a busy machine. */
#define LONG_WAIT_MS 60000

#define FOR_EACH(item, array) \
	for (__typeof__(&(array)[0]) item = (array); item < (array) + ARRAY_DIM(array); item++)

/*
 * A program's main(). Its argument, if any, is a pattern that picks tests by name. The suite's
 * header defines TEST_GROUP_SETUP and TEST_GROUP_TEARDOWN, which may be NULL.
 */
#define TEST_MAIN(tests) \
	int main(int argc, char **argv) \
	{ \
		cmocka_set_test_filter(argc > 1 ? argv[1] : "*"); \
		return cmocka_run_group_tests(tests, TEST_GROUP_SETUP, TEST_GROUP_TEARDOWN) != 0; \
	}

static inline bool
is_readable(int fd, int wait_ms)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, wait_ms) == 1;
}

#endif
