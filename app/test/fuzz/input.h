/* SPDX-License-Identifier: BSD-3-Clause */

/* A fuzzer's input, read as a series of choices. Past its end every choice is 0. */

#ifndef INPUT_H
#define INPUT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define FUZZ_REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
/* One of the values. */
#define ONE_OF(...) \
	((const uint64_t[]){ __VA_ARGS__ })[below(sizeof((const uint64_t[]){ __VA_ARGS__ }) / \
						  sizeof(uint64_t))]

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t len);

_Noreturn void fuzz_fail(const char *condition, const char *file, int line);

void input_start(const uint8_t *bytes, size_t len);
size_t input_left(void);
/* A number of up to 8 bytes. */
uint64_t take(unsigned int bytes);
void take_bytes(void *bytes, size_t len);
uint32_t below(uint32_t limit);
bool rarely(void);
/* Changes a few bits, or a number, somewhere in the bytes. */
void spoil(void *bytes, size_t len);
/* Spoils them up to three times. Most choices leave them alone. */
void maybe_spoil(void *bytes, size_t len);
/* A copy with no room after it, so that the sanitizer sees an overrun. For free(). */
void *exact_copy(const void *bytes, size_t len);

#endif
