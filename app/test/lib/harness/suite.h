/* SPDX-License-Identifier: BSD-3-Clause */

/* What the suites of both PMDs share: a test's life, seeded data, and the loop over a queue. */

#ifndef TEST_SUITE_H
#define TEST_SUITE_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "reference.h"

/* Device arguments for each model in each exec mode. */
extern const char *const every_adapter[8];
extern const char *const every_exec_mode[2];

/* Each test starts with the same random numbers, and its devices are removed after it. */
int test_setup(void **state);
int test_teardown(void **state);
/* From now on it is called after every test. */
void test_defer(void (*cleanup)(void));
#define TEST(name) cmocka_unit_test_setup_teardown(name, test_setup, test_teardown)
#define TEST_GROUP_SETUP harness_start
#define TEST_GROUP_TEARDOWN harness_stop

uint32_t random_below(uint32_t limit);

static inline bool
one_in(uint32_t n)
{
	return random_below(n) == 0;
}

/* These return scratch memory. */
uint8_t *random_bytes(size_t len);
uint8_t *filled(uint8_t value, size_t len);
const char *text(const char *format, ...) __rte_format_printf(1, 2);
/* Compares as many bytes as the text has. */
#define assert_hex(bytes, hex) assert_string_equal(hex_of(bytes, strlen(hex) / 2), hex)
const char *hex_of(const uint8_t *bytes, size_t len);
uint8_t *bytes_of(const char *hex);

unsigned int open_files(void);

/* A queue pair of either class of device. ops is an array of that class's op pointers. */
struct burst_queue {
	uint16_t (*enqueue)(uint8_t device, uint16_t id, void *ops, uint16_t count);
	uint16_t (*dequeue)(uint8_t device, uint16_t id, void *ops, uint16_t count);
	uint8_t device;
	uint16_t id;
};

/* Enqueues the ops from sent on. False if any op is lost, doubled or out of order. */
bool pump(struct burst_queue queue, void *op_array, unsigned int count, unsigned int sent);

#endif
