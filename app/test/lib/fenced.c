/* SPDX-License-Identifier: BSD-3-Clause */

/* Maps buffers next to guard pages. */

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#include "fenced.h"

struct fenced
fenced_new(size_t len, bool at_start)
{
	size_t page = sysconf(_SC_PAGESIZE);
	size_t inside = (len + page - 1) / page * page;
	struct fenced fenced = { .len = len, .mapped = inside + 2 * page };

	fenced.mapping = mmap(NULL, fenced.mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert_true(fenced.mapping != MAP_FAILED);
	/* qemu-user refuses a length of 0. */
	if (inside > 0)
		assert_int_equal(mprotect(fenced.mapping + page, inside, PROT_READ | PROT_WRITE),
				 0);
	fenced.bytes = fenced.mapping + page + (at_start ? 0 : inside - len);
	return fenced;
}

void
fenced_free(struct fenced *fenced)
{
	munmap(fenced->mapping, fenced->mapped);
}
