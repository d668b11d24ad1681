/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * An adapter with sound objects of every kind, and the moves that a program can make on it. The
 * input chooses among them, and spoils some.
 */

#ifndef WORLD_H
#define WORLD_H

#include "input.h"
#include "rig_peers.h"

#define REGION_SIZE 16384
#define WORLD_MKEYS 4

/* Parts of the rig's data, with gaps between them. WQEs may change only the first two. */
enum region {
	REGION_MAIN,
	REGION_LOCAL, /* no remote rights */
	REGION_READ_ONLY,
	REGION_OTHER_PD,
	REGION_COUNT,
};

struct world {
	struct peer *ends[2]; /* the same, if the QP talks to itself */
	struct peer *lender; /* of its receive ring, to the shared receive queue */
	uint32_t srqn;
	uint32_t xrcd;
	uint32_t keys[REGION_COUNT];
	uint32_t null_key;
	uint32_t mkeys[WORLD_MKEYS]; /* indirect */
	uint32_t psvs[WORLD_MKEYS][2];
	uint32_t xts_dek;
	uint32_t gcm_dek;
};

extern struct world world;

/* world.c */
/* Its QPs are in RESET. */
void world_open(void);
/* The same, with two QPs that are RC. */
void world_open_for_rc(void);
void world_close(void);
uint8_t *region_start(enum region region);
struct rig_mailbox world_wq_mailbox(enum prm_command opcode);
struct rig_mailbox world_xrc_srq_mailbox(void);
/* It may be refused. */
void world_command(struct rig_mailbox mailbox);
void world_connect(struct peer *peer);
/* No byte has changed that no WQE had the right to. */
void world_check_memory(void);

/* moves.c */
struct mlx5sig_sge any_sge(uint32_t length);
uint32_t any_length(void);
/* Posts WQEs or receives, or changes memory. */
void move_post(struct peer *peer);
void move_ring(struct peer *peer);
void move_receive(struct peer *peer);
/* An injected fault, a change of state, or a fresh start for the QP. */
void move_disturb(struct peer *peer);

#endif
