/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * iWARP over TCP sockets: MPA frames the stream (RFCs 5044 and 6581), DDP places its segments
 * (RFC 5041), and RDMAP makes sends, writes and reads of them (RFC 5040).
 *
 * handshake.c opens an endpoint's stream, as the connection manager's commands ask. At RTR a QP
 * names its endpoint, and gets a connection. Its messages then leave through tx.c, and its peer's
 * arrive in rx.c. transport.c polls them all.
 *
 * Errors in iwarp/. What calls the kernel returns a negative errno. What takes a peer's FPDU
 * returns an enum shiw_error, with the reason in the QP's failure; that ends the stream with a
 * Terminate.
 */

#ifndef SHCA_IWARP_IWARP_H
#define SHCA_IWARP_IWARP_H

#include "core/transport.h"

extern const struct shca_transport shca_iwarp_transport;

#endif
