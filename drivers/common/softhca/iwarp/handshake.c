/* SPDX-License-Identifier: BSD-3-Clause */

/* Listens and connects, exchanges MPA's frames, and agrees on the CRC, the read depths and the RTR.
 */

#include "iwarp/handshake.h"

#include <errno.h>

#include "core/clock.h"
#include "core/port.h"
#include "iwarp/tcp.h"

/* A listener's connections that have sent no request yet. The oldest makes way for one more. */
#define MOST_CHILDREN 256
#define ACCEPTS_A_STEP 16
/* Nobody checks the STag of an empty write, but some adapters take 0 for a special one. */
#define RTR_STAG 1

#define REFUSE(endpoint, format, ...) \
	shca_log((endpoint)->netdev->hca, "the MPA %s of %s: " format, \
		 (endpoint)->is_passive ? "request" : "reply", SHIW_PEER(endpoint), __VA_ARGS__)

static struct mlx5sig_ip_port
place_of(const uint8_t *gid, uint16_t port)
{
	struct mlx5sig_ip_port place = { .port = port };

	memcpy(&place.address, gid, sizeof(place.address));
	return place;
}

static struct shiw_endpoint *
create(struct shiw_netdev *netdev, int socket, struct prm_endpoint *given, enum shiw_state state)
{
	struct shiw_endpoint *endpoint = shiw_endpoint_new(netdev, socket);

	if (endpoint == NULL)
		return NULL;
	given->number = endpoint->record.number;
	given->event = PRM_ENDPOINT_NO_EVENT;
	endpoint->record = *given;
	endpoint->local = place_of(given->local_gid, given->local_port);
	endpoint->peer = place_of(given->peer_gid, given->peer_port);
	shiw_endpoint_enter(endpoint, state);
	return endpoint;
}

int
shiw_listen(struct shiw_netdev *netdev, struct prm_endpoint *given)
{
	const struct mlx5sig_ip_port local = place_of(given->local_gid, given->local_port);
	const int socket = shiw_tcp_listen(&local, given->traffic_class);

	if (socket < 0)
		return -socket;
	return create(netdev, socket, given, SHIW_LISTENING) != NULL ? 0 : ENOMEM;
}

int
shiw_connect(struct shiw_netdev *netdev, struct prm_endpoint *given)
{
	const struct mlx5sig_ip_port peer = place_of(given->peer_gid, given->peer_port);
	struct mlx5sig_ip_port local = place_of(given->local_gid, given->local_port);
	const int socket = shca_port_is_down(netdev->hca) ?
				   -ENETUNREACH :
				   shiw_tcp_connect(&local, &peer, given->traffic_class);

	if (socket < 0)
		return -socket;
	given->local_port = local.port;
	return create(netdev, socket, given, SHIW_CONNECTING) != NULL ? 0 : ENOMEM;
}

/* The manager has not heard of a passive endpoint yet, and need not. */
static void
give_up(struct shiw_endpoint *endpoint, int error)
{
	endpoint->record.private_size = 0;
	if (endpoint->is_passive)
		shiw_endpoint_destroy(endpoint);
	else
		shiw_endpoint_report(endpoint, PRM_ENDPOINT_FAILED, error);
}

void
shiw_handshake_fail(struct shiw_endpoint *endpoint, int error)
{
	shiw_endpoint_enter(endpoint, SHIW_CLOSED);
	give_up(endpoint, error);
}

/* A new socket has room for a frame. If it has failed, the next read finds that out. */
static void
send_frame(struct shiw_endpoint *endpoint, const struct shiw_frame *frame)
{
	uint8_t bytes[SHIW_MAX_FRAME_SIZE];
	const size_t size = shiw_frame_build(frame, bytes);

	shiw_capture(endpoint, true, bytes, size);
	if (send(endpoint->socket, bytes, size, MSG_NOSIGNAL) != (ssize_t)size)
		shutdown(endpoint->socket, SHUT_RDWR);
}

static void
send_request(struct shiw_endpoint *endpoint)
{
	const struct prm_endpoint *record = &endpoint->record;
	const int result = shiw_tcp_result(endpoint->socket);

	if (result != 0) {
		shiw_handshake_fail(endpoint, -result);
		return;
	}
	shiw_capture_open(endpoint);
	send_frame(endpoint, &(struct shiw_frame){ .wants_crc = record->wants_crc,
						   .revision = record->mpa_revision,
						   .is_enhanced = record->mpa_revision == 2,
						   .is_peer_to_peer = true,
						   .rtrs = SHIW_RTR_WRITE,
						   .ird = record->ird,
						   .ord = record->ord,
						   .private_data = record->private_data,
						   .private_size = record->private_size });
	shiw_endpoint_enter(endpoint, SHIW_AWAITS_FRAME);
}

static void
send_reply(struct shiw_endpoint *endpoint, const struct prm_endpoint *given, bool rejects)
{
	const struct shiw_frame request = shiw_frame_parse(endpoint->frame);
	const uint16_t ird = request.ord == SHIW_ANY_DEPTH ? SHIW_ANY_DEPTH : endpoint->record.ird;
	const uint16_t ord = request.ird == SHIW_ANY_DEPTH ? SHIW_ANY_DEPTH : endpoint->record.ord;

	send_frame(endpoint, &(struct shiw_frame){ .is_reply = true,
						   .wants_crc = endpoint->has_crc,
						   .rejects = rejects,
						   .revision = request.revision,
						   .is_enhanced = request.is_enhanced,
						   .is_peer_to_peer = request.is_peer_to_peer,
						   .rtrs = endpoint->rtr,
						   .ird = ird,
						   .ord = ord,
						   .private_data = given->private_data,
						   .private_size = given->private_size });
}

void
shiw_reject(struct shiw_endpoint *endpoint, const struct prm_endpoint *given)
{
	if (endpoint->is_passive)
		send_reply(endpoint, given, true);
	shiw_stream_close(endpoint);
}

int
shiw_accept(struct shiw_endpoint *endpoint, const struct prm_endpoint *given)
{
	struct prm_endpoint *record = &endpoint->record;

	if (endpoint->is_passive && !shiw_stream_alloc(endpoint))
		return ENOMEM;
	endpoint->opened_at = shca_now();
	endpoint->may_send = !endpoint->is_passive;
	shiw_endpoint_enter(endpoint, SHIW_OPEN);
	if (endpoint->is_passive) {
		record->cookie = given->cookie;
		record->ird = MIN(given->ird, SHIW_MAX_READS);
		record->ord = MIN(given->ord, record->ord);
		send_reply(endpoint, given, false);
		return 0;
	}
	if (endpoint->rtr != 0) {
		shiw_fpdu_begin(
			&(struct shiw_segment){ SHIW_WRITE, .is_last = true, .stag = RTR_STAG },
			shiw_stream_draft(endpoint));
		shiw_stream_commit(endpoint);
		shiw_stream_flush(endpoint);
	}
	return 0;
}

/* Whether the frame asks for nothing that we lack. It logs why not. */
static bool
take_common_terms(struct shiw_endpoint *endpoint, const struct shiw_frame *frame)
{
	struct prm_endpoint *record = &endpoint->record;

	endpoint->has_crc = record->wants_crc || frame->wants_crc;
	if (frame->wants_markers) {
		REFUSE(endpoint, "%s",
		       "it asks for markers, which softhca lacks; turn them off there");
		return false;
	}
	if (frame->private_size > sizeof(record->private_data)) {
		REFUSE(endpoint, "it has %u bytes of private data, and librdmacm takes %zu",
		       frame->private_size, sizeof(record->private_data));
		return false;
	}
	memset(record->private_data, 0, sizeof(record->private_data));
	memcpy(record->private_data, frame->private_data, frame->private_size);
	record->private_size = frame->private_size;
	return true;
}

/* If the initiator offers none, the reply names one that it might still send. */
static enum shiw_rtr
choose_rtr(unsigned int offered)
{
	if (offered == 0 || (offered & SHIW_RTR_WRITE))
		return SHIW_RTR_WRITE;
	return offered & SHIW_RTR_READ ? SHIW_RTR_READ : SHIW_RTR_SEND;
}

static void
take_request(struct shiw_endpoint *endpoint, const struct shiw_frame *request)
{
	struct prm_endpoint *record = &endpoint->record;

	record->ird = request->is_enhanced ? MIN(request->ord, SHIW_MAX_READS) : SHIW_MAX_READS;
	record->ord = request->is_enhanced ? MIN(request->ird, SHIW_MAX_READS) : SHIW_MAX_READS;
	endpoint->rtr = request->is_peer_to_peer ? choose_rtr(request->rtrs) : 0;
	if (take_common_terms(endpoint, request)) {
		shiw_endpoint_enter(endpoint, SHIW_AWAITS_ANSWER);
		shiw_endpoint_report(endpoint, PRM_ENDPOINT_REQUEST, 0);
	} else {
		shiw_reject(endpoint, &(struct prm_endpoint){ 0 });
		give_up(endpoint, EPROTO);
	}
}

static enum shiw_error
take_enhanced_terms(struct shiw_endpoint *endpoint, const struct shiw_frame *reply)
{
	struct prm_endpoint *record = &endpoint->record;
	const uint16_t their_reads = reply->ord == SHIW_ANY_DEPTH ? 0 : reply->ord;

	if (!reply->is_enhanced)
		return SHIW_NO_ERROR;
	if (their_reads > SHIW_MAX_READS)
		return SHIW_MPA_LOW_IRD;
	if (reply->is_peer_to_peer && !(reply->rtrs & SHIW_RTR_WRITE))
		return SHIW_MPA_NO_RTR;
	record->ird = MAX(record->ird, their_reads);
	record->ord = MIN(record->ord, reply->ird);
	endpoint->rtr = reply->is_peer_to_peer ? SHIW_RTR_WRITE : 0;
	return SHIW_NO_ERROR;
}

static void
take_reply(struct shiw_endpoint *endpoint, const struct shiw_frame *reply)
{
	enum shiw_error error;

	if (!take_common_terms(endpoint, reply)) {
		shiw_handshake_fail(endpoint, reply->rejects ? ECONNREFUSED : EPROTO);
	} else if (reply->rejects) {
		shiw_stream_close(endpoint);
		shiw_endpoint_report(endpoint, PRM_ENDPOINT_REJECTED, ECONNREFUSED);
	} else if (!shiw_stream_alloc(endpoint)) {
		shiw_handshake_fail(endpoint, ENOMEM);
	} else if ((error = take_enhanced_terms(endpoint, reply)) != SHIW_NO_ERROR) {
		REFUSE(endpoint, "%s", shiw_error_text(error));
		shiw_stream_terminate(endpoint, error, NULL);
		shiw_stream_close(endpoint);
		give_up(endpoint, EPROTO);
	} else {
		shiw_endpoint_enter(endpoint, SHIW_AWAITS_ANSWER);
		shiw_endpoint_report(endpoint, PRM_ENDPOINT_REPLY, 0);
	}
}

/* Reads up to that size and no further, as FPDUs may follow. Returns whether the bytes are there.
 */
static bool
read_frame(struct shiw_endpoint *endpoint, size_t size)
{
	ssize_t count;

	if (endpoint->frame_size >= size)
		return true;
	count = recv(endpoint->socket, endpoint->frame + endpoint->frame_size,
		     size - endpoint->frame_size, 0);
	if (count > 0)
		endpoint->frame_size += count;
	else if (count == 0 || errno != EAGAIN)
		shiw_handshake_fail(endpoint, count == 0 ? ECONNRESET : errno);
	return endpoint->frame_size == size;
}

static void
receive_frame(struct shiw_endpoint *endpoint)
{
	struct shiw_frame frame;
	const char *problem;

	if (!read_frame(endpoint, SHIW_FRAME_HEADER_SIZE))
		return;
	problem = shiw_frame_check(endpoint->frame, !endpoint->is_passive);
	if (problem == NULL && shiw_frame_revision(endpoint->frame) > endpoint->record.mpa_revision)
		problem = "it is of revision 2, and --mpa-revision is 1";
	if (problem != NULL) {
		REFUSE(endpoint, "%s", problem);
		shiw_handshake_fail(endpoint, EPROTO);
		return;
	}
	if (!read_frame(endpoint, shiw_frame_size(endpoint->frame)))
		return;
	shiw_capture(endpoint, false, endpoint->frame, endpoint->frame_size);
	frame = shiw_frame_parse(endpoint->frame);
	(endpoint->is_passive ? take_request : take_reply)(endpoint, &frame);
}

struct shiw_endpoint *
shiw_admit(struct shiw_endpoint *listener, int socket, const struct mlx5sig_ip_port *peer)
{
	struct prm_endpoint record = listener->record;
	struct shiw_endpoint *child = create(listener->netdev, socket, &record, SHIW_CONNECTING);

	if (child == NULL)
		return NULL;
	child->is_passive = true;
	child->peer = *peer;
	shiw_endpoint_adopt(listener, child);
	shiw_endpoint_enter(child, SHIW_AWAITS_FRAME);
	shiw_capture_open(child);
	return child;
}

/* A child whose request has come is about to be the manager's, so it is worth a wait. */
static bool
make_room(struct shiw_endpoint *listener)
{
	struct shiw_endpoint *oldest = TAILQ_FIRST(&listener->children);

	if (listener->child_count == MOST_CHILDREN && oldest->state == SHIW_AWAITS_FRAME)
		shiw_handshake_fail(oldest, ETIMEDOUT);
	return listener->child_count < MOST_CHILDREN;
}

static void
accept_sockets(struct shiw_endpoint *listener)
{
	for (int i = 0; i < ACCEPTS_A_STEP; i++) {
		struct mlx5sig_ip_port peer;
		const int socket =
			make_room(listener) ? shiw_tcp_accept(listener->socket, &peer) : -ENOBUFS;
		struct shiw_endpoint *child;

		if (socket == -EAGAIN || socket == -ECONNABORTED)
			return;
		child = socket >= 0 ? shiw_admit(listener, socket, &peer) : NULL;
		/* The socket stays readable, so we would spin. */
		if (child == NULL) {
			shiw_endpoint_enter(listener, SHIW_PAUSED);
			return;
		}
		receive_frame(child);
	}
}

void
shiw_handshake_step(struct shiw_endpoint *endpoint)
{
	if (endpoint->state == SHIW_LISTENING)
		accept_sockets(endpoint);
	else if (endpoint->state == SHIW_CONNECTING)
		send_request(endpoint);
	else
		receive_frame(endpoint);
}

static void
close_alone(struct shiw_endpoint *endpoint)
{
	if (endpoint->state == SHIW_AWAITS_ANSWER)
		shiw_reject(endpoint, &(struct prm_endpoint){ 0 });
	else if (endpoint->state == SHIW_OPEN)
		shiw_stream_close(endpoint);
	else if (endpoint->state < SHIW_OPEN)
		shiw_endpoint_enter(endpoint, SHIW_CLOSED);
}

void
shiw_hang_up(struct shiw_endpoint *endpoint)
{
	struct shiw_endpoint *child;

	while ((child = TAILQ_FIRST(&endpoint->children)) != NULL) {
		close_alone(child);
		shiw_endpoint_destroy(child);
	}
	close_alone(endpoint);
}
