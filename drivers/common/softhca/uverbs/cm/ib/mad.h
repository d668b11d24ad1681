/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The connection manager's management datagrams (InfiniBand volume 1, chapter 12 and annex 11).
 * Offsets count from the start of the datagram. Time-outs are exponents: 4.096 us times 2 to that.
 */

#ifndef SHCA_UVERBS_CM_IB_MAD_H
#define SHCA_UVERBS_CM_IB_MAD_H

#include "prm/prm_layout.h"

#define MAD_SIZE 256
#define MAD_QKEY 0x80010000
#define MAD_BASE_VERSION 1
#define MAD_CLASS_CM 7
#define MAD_CLASS_VERSION 2
#define MAD_METHOD_SEND 3
/* RoCE has no LIDs. */
#define MAD_PERMISSIVE_LID 0xffff
#define MAD_TRANSPORT_RC 0

enum mad_kind {
	MAD_REQ = 0x10,
	MAD_MRA,
	MAD_REJ,
	MAD_REP,
	MAD_RTU,
	MAD_DREQ,
	MAD_DREP,
	MAD_SIDR_REQ,
	MAD_SIDR_REP,
};

#define MAD_HEADER(F) \
	F(base_version, 0x00, 8) \
	F(management_class, 0x08, 8) \
	F(class_version, 0x10, 8) \
	F(method, 0x18, 8) \
	F(status, 0x20, 16) \
	F(transaction, 0x40, 64) \
	F(kind, 0x80, 16)
PRM_LAYOUT(mad_header, 24, MAD_HEADER);

/* Each end's number for the connection. A request has only the first. */
#define MAD_IDS(F) \
	F(sender_id, 0xc0, 32) \
	F(receiver_id, 0xe0, 32)

/* The PSN of a REQ or REP is the first that its sender expects to receive. */
#define MAD_REQ_FIELDS(F) \
	F(sender_id, 0xc0, 32) \
	F(service, 0x100, 64) \
	F(guid, 0x140, 64) \
	F(qpn, 0x1c0, 24) \
	F(responder_resources, 0x1d8, 8) \
	F(initiator_depth, 0x1f8, 8) \
	F(receiver_response_time, 0x218, 5) \
	F(transport, 0x21d, 2) \
	F(flow_control, 0x21f, 1) \
	F(psn, 0x220, 24) \
	F(sender_response_time, 0x238, 5) \
	F(retry_count, 0x23d, 3) \
	F(pkey, 0x240, 16) \
	F(mtu, 0x250, 4) \
	F(rnr_retry, 0x255, 3) \
	F(cm_retries, 0x258, 4) \
	F(srq, 0x25c, 1) \
	F(sender_lid, 0x260, 16) \
	F(receiver_lid, 0x270, 16) \
	F(sender_gid, 0x280, 128) \
	F(receiver_gid, 0x300, 128) \
	F(flow_label, 0x380, 20) \
	F(traffic_class, 0x3a0, 8) \
	F(hop_limit, 0x3a8, 8) \
	F(ack_timeout, 0x3b8, 5) \
	F(private_data, 0x520, 736)
PRM_LAYOUT(mad_req, MAD_SIZE, MAD_REQ_FIELDS);

/* What an MRA or a REJ is about. */
enum mad_subject {
	MAD_ABOUT_REQ,
	MAD_ABOUT_REP,
	MAD_ABOUT_OTHER,
};

#define MAD_MRA_FIELDS(F) \
	MAD_IDS(F) \
	F(subject, 0x100, 2) \
	F(service_time, 0x108, 5)
PRM_LAYOUT(mad_mra, MAD_SIZE, MAD_MRA_FIELDS);

enum mad_reason {
	MAD_REJ_NO_RESOURCES = 3,
	MAD_REJ_TIMEOUT = 4,
	MAD_REJ_INVALID_ID = 6,
	MAD_REJ_INVALID_SERVICE = 8,
	MAD_REJ_INVALID_TRANSPORT = 9,
	MAD_REJ_INVALID_MTU = 26,
	MAD_REJ_CONSUMER = 28,
	MAD_REJ_VENDOR_OPTION = 35,
};

/* After a time-out, the information is the sender's GUID. */
#define MAD_REJ_FIELDS(F) \
	MAD_IDS(F) \
	F(subject, 0x100, 2) \
	F(information_size, 0x108, 7) \
	F(reason, 0x110, 16) \
	F(guid_high, 0x120, 32) \
	F(guid_low, 0x140, 32) \
	F(private_data, 0x360, 1184)
PRM_LAYOUT(mad_rej, MAD_SIZE, MAD_REJ_FIELDS);

#define MAD_REP_FIELDS(F) \
	MAD_IDS(F) \
	F(qpn, 0x120, 24) \
	F(psn, 0x160, 24) \
	F(responder_resources, 0x180, 8) \
	F(initiator_depth, 0x188, 8) \
	F(ack_delay, 0x190, 5) \
	F(flow_control, 0x197, 1) \
	F(rnr_retry, 0x198, 3) \
	F(srq, 0x19b, 1) \
	F(guid_high, 0x1a0, 32) \
	F(guid_low, 0x1c0, 32) \
	F(private_data, 0x1e0, 1568)
PRM_LAYOUT(mad_rep, MAD_SIZE, MAD_REP_FIELDS);

/* An RTU or a DREP, and the start of most others. */
PRM_LAYOUT(mad_ids, MAD_SIZE, MAD_IDS);

#define MAD_DREQ_FIELDS(F) \
	MAD_IDS(F) \
	F(receiver_qpn, 0x100, 24)
PRM_LAYOUT(mad_dreq, MAD_SIZE, MAD_DREQ_FIELDS);

/* Service ID resolution: it finds the UD QP behind a port. */
#define MAD_SIDR_REQ_FIELDS(F) \
	F(request_id, 0xc0, 32) \
	F(pkey, 0xe0, 16) \
	F(service, 0x100, 64) \
	F(private_data, 0x140, 1728)
PRM_LAYOUT(mad_sidr_req, MAD_SIZE, MAD_SIDR_REQ_FIELDS);

enum mad_sidr_status {
	MAD_SIDR_FOUND,
	MAD_SIDR_UNSUPPORTED,
	MAD_SIDR_REJECTED,
};

#define MAD_SIDR_REP_FIELDS(F) \
	F(request_id, 0xc0, 32) \
	F(status, 0xe0, 8) \
	F(qpn, 0x100, 24) \
	F(service_high, 0x120, 32) \
	F(service_low, 0x140, 32) \
	F(qkey, 0x160, 32) \
	F(private_data, 0x3c0, 1088)
PRM_LAYOUT(mad_sidr_rep, MAD_SIZE, MAD_SIDR_REP_FIELDS);

/* The start of a request's private data. An IPv4 address has zeros before it. */
#define MAD_IP(F) \
	F(version, 0x00, 8) \
	F(ip_version, 0x08, 4) \
	F(source_port, 0x10, 16) \
	F(source, 0x20, 128) \
	F(destination, 0xa0, 128)
PRM_LAYOUT(mad_ip, 40, MAD_IP);
#define MAD_IP_SIZE 36 /* the program's data follow at once */

/* A service is a port space and a port. */
#define MAD_PORT_BITS 16

/* Private data run to the end of the datagram. */
#define MAD_PRIVATE(name) PRM_OFFSET(name, private_data)

#endif
