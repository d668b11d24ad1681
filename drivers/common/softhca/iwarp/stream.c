/* SPDX-License-Identifier: BSD-3-Clause */

/* Moves FPDUs between an endpoint's buffers and its socket, and closes it without losing any. */

#include <errno.h>
#include <stdlib.h>

#include "core/port.h"
#include "iwarp/endpoint.h"
#include "iwarp/tcp.h"

/* An FPDU starts within the batch, so none ever has to be moved. A Terminate always fits. */
#define BUFFER_SIZE (SHIW_BATCH_SIZE + SHIW_MAX_FPDU_SIZE + SHIW_MAX_TERMINATE_SIZE)

bool
shiw_stream_alloc(struct shiw_endpoint *endpoint)
{
	endpoint->in.bytes = malloc(BUFFER_SIZE);
	endpoint->out.bytes = malloc(BUFFER_SIZE);
	return endpoint->in.bytes != NULL && endpoint->out.bytes != NULL;
}

uint8_t *
shiw_stream_draft(struct shiw_endpoint *endpoint)
{
	struct shiw_buffer *out = &endpoint->out;

	return out->end < SHIW_BATCH_SIZE ? out->bytes + out->end : NULL;
}

uint64_t
shiw_stream_commit(struct shiw_endpoint *endpoint)
{
	struct shiw_buffer *out = &endpoint->out;
	const size_t size = shiw_fpdu_seal(out->bytes + out->end, endpoint->has_crc);

	shiw_capture(endpoint, true, out->bytes + out->end, size);
	endpoint->netdev->counters.sent++;
	out->end += size;
	out->to_wipe = MAX(out->to_wipe, out->end);
	return endpoint->bytes_sent + out->end - out->start;
}

/* If the socket has failed, receiving finds that out, after the bytes that came before. */
bool
shiw_stream_flush(struct shiw_endpoint *endpoint)
{
	struct shiw_buffer *out = &endpoint->out;
	ssize_t taken;

	if (out->start == out->end || endpoint->is_shut)
		return false;
	taken = send(endpoint->socket, out->bytes + out->start, out->end - out->start,
		     MSG_NOSIGNAL);
	if (taken > 0) {
		endpoint->bytes_sent += taken;
		out->start += taken;
	} else if (errno != EAGAIN && errno != ENOBUFS && errno != ENOMEM) {
		endpoint->is_shut = true;
	}
	if (out->start == out->end)
		out->start = out->end = 0;
	endpoint->is_full = out->end != 0 && !endpoint->is_shut;
	shiw_endpoint_watch(endpoint);
	return taken > 0;
}

/* Where the FPDU at the buffer's start ends, as far as is known. */
static size_t
end_of_next(const struct shiw_buffer *in)
{
	return in->start + (in->end - in->start < SHIW_LENGTH_SIZE ?
				    SHIW_LENGTH_SIZE :
				    shiw_fpdu_size(in->bytes + in->start));
}

ssize_t
shiw_stream_fill(struct shiw_endpoint *endpoint)
{
	struct shiw_buffer *in = &endpoint->in;
	ssize_t count;

	if (in->start == in->end)
		in->start = in->end = 0;
	count = recv(endpoint->socket, in->bytes + in->end,
		     MAX(end_of_next(in), SHIW_BATCH_SIZE) - in->end, 0);
	if (count < 0)
		return -errno;
	in->end += count;
	in->to_wipe = MAX(in->to_wipe, in->end);
	if (count == 0)
		shiw_capture_close(endpoint, false);
	return count;
}

uint8_t *
shiw_stream_next(const struct shiw_endpoint *endpoint)
{
	const struct shiw_buffer *in = &endpoint->in;

	return end_of_next(in) <= in->end ? in->bytes + in->start : NULL;
}

void
shiw_stream_consume(struct shiw_endpoint *endpoint)
{
	struct shiw_buffer *in = &endpoint->in;
	const size_t size = end_of_next(in) - in->start;

	shiw_capture(endpoint, false, in->bytes + in->start, size);
	endpoint->netdev->counters.received++;
	in->start += size;
}

void
shiw_stream_terminate(struct shiw_endpoint *endpoint, enum shiw_error error,
		      const uint8_t *offender)
{
	shiw_error_count(error, &endpoint->netdev->counters);
	shiw_terminate_begin(error, offender, endpoint->out.bytes + endpoint->out.end);
	shiw_stream_commit(endpoint);
}

static void
send_rest(struct shiw_endpoint *endpoint)
{
	shiw_stream_flush(endpoint);
	if (endpoint->is_full || endpoint->is_shut)
		return;
	shutdown(endpoint->socket, SHUT_WR);
	endpoint->is_shut = true;
	shiw_capture_close(endpoint, true);
}

/*
 * Closing a socket to which the peer still sends resets it, and that drops what the kernel has yet
 * to deliver: messages that have completed, or a Terminate.
 */
void
shiw_stream_close(struct shiw_endpoint *endpoint)
{
	if (endpoint->state == SHIW_OPEN)
		shiw_endpoint_report(endpoint, PRM_ENDPOINT_CLOSED, 0);
	if (shca_port_is_down(endpoint->netdev->hca)) {
		shiw_tcp_abort_on_close(endpoint->socket);
		shiw_endpoint_enter(endpoint, SHIW_CLOSED);
		return;
	}
	shiw_endpoint_enter(endpoint, SHIW_CLOSING);
	send_rest(endpoint);
}

void
shiw_stream_linger(struct shiw_endpoint *endpoint)
{
	/* With MSG_TRUNC, TCP drops the bytes and copies none. */
	static uint8_t nowhere[SHIW_BATCH_SIZE];
	ssize_t count;

	send_rest(endpoint);
	count = recv(endpoint->socket, nowhere, sizeof(nowhere), MSG_TRUNC);
	endpoint->has_peer_closed = count == 0;
	if (count == 0 && endpoint->is_full)
		shiw_endpoint_watch(endpoint);
	else if (count == 0 || (count < 0 && errno != EAGAIN))
		shiw_endpoint_enter(endpoint, SHIW_CLOSED);
}
