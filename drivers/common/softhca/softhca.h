/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * softhca: a software mlx5 adapter. Like a card, it is driven by command mailboxes, rings and
 * doorbell records, and it touches only memory that was registered with it.
 */

#ifndef SOFTHCA_H
#define SOFTHCA_H

#include <netinet/in.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

#include "prm/prm_soft.h"
#include "util/devargs.h"

#define SOFTHCA_MAX_KEK_SIZE 32

/* Traits of some cards or settings. A quirk shows in the capabilities if they have a bit for it. */
enum softhca_quirk {
	SOFTHCA_QUIRK_NONE,
	SOFTHCA_QUIRK_TWEAK_INC_64,
	SOFTHCA_QUIRK_NO_ROCE,
	SOFTHCA_QUIRK_NO_LOOPBACK,
	SOFTHCA_QUIRK_NO_STRIDED,
	SOFTHCA_QUIRK_UMR_FENCE,
	SOFTHCA_QUIRK_TAG_SYNDROME,
};

/* Deliberate bugs that no capability reveals, for a driver's self-test to find. */
enum softhca_flaw {
	SOFTHCA_FLAW_NONE,
	SOFTHCA_FLAW_TWEAK_ORDER,
	SOFTHCA_FLAW_TWEAK_STEP,
	SOFTHCA_FLAW_LOST_SIGERR,
	SOFTHCA_FLAW_CRC_SEED,
	SOFTHCA_FLAW_UNCHECKED_TAG,
	SOFTHCA_FLAW_STALE_SUMS,
};

/* When a fault fires: at the nth chance and every period-th after it, or else at a time. */
struct softhca_fault {
	uint32_t nth;
	uint32_t period;
	uint32_t after_ms; /* from softhca_open(); only for the port and for removal */
};

/* All zeros is the default. It holds secrets: wipe it after softhca_open(). */
struct softhca_config {
	uint32_t model;
	uint32_t exec_on_thread;
	uint32_t cpu; /* 0 for the best, else 1 + a position in SOFTHCA_CPU_PATHS */
	uint32_t wrapped_keys;
	struct softhca_fault faults[PRM_FAULT_COUNT];
	uint32_t outage_ms; /* how long the port stays down; 0 for ever */
	uint32_t memlock_kib; /* the most that may be registered at a time; 0 for no limit */
	uint32_t strict;
	uint32_t quirk; /* enum softhca_quirk */
	uint32_t flaw; /* enum softhca_flaw */
	uint32_t trace; /* decodes every command, WQE, CQE and event onto standard error */
	struct in6_addr address; /* for the opener to give to softhca_bind(); zeros for none */
	/* With exec_on_thread: the program may unmap anything, even rings and receive buffers. */
	bool guard_memory;
	size_t kek_size; /* 0 until one is given */
	size_t credential_size;
	uint8_t kek[SOFTHCA_MAX_KEK_SIZE];
	uint8_t credential[PRM_CREDENTIAL_SIZE];
	cpu_set_t thread_cpus; /* empty to inherit the caller's */
	/* Gets the reason for each refused command or WQE, from any thread. */
	void (*log)(void *context, const char *reason);
	/*
	 * Gets each event as a prm_eqe, from any thread. The adapter's lock may be held, so it must
	 * neither run a command nor wait for anyone who does.
	 */
	void (*event)(void *context, const void *eqe);
	void *context;
};

/* Returns 0, -ENOENT if the key is not softhca's, or -EINVAL with the problem in arg. */
int softhca_config_set(struct softhca_config *config, struct mlx5sig_arg *arg);
/* The same for a whole list, key=value,key=value. Returns 0, or -EINVAL with the problem. */
int softhca_config_parse(struct softhca_config *config, const char *list,
			 char problem[MLX5SIG_ARG_PROBLEM_SIZE]);

/* An adapter belongs to the process that opened it: a forked child must open its own. */
struct softhca;

/* NULL with errno set on failure. */
struct softhca *softhca_open(const struct softhca_config *config);
/* Destroys the objects that are left, too. */
void softhca_close(struct softhca *hca);

enum softhca_transport {
	SOFTHCA_ROCE,
	SOFTHCA_IWARP,
};

struct softhca_binding {
	struct in6_addr address; /* ::ffff:a.b.c.d for IPv4 */
	bool may_move; /* the address is in 127/8: if it is taken, it becomes a free one there */
	const char *capture; /* NULL, or a file from softhca_capture_create() to add packets to */
	enum softhca_transport transport;
	uint8_t mtu; /* a result: the code of the largest path MTU that its interface carries */
};

/*
 * Gives the adapter its transport, and makes the address GID 0. RoCEv2 opens UDP port 4791 of it.
 * Without this call there is no socket. It comes before any QP, and may take capabilities away.
 * Returns 0 or an errno.
 */
int softhca_bind(struct softhca *hca, struct softhca_binding *binding);
/* The address and MTU that softhca_bind() gave, or NULL if the adapter is not bound. */
const struct softhca_binding *softhca_bound_to(const struct softhca *hca);
/*
 * A bound adapter without a thread needs this call often: it receives, acknowledges, sends again
 * and runs the WQEs that had to wait. Any thread may call it, and it waits for no other. On other
 * adapters it does nothing.
 */
void softhca_progress(struct softhca *hca);
/*
 * With exec_on_thread, these tell the adapter what the program does, so that the caller's thread
 * can do the work that is due. They are optional. A queue is any pointer that stands for one QP.
 */
/* A CQ was found empty. The caller looks again afterwards. */
void softhca_on_empty_poll(struct softhca *hca);
/* Around the ringing of a doorbell. One thread's doorbells then run in their order. */
void softhca_before_post(struct softhca *hca, const void *queue);
void softhca_after_post(struct softhca *hca, const void *queue);
/* Takes the armings that CQs have now, before one for solicited entries overwrites its record. */
void softhca_take_armings(struct softhca *hca);
/* A CQ was armed, so the program may sleep. */
void softhca_on_arm(struct softhca *hca);
/*
 * Before the process exits: waits until the writes that have landed here are acknowledged, and for
 * at most 10 s until peers have the messages that have completed here.
 */
void softhca_settle(struct softhca *hca);
/*
 * For a driver that itself touches registered memory, while an adapter is open. False if the
 * function was abandoned at a page that has since been unmapped or protected.
 */
bool softhca_catch_bad_access(void (*run)(void *argument), void *argument);
/* All that a child may do with its parent's adapter: it closes the inherited descriptors. */
void softhca_disown(struct softhca *hca);
/* An empty pcap file. Returns 0 or an errno. */
int softhca_capture_create(const char *path);

/* A program's mapping of the clock register. */
struct softhca_clock {
	_Atomic uint64_t *time; /* big-endian */
	LIST_ENTRY(softhca_clock) link;
};

/* Needs exec_on_thread. While shown, the clock is updated by each poll and each timestamp. */
void softhca_clock_show(struct softhca *hca, struct softhca_clock *clock);
void softhca_clock_hide(struct softhca *hca, struct softhca_clock *clock);

/* Runs a command, and returns the status that it also puts in the output. Thread safe. */
int softhca_command(struct softhca *hca, const void *in, size_t in_len, void *out, size_t out_len);

/* A store to a UAR page's doorbell register: the first 8 bytes of a WQE, as they lie in memory. */
void softhca_doorbell(struct softhca *hca, uint32_t uar_page, uint64_t value);

#endif
