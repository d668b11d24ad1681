/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Takes an endpoint from a TCP connection to an open stream. The functions that return an int give
 * 0 or a positive errno, for the manager.
 */

#ifndef SHCA_IWARP_HANDSHAKE_H
#define SHCA_IWARP_HANDSHAKE_H

#include "iwarp/endpoint.h"

/* The most reads at a time in each direction, as the capabilities say. */
#define SHIW_MAX_READS 16

/* These two take the manager's record, and put the new endpoint's number into it. */
int shiw_listen(struct shiw_netdev *netdev, struct prm_endpoint *given);
int shiw_connect(struct shiw_netdev *netdev, struct prm_endpoint *given);
/* The manager's answers to a request. It accepts a reply too, once its QP is ready. */
int shiw_accept(struct shiw_endpoint *endpoint, const struct prm_endpoint *given);
void shiw_reject(struct shiw_endpoint *endpoint, const struct prm_endpoint *given);
/* Closes it, in any state, as its peer would expect. It must have no connection. */
void shiw_hang_up(struct shiw_endpoint *endpoint);

/* Gives the listener a child, that awaits a request on the socket. NULL if there is no room. */
struct shiw_endpoint *shiw_admit(struct shiw_endpoint *listener, int socket,
				 const struct mlx5sig_ip_port *peer);
/* The socket of a listener, or of an endpoint that has no frame yet, is ready. */
void shiw_handshake_step(struct shiw_endpoint *endpoint);
/* Ends the handshake of such an endpoint. */
void shiw_handshake_fail(struct shiw_endpoint *endpoint, int error);

#endif
