/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * RoCEv2 (InfiniBand volume 1, chapter 9, and annex A17) over a UDP socket: the functions behind
 * its table of operations. core/transport.h says what each must do.
 *
 * A QP's requests leave through req_tx.c, and req_ack.c takes their ACKs and responses. A peer's
 * requests arrive in resp_rx.c, and resp_tx.c answers them. netdev.c and tx.c move the packets.
 *
 * Errors in roce/. What calls the kernel returns a negative errno. What works on a WQE or a request
 * follows rdma/responder.h. A bad packet from the network is counted and dropped.
 */

#ifndef SHCA_ROCE_H
#define SHCA_ROCE_H

#include "core/transport.h"
#include "rdma/ip_header.h"
#include "rdma/wr.h"

struct shca_connection;
struct shca_netdev;

extern const struct shca_transport shca_roce_transport;

int shca_netdev_open(struct softhca *hca, struct softhca_binding *binding, void **opened);
/* A netdev without a socket, on which nothing can be sent. NULL if memory has run out. */
struct shca_netdev *shca_netdev_new(struct softhca *hca, const struct in6_addr *address);
void shca_netdev_free(struct shca_netdev *netdev);
/*
 * Handles the payload of one UDP datagram. What it causes is sent by the next round. False if the
 * packet must wait for a receive WQE, and be offered again.
 */
bool shca_netdev_receive(struct shca_netdev *netdev, struct shca_route *route, uint8_t *bytes,
			 size_t size);
bool shca_netdev_poll(struct shca_netdev *netdev);
bool shca_netdev_send(struct shca_netdev *netdev);
bool shca_netdev_is_busy(const struct shca_netdev *netdev);
void shca_netdev_await(const struct shca_netdev *netdev, int wakeup, long nanoseconds);
struct prm_wire_counters shca_netdev_counters(const struct shca_netdev *netdev);

/* held.c */
void shca_hold_cqe(struct shca_connection *connection, struct shca_cq *cq, const uint8_t *cqe);
/* Sends the ACKs that CQEs wait for, and posts those. It must precede the lock's release. */
void shca_release_cqes(struct shca_netdev *netdev);

/* ud.c */
enum shca_wqe_status shca_datagram_send(struct shca_qp *qp, struct shca_wr *wr);

/* connection.c */
struct shca_connection *shca_connection_new(struct shca_qp *qp, const struct prm_qpc *context);
void shca_connection_free(struct shca_connection *connection);
void shca_connection_flush(struct shca_connection *connection);

/* req_tx.c */
void shca_sender_start(struct shca_connection *connection);
void shca_sender_drain(struct shca_connection *connection);
enum shca_wqe_status shca_sender_post(struct shca_connection *connection,
				      const struct prm_ctrl *ctrl, struct shca_wr *wr,
				      bool transforms);

#endif
