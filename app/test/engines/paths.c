/* SPDX-License-Identifier: BSD-3-Clause */

/* Selects the engines' code path that a test program runs on. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engines/internal.h"
#include "paths.h"

#define EXIT_SKIP 77

extern const struct shca_kernels emulated_kernels_avx2, emulated_kernels_avx512;
extern const struct shca_gcm_kernel emulated_gcm_avx2, emulated_gcm_avx512;

struct emulation {
	const struct shca_kernels *kernels;
	const struct shca_gcm_kernel *gcm;
};

struct shca_engines *engines;

static void
close_path(void)
{
	shca_engines_free(engines);
}

/* NULL unless the name is that of an emulated path. */
static const struct emulation *
emulation_of(const char *name UNUSED)
{
#ifdef __x86_64__
	static const struct emulation avx2 = { &emulated_kernels_avx2, &emulated_gcm_avx2 };
	static const struct emulation avx512 = { &emulated_kernels_avx512, &emulated_gcm_avx512 };

	if (strcmp(name, "avx2-emulated") == 0)
		return &avx2;
	if (strcmp(name, "avx512-emulated") == 0)
		return &avx512;
#endif
	return NULL;
}

void
open_path(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : shca_path_name(shca_path_best());
	const struct emulation *emulation = emulation_of(name);
	enum shca_path path = emulation != NULL ? SHCA_PATH_AESNI : SHCA_PATH_PORTABLE;

	while (emulation == NULL && strcmp(name, shca_path_name(path)) != 0)
		assert_true(++path < SHCA_PATH_COUNT);
	if (!shca_path_usable(path)) {
		printf("skipped: this CPU cannot run the %s path\n", shca_path_name(path));
		exit(EXIT_SKIP);
	}
	engines = shca_engines_new(path);
	assert_non_null(engines);
	atexit(close_path);
	if (emulation != NULL) {
		engines->kernels = emulation->kernels;
		engines->gcm = emulation->gcm;
	}
	printf("path: %s\n", name);
}
