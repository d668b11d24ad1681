/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"
#include "paths.h"

#define EXIT_SKIP 77

extern const struct shca_kernels emulated_kernels;

struct shca_engines *engines;

static void
close_path(void)
{
	shca_engines_free(engines);
}

void
open_path(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : shca_path_name(shca_path_best());
	bool emulate = strcmp(name, "avx512-emulated") == 0;
	enum shca_path path = emulate ? SHCA_PATH_AVX2 : SHCA_PATH_PORTABLE;

	while (!emulate && strcmp(name, shca_path_name(path)) != 0)
		assert_true(++path < SHCA_PATH_COUNT);
	if (!shca_path_usable(path)) {
		printf("skipped: this CPU cannot run the %s path\n", shca_path_name(path));
		exit(EXIT_SKIP);
	}
	engines = shca_engines_new(path);
	assert_non_null(engines);
	atexit(close_path);
#ifdef __x86_64__
	if (emulate)
		engines->kernels = &emulated_kernels;
#endif
	printf("path: %s\n", emulate ? "the avx512 source, on emulated instructions" : name);
}
