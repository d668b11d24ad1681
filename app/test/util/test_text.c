/* SPDX-License-Identifier: BSD-3-Clause */

/* The reader of white space, hex and numbers. */

#include <stdlib.h>
#include <string.h>

#include "util/text.h"

#include "testing.h"

static void
white_space_becomes_plain(void **state __attribute__((unused)))
{
	static const char tidy[] = "a b c de \xc2";
	char text[] = "\ufeffa\u00a0b\tc\u202fd\u200be\r\xc2";

	assert_true(mlx5sig_text_is_printable(text, strlen(text) - 1));
	assert_false(mlx5sig_text_is_printable(text, strlen(text)));
	assert_false(mlx5sig_text_is_printable("a\0b", 3));
	assert_int_equal(mlx5sig_text_tidy(text, strlen(text)), strlen(tidy));
	assert_memory_equal(text, tidy, strlen(tidy));
}

static void
hex_is_the_bytes_that_it_spells(void **state __attribute__((unused)))
{
	static const char *const forms[] = {
		"05abff",
		"\ufeff05 AB\r\nFf\r\n",
		"0x05abff",
		"0x050Xab0xff",
		"05:ab:ff",
		"05\u00a0ab\u00a0ff",
		"{ 0x5, 0xab, 0xff };",
	};

	for (size_t i = 0; i < ARRAY_DIM(forms); i++) {
		const size_t len = strlen(forms[i]);
		uint8_t bytes[16];
		size_t count;

		assert_int_equal(mlx5sig_text_hex(forms[i], len, bytes, &count), len);
		assert_int_equal(count, 3);
		assert_memory_equal(bytes, "\x05\xab\xff", 3);
	}
}

static void
bad_word_is_found(void **state __attribute__((unused)))
{
	static const char *const texts[] = { "ab 5",	  "ab abc", "ab 0x",  "ab 0xabc",
					     "ab 0xg cd", "ab -1",  "ab a b", "ab \xc2" };
	uint8_t bytes[16];
	size_t count;

	for (size_t i = 0; i < ARRAY_DIM(texts); i++)
		assert_int_equal(mlx5sig_text_hex(texts[i], strlen(texts[i]), bytes, &count), 3);
	assert_int_equal(mlx5sig_text_hex("ab \0", 4, bytes, &count), 3);
	assert_int_equal(mlx5sig_text_hex("ab cd", 4, bytes, &count), 3);
}

static void
numbers_follow_their_rule(void **state __attribute__((unused)))
{
	static const char *const bad[] = { "",	 "-1", "+1",  " 1",
					   "1 ", "0x", "1.5", "18446744073709551616" };
	static const uint64_t tens[] = {
		[MLX5SIG_NUMBER_DECIMAL] = 10, [MLX5SIG_NUMBER_C] = 8, [MLX5SIG_NUMBER_HEX] = 16
	};
	uint64_t number;

	for (enum mlx5sig_number_rule rule = 0; rule < ARRAY_DIM(tens); rule++) {
		assert_true(mlx5sig_text_number("010", rule, &number));
		assert_int_equal(number, tens[rule]);
		assert_true(mlx5sig_text_number("0XffffFFFFffffFFFF", rule, &number));
		assert_int_equal(number, UINT64_MAX);
		assert_int_equal(mlx5sig_text_number("a", rule, &number),
				 rule == MLX5SIG_NUMBER_HEX);
		for (size_t i = 0; i < ARRAY_DIM(bad); i++)
			assert_false(mlx5sig_text_number(bad[i], rule, &number));
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(white_space_becomes_plain),
		cmocka_unit_test(hex_is_the_bytes_that_it_spells),
		cmocka_unit_test(bad_word_is_found),
		cmocka_unit_test(numbers_follow_their_rule),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
