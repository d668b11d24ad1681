/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * softhca with no driver in between: one loopback QP, driven by mailboxes and the WQE builders.
 * There is one rig at a time. It needs no EAL, and a doorbell returns when its WQEs have run.
 */

#ifndef TEST_RIG_H
#define TEST_RIG_H

#include "harness.h"
#include "queue/hw_qp.h"
#include "reference.h"
#include "softhca/softhca.h"
#include "wqe/bsf.h"

#define RIG_LOG_RING 6
#define RIG_RING_SIZE (PRM_WQEBB_SIZE << RIG_LOG_RING)
#define RIG_BUFFER_SIZE 32768
#define RIG_ALL_RIGHTS \
	(PRM_UMR_LOCAL_READ | PRM_UMR_LOCAL_WRITE | PRM_UMR_REMOTE_READ | PRM_UMR_REMOTE_WRITE | \
	 PRM_UMR_ATOMIC)
#define RIG_APP_TAG 0x5678
#define RIG_REF_TAG 0xf0debc9a
#define RIG_TWEAK 0x1ff
#define RIG_KEYTAG 0x2021222324252627
#define RIG_QUIET ((struct mlx5sig_wqe_flags){ PRM_FENCE_NONE, PRM_CQE_ON_ERROR })
#define RIG_SIGNALLED ((struct mlx5sig_wqe_flags){ PRM_FENCE_SMALL, PRM_CQE_ALWAYS })
/* T10-DIF over 512 bytes, with a counting reference tag. */
#define RIG_DIF \
	{ \
		.guard = PRM_GUARD_CRC, .block_size = 512, .app_mask = 0xffff, .seed_ones = true, \
		.ref_counts = true \
	}

struct rig_options {
	const char *model; /* NULL for the default */
	const char *cpu; /* likewise */
	bool wrapped_keys; /* under an all-zero KEK and credential */
	bool mmo;
	bool ignore_overrun;
	bool thread; /* with the guard; a doorbell then returns at once */
	bool unguarded; /* the thread then takes the short ways, as in a driver */
	bool trace;
	void (*event)(void *context, const void *eqe);
};

struct rig_rings {
	uint8_t sq[RIG_RING_SIZE];
	uint8_t cq[RIG_RING_SIZE];
	uint32_t sq_record[2];
	uint32_t cq_record[2];
};

/* Random at the start. */
struct rig_data {
	uint8_t aux[RIG_BUFFER_SIZE];
	uint8_t src[RIG_BUFFER_SIZE];
	uint8_t dst[RIG_BUFFER_SIZE];
};

struct rig {
	_Alignas(PRM_LIST_ALIGN) struct rig_data data;
	struct rig_rings rings;
	struct rig_data before; /* the data at the last doorbell */
	struct rig_options options;
	struct softhca *hca;
	struct mlx5sig_sq sq;
	struct mlx5sig_cq cq;
	uint32_t pd, uar, rings_umem, cqn;
	uint32_t key; /* for all the data, with all rights */
	uint8_t secret[40]; /* the bytes 0 to 39: an XTS key, and RIG_KEYTAG */
	uint8_t out[PRM_MAILBOX_SIZE]; /* of the last command */
	char reason[512]; /* the last that the adapter gave */
};

extern struct rig rig;

/* Closes the rig that is open. The QP is ready to send. */
void rig_open(const struct rig_options *options);
#define RIG_OPEN(...) rig_open(&(const struct rig_options){ __VA_ARGS__ })
int rig_setup(void **state);
int rig_teardown(void **state);
#define rig_test(test) cmocka_unit_test_setup_teardown(test, rig_setup, rig_teardown)

struct rig_mailbox {
	uint8_t in[prm_create_qp_size];
	size_t length;
};

/* Sound commands, for a test to send or to spoil. */
struct rig_mailbox rig_header_mailbox(unsigned int opcode, uint32_t number);
struct rig_mailbox rig_cq_mailbox(void);
struct rig_mailbox rig_qp_mailbox(void);
struct rig_mailbox rig_transition_mailbox(enum prm_command opcode);
struct rig_mailbox rig_mkey_mailbox(bool signs, bool encrypts);
struct rig_mailbox rig_psv_mailbox(uint32_t pd);
struct rig_mailbox rig_dek_mailbox(enum prm_key_purpose purpose, uint32_t pd);

/* The command must succeed. Returns the number of the object that it made. */
uint32_t rig_command(struct rig_mailbox mailbox);
/* It must fail with that status, for a reason with those words, and leave the objects alone. */
void rig_command_refused(struct rig_mailbox mailbox, enum prm_status status, const char *words);

uint32_t rig_umem(void *memory, size_t length);
/* A direct key. rights has bits of enum prm_umr_mask. */
uint32_t rig_register(void *memory, size_t length, uint32_t pd, uint32_t rights);
enum prm_qp_state rig_qp_state(void);
/* Resets the QP and empties its ring. */
void rig_reset(void);
void rig_connect(void);

/* An indirect mkey. What is left zero is absent, or is made by the first rig_map(). */
struct rig_mapping {
	struct mlx5sig_layout layout;
	struct mlx5sig_signature signature;
	enum prm_crypto_order order;
	uint32_t unit;
	uint32_t mkey;
	uint32_t dek;
	uint32_t psvs[2]; /* by enum prm_domain */
	uint32_t errors; /* the signature errors that the driver has seen */
	bool keeps_psvs; /* post no SET_PSV */
};

struct mlx5sig_sge rig_sge(const void *memory, uint32_t length);
#define RIG_LIST(...) \
	{ \
		.sges = (const struct mlx5sig_sge[]){ __VA_ARGS__ }, \
		.count = RTE_DIM(((const struct mlx5sig_sge[]){ __VA_ARGS__ })) \
	}

/* Posts the UMR, and a SET_PSV for each domain with blocks. Returns the first BSF, in the ring. */
uint8_t *rig_map(struct rig_mapping *mapping);
/* Each posts one fenced, signalled WQE. */
void rig_read(uint32_t rkey, uint64_t address, struct mlx5sig_sge to);
void rig_write(uint32_t rkey, uint64_t address, struct mlx5sig_sge from);

void rig_doorbell(uint32_t uar);
/* The next CQE, which must be of that kind. */
const uint8_t *rig_cqe(enum prm_cqe_opcode opcode);
/* Rings. The only CQE must be the last WQE's success. */
void rig_run(void);
/*
 * Rings. The first CQE must be that error, with those words in its reason and no data changed.
 * Then it brings the QP back, with an empty ring.
 */
void rig_run_refused(enum prm_syndrome syndrome, const char *words);
void rig_assert_reason(const char *words);
/* Since the last doorbell these bytes of the data have become the expected ones, and no others. */
void rig_assert_written(const uint8_t *at, const uint8_t *expected, size_t length);

#endif
