/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The messages that have left a QP's send queue for another adapter, and are not complete. They
 * complete in order, and later WQEs may have to wait for them. A transport sends them, and says
 * when each is done.
 */

#ifndef SHCA_RDMA_OUTBOX_H
#define SHCA_RDMA_OUTBOX_H

#include "mem/stream.h"
#include "rdma/wr.h"

struct shca_message {
	struct shca_wr wr;
	struct shca_stream stream;
	/* The transport's own: where it lies among a QP's packets, or in its byte stream. */
	union {
		struct {
			uint64_t psn;
			uint64_t end_psn; /* a read takes one PSN for each packet of its response */
		};
		struct {
			uint64_t end_offset;
			uint32_t msn;
		};
	};
	uint64_t serial;
	uint16_t wqe_index;
	uint8_t opcode;
	uint8_t cqe_mode;
	uint8_t syndrome; /* enum prm_syndrome, once it has failed */
};

struct shca_outbox {
	struct shca_qp *qp;
	struct shca_message *messages; /* a ring, with these three counters */
	uint32_t capacity;
	uint32_t oldest;
	uint32_t current; /* the one that the transport sends next */
	uint32_t end;
	uint32_t reads; /* and atomics, in the ring */
	uint32_t max_reads;
	bool is_draining; /* SQ_DRAINED is raised once it is empty */
	struct shca_stage outgoing; /* for sends and writes */
	struct shca_stage incoming; /* for the responses to reads */
};

static inline struct shca_message *
shca_message_at(const struct shca_outbox *outbox, uint32_t counter)
{
	return &outbox->messages[counter & (outbox->capacity - 1)];
}

static inline struct shca_message *
shca_outbox_oldest(const struct shca_outbox *outbox)
{
	return shca_message_at(outbox, outbox->oldest);
}

/* A QP without a connection has a NULL outbox, which this and the next call take. */
static inline bool
shca_outbox_is_busy(const struct shca_outbox *outbox)
{
	return outbox != NULL && outbox->oldest != outbox->end;
}

/* Whether it is a read or an atomic. */
static inline bool
shca_message_fetches(const struct shca_message *message)
{
	return message->wr.request.action >= SHCA_READ;
}

/*
 * Whether the current WQE must wait behind its messages, to keep CQEs in order. If so, the QP is
 * polled again when one completes.
 */
bool shca_outbox_holds_back(struct shca_outbox *outbox);
/* The same, but only for the messages that ctrl's fence awaits, and those up to that serial. */
bool shca_outbox_holds_back_for(struct shca_outbox *outbox, const struct prm_ctrl *ctrl,
				uint64_t serial);

/* Makes a zeroed outbox the QP's. False if memory has run out. */
bool shca_outbox_init(struct shca_outbox *outbox, struct shca_qp *qp);
void shca_outbox_free(struct shca_outbox *outbox);
/* As post in core/transport.h. After SHCA_SENT the message is the last in the ring. */
enum shca_wqe_status shca_outbox_post(struct shca_outbox *outbox, const struct prm_ctrl *ctrl,
				      struct shca_wr *wr, bool transforms);
/* Completes the oldest message. */
void shca_outbox_retire(struct shca_outbox *outbox);
/* Completes all, in error. */
void shca_outbox_flush(struct shca_outbox *outbox);
/* After a transport's turn: runs the WQEs that need wait no longer. Returns whether any ran. */
bool shca_outbox_resume(struct shca_outbox *outbox, bool has_sent);

/* Logs the reason in the QP's failure, and gives the message's CQE that syndrome. */
void shca_message_note_failure(struct shca_qp *qp, struct shca_message *message,
			       enum prm_syndrome syndrome);
/* The same, and puts the QP in the error state. */
void shca_message_fail(struct shca_qp *qp, struct shca_message *message,
		       enum prm_syndrome syndrome);
/* Stores the next bytes of a read's or an atomic's response. If it cannot, the message fails. */
bool shca_message_store(struct shca_qp *qp, struct shca_message *message, uint32_t offset,
			uint8_t *bytes, uint32_t length);

#endif
