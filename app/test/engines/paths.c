/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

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

struct fenced
fenced_new(size_t len, bool at_start)
{
	size_t page = sysconf(_SC_PAGESIZE);
	size_t inside = (len + page - 1) / page * page;
	struct fenced fenced = { .len = len, .mapped = inside + 2 * page };

	fenced.mapping = mmap(NULL, fenced.mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert_true(fenced.mapping != MAP_FAILED);
	assert_int_equal(mprotect(fenced.mapping + page, inside, PROT_READ | PROT_WRITE), 0);
	fenced.bytes = fenced.mapping + page + (at_start ? 0 : inside - len);
	return fenced;
}

void
fenced_free(struct fenced *fenced)
{
	munmap(fenced->mapping, fenced->mapped);
}
