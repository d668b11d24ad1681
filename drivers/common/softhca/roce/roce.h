/* SPDX-License-Identifier: BSD-3-Clause */

/* RoCEv2: its table of transport operations, and the functions behind that. */

#ifndef SHCA_ROCE_H
#define SHCA_ROCE_H

#include "core/transport.h"
#include "rdma/ip_header.h"
#include "rdma/wr.h"

struct shca_connection;
struct shca_netdev;

extern const struct shca_transport shca_roce_transport;

int shca_netdev_open(struct softhca *hca, struct softhca_binding *binding, void **opened);
/* A wire without a socket, on which nothing can be sent. NULL if memory has run out. */
struct shca_netdev *shca_netdev_new(struct softhca *hca, const struct in6_addr *address);
void shca_netdev_free(struct shca_netdev *netdev);
/* Handles the payload of one UDP datagram. What it causes is sent by the next round. */
void shca_netdev_receive(struct shca_netdev *netdev, struct shca_route *route, uint8_t *bytes,
			 size_t size);
/* Receives, sends and watches the clock. Returns whether there was work. */
bool shca_netdev_poll(struct shca_netdev *netdev);
/* After a round without work: whether an answer is awaited. */
bool shca_netdev_is_busy(const struct shca_netdev *netdev);
/* Sleeps until a packet comes, or for less than a second. The lock is not held. */
void shca_netdev_await(const struct shca_netdev *netdev, long nanoseconds);
struct prm_wire_counters shca_netdev_counters(const struct shca_netdev *netdev);

/* datagram.c */
enum shca_wqe_status shca_datagram_send(struct shca_qp *qp, struct shca_wr *wr);

/* connection.c: from a context that is ready to receive. NULL if memory has run out. */
struct shca_connection *shca_connection_new(struct shca_qp *qp, const struct prm_qpc *context);
void shca_connection_free(struct shca_connection *connection);
/* On entering the error state: completes the WQEs that the connection holds. */
void shca_connection_flush(struct shca_connection *connection);

/* sender.c */
void shca_sender_start(struct shca_connection *connection);
bool shca_sender_is_busy(const struct shca_connection *connection);
/* Raises SQ_DRAINED once all messages are complete, the one that is being posted included. */
void shca_sender_drain(struct shca_connection *connection);
/* Whether the current WQE must wait to keep completions in order. It is then tried again. */
bool shca_sender_holds_back(struct shca_connection *connection);
enum shca_wqe_status shca_sender_post(struct shca_connection *connection,
				      const struct prm_ctrl *ctrl, struct shca_wr *wr,
				      bool transforms);

#endif
