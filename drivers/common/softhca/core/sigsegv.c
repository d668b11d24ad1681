/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A card pins registered pages. softhca cannot, so a program may unmap or protect them. A fault
 * inside shca_catch_bad_access() is caught here; any other goes on to the program's own handler.
 */

#include <setjmp.h>
#include <signal.h>

#include "core/qp.h"
#include "core/sigsegv.h"

static const int signals[] = { SIGSEGV, SIGBUS };
static struct sigaction program_actions[ARRAY_DIM(signals)];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned int adapters;
/* Initial-exec, so that the handler's read of it allocates nothing. */
static _Thread_local sigjmp_buf *jump_target __attribute__((tls_model("initial-exec")));

static void
on_fault(int number, siginfo_t *info, void *context)
{
	const struct sigaction *program = &program_actions[number == signals[1]];
	const bool was_sent = info->si_code <= 0;

	/* A null pointer is nobody's registered memory, but a bug that should show. */
	if (jump_target != NULL && !was_sent && (uintptr_t)info->si_addr >= SHCA_SMALLEST_PAGE)
		siglongjmp(*jump_target, 1);
	if (program->sa_handler == SIG_IGN && was_sent)
		return;
	/* Once this returns, the instruction faults again. */
	if (program->sa_handler == SIG_DFL || program->sa_handler == SIG_IGN ||
	    (program->sa_flags & SA_RESETHAND)) {
		sigaction(number, program, NULL);
		if (was_sent)
			raise(number);
	} else if (program->sa_flags & SA_SIGINFO) {
		program->sa_sigaction(number, info, context);
	} else {
		program->sa_handler(number);
	}
}

void
shca_guard_renew(void)
{
	const struct sigaction ours = { .sa_sigaction = on_fault,
					.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK };

	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < ARRAY_DIM(signals); i++) {
		struct sigaction before;

		sigaction(signals[i], &ours, &before);
		if (before.sa_sigaction != on_fault)
			program_actions[i] = before;
	}
	pthread_mutex_unlock(&lock);
}

void
shca_guard_open(void)
{
	pthread_mutex_lock(&lock);
	adapters++;
	pthread_mutex_unlock(&lock);
	shca_guard_renew();
}

void
shca_guard_close(void)
{
	pthread_mutex_lock(&lock);
	adapters--;
	for (size_t i = 0; i < ARRAY_DIM(signals) && adapters == 0; i++) {
		struct sigaction current;

		sigaction(signals[i], NULL, &current);
		if (current.sa_sigaction == on_fault)
			sigaction(signals[i], &program_actions[i], NULL);
	}
	pthread_mutex_unlock(&lock);
}

bool
shca_catch_bad_access(void (*run)(void *argument), void *argument)
{
	sigjmp_buf *const outer = jump_target;
	sigjmp_buf here;

	if (sigsetjmp(here, 0) != 0) {
		jump_target = outer;
		return false;
	}
	jump_target = &here;
	run(argument);
	jump_target = outer;
	return true;
}

static void
touch_pages(void *argument)
{
	const struct shca_iovs *iovs = argument;

	for (uint32_t i = 0; i < iovs->count; i++) {
		struct shca_cursor cursor = { &iovs->at[i] };

		while (cursor.offset < iovs->at[i].length) {
			uint64_t length = iovs->at[i].length - cursor.offset;
			const volatile uint8_t *memory = shca_cursor_take(&cursor, &length);

			for (uint64_t at = 0; memory != NULL && at < length;
			     at += SHCA_SMALLEST_PAGE - (uintptr_t)&memory[at] % SHCA_SMALLEST_PAGE)
				(void)memory[at];
		}
	}
}

bool
shca_probe(struct shca_qp *qp, struct shca_iovs *iovs)
{
	if (!shca_catch_bad_access(touch_pages, iovs))
		return SHCA_REFUSE(qp, "its memory has been unmapped since it was registered");
	return true;
}
