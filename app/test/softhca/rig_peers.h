/* SPDX-License-Identifier: BSD-3-Clause */

/* More QPs on the rig's adapter, each with its own rings and CQ, that talk to each other. */

#ifndef TEST_RIG_PEERS_H
#define TEST_RIG_PEERS_H

#include "prm/prm_eqe.h"
#include "prm/prm_port.h"
#include "rig.h"

#define PEER_QKEY 0x1234
#define PEER_RECV_WQE_DS 4
#define PEER_LOG_RECV_WQE 6

struct peer_rings {
	_Alignas(PRM_WQEBB_SIZE) uint8_t rq[RIG_RING_SIZE];
	uint8_t sq[RIG_RING_SIZE];
	uint8_t cq[RIG_RING_SIZE];
	uint32_t qp_record[2];
	uint32_t cq_record[2];
};

struct peer {
	struct peer_rings rings;
	struct mlx5sig_sq sq;
	struct mlx5sig_rq rq;
	struct mlx5sig_cq cq;
	struct prm_qpc context; /* as every command gets it */
	uint32_t umem, cqn, qpn;
	struct peer *next;
};

/* The pair that most tests need. */
extern struct peer *client, *server;
/* The one GID of the port: 10.0.0.1. */
extern const uint8_t peers_gid[PRM_GID_SIZE];

/* Opens the rig, which then collects events. */
void peers_open(struct rig_options options);
int peers_setup(void **state);
int peers_teardown(void **state);
#define peers_test(test) cmocka_unit_test_setup_teardown(test, peers_setup, peers_teardown)

/* In RESET. init_attr has the fields of the context that differ from a plain RC QP's. */
struct peer *peer_new(const struct prm_qpc *init_attr);
#define PEER_NEW(...) peer_new(&(const struct prm_qpc){ __VA_ARGS__ })
struct rig_mailbox peer_qp_mailbox(const struct peer *peer);
struct rig_mailbox peer_transition_mailbox(const struct peer *peer, enum prm_command opcode);
void peer_move(const struct peer *peer, enum prm_command opcode);
void peer_connect(struct peer *peer, const struct peer *other);
void peers_connect(struct peer *a, struct peer *b);
/* Makes a new client and server alike, and connects them. */
#define PEERS_PAIR(...) \
	peers_connect(client = PEER_NEW(__VA_ARGS__), server = PEER_NEW(__VA_ARGS__))
enum prm_qp_state peer_state(const struct peer *peer);

#define SGES(...) \
	.sges = (const struct mlx5sig_sge[]){ __VA_ARGS__ }, \
	.count = RTE_DIM(((const struct mlx5sig_sge[]){ __VA_ARGS__ }))
#define FROM_SRC(length) SGES(rig_sge(rig.data.src, length))
#define AT(memory) .rkey = rig.key, .remote_address = (uintptr_t)(memory)
#define MESSAGE(kind, ...) \
	(&(const struct mlx5sig_send_wr){ .opcode = PRM_OPCODE_##kind, __VA_ARGS__ })

void peer_receive(struct peer *peer, struct mlx5sig_sge sge);
/* An RMP, an RQ or an XRC SRQ in the receive ring of a QP that stays in RESET. */
struct rig_mailbox peer_wq_mailbox(const struct peer *lender, enum prm_command opcode);
struct rig_mailbox peer_xrc_srq_mailbox(const struct peer *lender, uint32_t xrcd, uint32_t pd,
					uint32_t user_index);
void peer_post_to_list(struct peer *lender, uint16_t index, uint16_t next, struct mlx5sig_sge sge);
/* Writes the doorbell record, and returns what belongs in the UAR. */
uint64_t peer_announce(struct peer *peer);
/* That, and the doorbell. Like the rig's, it notes the data first. */
void peer_ring(struct peer *peer);
/* Posts a signalled WQE, and rings. */
void peer_post(struct peer *peer, const struct mlx5sig_send_wr *message);
/* It must succeed, and give the only CQE. */
void peer_run(struct peer *peer, const struct mlx5sig_send_wr *message);
struct prm_datagram peer_address(const struct peer *peer);

/* The next CQE, which must be of that kind. If the adapter has a thread, they wait for it. */
const uint8_t *peer_cqe(struct peer *peer, enum prm_cqe_opcode opcode);
void peer_expect_error(struct peer *peer, enum prm_cqe_opcode opcode, enum prm_syndrome syndrome);
void peer_expect_silence(struct peer *peer);
void peers_expect_event(enum prm_event event, uint32_t number);
void peers_expect_no_event(void);
void peers_expect_no_writes(void);

#endif
