/* SPDX-License-Identifier: BSD-3-Clause */

/* A QP's attributes: the InfiniBand rules for changing them, and their places in the QP context. */

#include "prm/prm_port.h"
#include "uverbs/identity.h"
#include "uverbs/methods.h"
#include "uverbs/port.h"
#include "uverbs/qp.h"

#define LAST_MASK_BIT IBV_QP_DEST_QPN

#define PLACE (IBV_QP_PKEY_INDEX | IBV_QP_PORT)
#define RIGHTS (IBV_QP_ACCESS_FLAGS | IBV_QP_QKEY)
#define PEER (IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN)
#define RESPONDER (IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER)
#define REQUESTER (IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY)
#define MIGRATION (IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE)
#define WHILE_SENDING (IBV_QP_CUR_STATE | RIGHTS | MIGRATION | IBV_QP_MIN_RNR_TIMER)

/* Of the attributes named here, a QP takes those that its type has. */
static const struct transition {
	enum ibv_qp_state from, to;
	enum prm_command opcode;
	uint32_t required, optional;
} transitions[] = {
	{ IBV_QPS_RESET, IBV_QPS_INIT, PRM_CMD_RST2INIT_QP, PLACE | RIGHTS, 0 },
	{ IBV_QPS_INIT, IBV_QPS_INIT, PRM_CMD_INIT2INIT_QP, 0, PLACE | RIGHTS },
	{ IBV_QPS_INIT, IBV_QPS_RTR, PRM_CMD_INIT2RTR_QP, PEER | RESPONDER,
	  IBV_QP_PKEY_INDEX | RIGHTS | IBV_QP_ALT_PATH },
	{ IBV_QPS_RTR, IBV_QPS_RTS, PRM_CMD_RTR2RTS_QP, IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | REQUESTER,
	  WHILE_SENDING },
	{ IBV_QPS_RTS, IBV_QPS_RTS, PRM_CMD_RTS2RTS_QP, 0, WHILE_SENDING },
	{ IBV_QPS_RTS, IBV_QPS_SQD, PRM_CMD_RTS2SQD_QP, 0, IBV_QP_EN_SQD_ASYNC_NOTIFY },
	{ IBV_QPS_SQD, IBV_QPS_RTS, PRM_CMD_SQD2RTS_QP, 0, WHILE_SENDING },
	{ IBV_QPS_SQE, IBV_QPS_RTS, PRM_CMD_SQERR2RTS_QP, 0, IBV_QP_CUR_STATE | RIGHTS },
};

static const struct transition *
find_transition(unsigned int from, unsigned int to)
{
	static const struct transition to_reset = { .opcode = PRM_CMD_2RST_QP };
	static const struct transition to_error = { .opcode = PRM_CMD_2ERR_QP };

	if (to == IBV_QPS_RESET)
		return &to_reset;
	if (to == IBV_QPS_ERR)
		return from != IBV_QPS_RESET ? &to_error : NULL;
	for (size_t i = 0; i < ARRAY_DIM(transitions); i++)
		if (transitions[i].from == from && transitions[i].to == to)
			return &transitions[i];
	return NULL;
}

/* An XRC QP is half of an RC one. Linux drops the other half's attributes without complaint. */
static uint32_t
ignored_attributes(enum ib_uverbs_qp_type type)
{
	return type == IB_UVERBS_QPT_XRC_INI ? RESPONDER :
	       type == IB_UVERBS_QPT_XRC_TGT ? REQUESTER :
					       0;
}

static uint32_t
attributes_of(enum ib_uverbs_qp_type type)
{
	const uint32_t all = IBV_QP_CUR_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY | PLACE | IBV_QP_SQ_PSN;
	const uint32_t connected = all | IBV_QP_ACCESS_FLAGS | PEER | MIGRATION;

	if (type == IB_UVERBS_QPT_UD)
		return all | IBV_QP_QKEY;
	if (type == IB_UVERBS_QPT_UC)
		return connected;
	return (connected | IBV_QP_TIMEOUT | REQUESTER | RESPONDER) & ~ignored_attributes(type);
}

static enum ibv_qp_state
verbs_state(enum prm_qp_state state)
{
	switch (state) {
	case PRM_QP_RESET:
		return IBV_QPS_RESET;
	case PRM_QP_INIT:
		return IBV_QPS_INIT;
	case PRM_QP_RTR:
		return IBV_QPS_RTR;
	case PRM_QP_RTS:
		return IBV_QPS_RTS;
	case PRM_QP_SQ_DRAINING:
	case PRM_QP_SQ_DRAINED:
		return IBV_QPS_SQD;
	case PRM_QP_SQ_ERROR:
		return IBV_QPS_SQE;
	default:
		return IBV_QPS_ERR;
	}
}

static struct prm_qpc
query_context(struct shuv_call *call, const struct shuv_qp *qp)
{
	uint8_t in[PRM_HEADER_SIZE], out[PRM_MAILBOX_SIZE];

	PRM_STORE(prm_in, in, .opcode = PRM_CMD_QUERY_QP, .number = qp->source.object.number);
	shuv_command(call, in, sizeof(in), out, sizeof(out));
	return prm_qpc_load(out + PRM_QPC_OFFSET);
}

static const char *
state_name(unsigned int state)
{
	static const char *const names[] = { "RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR" };

	return state < ARRAY_DIM(names) ? names[state] : "an unknown state";
}

static void
check_range(struct shuv_call *call, const char *name, unsigned int value, unsigned int least,
	    unsigned int most)
{
	shuv_check(call, value >= least && value <= most, EINVAL,
		   "ibv_modify_qp with %s %u: give %s %u", name, value,
		   least == most ? "only" :
		   value < least ? "at least" :
				   "at most",
		   value < least ? least : most);
}

/* These checks precede any command, so a failure leaves the QP as it was. */
static void
check_values(struct shuv_call *call, const struct ib_uverbs_modify_qp *request)
{
	const struct prm_caps *caps = &call->device->caps;
	const uint32_t mask = request->attr_mask;
	const unsigned int most_sent = 1U << caps->log_max_reads_requester;
	const unsigned int most_served = 1U << caps->log_max_reads_responder;

	if (mask & IBV_QP_PORT)
		check_range(call, "port_num", request->port_num, SHUV_PORT, SHUV_PORT);
	if (mask & IBV_QP_PKEY_INDEX)
		check_range(call, "pkey_index", request->pkey_index, 0, 0);
	if (mask & IBV_QP_PATH_MTU)
		check_range(call, "path_mtu", request->path_mtu, IBV_MTU_256, IBV_MTU_4096);
	if (mask & IBV_QP_MAX_QP_RD_ATOMIC)
		check_range(call, "max_rd_atomic", request->max_rd_atomic, 0, most_sent);
	if (mask & IBV_QP_MAX_DEST_RD_ATOMIC)
		check_range(call, "max_dest_rd_atomic", request->max_dest_rd_atomic, 0,
			    most_served);
	shuv_check(
		call,
		(mask & IBV_QP_ALT_PATH) == 0 && ((mask & IBV_QP_PATH_MIG_STATE) == 0 ||
						  request->path_mig_state == IBV_MIG_MIGRATED),
		EOPNOTSUPP,
		"ibv_modify_qp with an alternate path: it has none; leave out IBV_QP_ALT_PATH and IBV_QP_PATH_MIG_STATE");
	if (mask & IBV_QP_AV)
		shuv_check_route(call, request->dest.port_num, request->dest.is_global,
				 request->dest.sgid_index);
}

/* The adapter takes only a transition's own fields, and those in the optional mask. */
static struct prm_qpc
context_for(const struct shuv_call *call, const struct shuv_qp *qp,
	    const struct ib_uverbs_modify_qp *request)
{
	const bool datagram = qp->type == IB_UVERBS_QPT_UD;
	const uint32_t access =
		qp->answers_no_reads ? qp->access & IBV_ACCESS_REMOTE_WRITE : qp->access;
	struct prm_qpc qpc = {
		.path_migration = PRM_PATH_MIGRATED,
		.mtu = datagram ? PRM_MTU_4096 : request->path_mtu,
		.log_max_message =
			datagram ? PRM_LOG_ADAPTER_PAGE : call->device->caps.log_max_message,
		.remote_qpn = request->dest_qp_num,
		.ack_timeout = request->timeout,
		.gid_index = request->dest.sgid_index,
		.hop_limit = request->dest.hop_limit,
		.traffic_class = request->dest.traffic_class,
		.flow_label = request->dest.flow_label,
		.service_level = request->dest.sl,
		.port = SHUV_PORT,
		.log_reads_requester = shuv_log2(request->max_rd_atomic),
		.retry_count = request->retry_cnt,
		.rnr_retry = request->rnr_retry,
		.next_send_psn = request->sq_psn,
		.log_reads_responder = shuv_log2(request->max_dest_rd_atomic),
		.atomic_mode =
			(access & IBV_ACCESS_REMOTE_ATOMIC) != 0 ? PRM_ATOMIC_MODE_8_BYTES : 0,
		.remote_read = (access & IBV_ACCESS_REMOTE_READ) != 0,
		.remote_write = (access & IBV_ACCESS_REMOTE_WRITE) != 0,
		.remote_atomic = (access & IBV_ACCESS_REMOTE_ATOMIC) != 0,
		.min_rnr_nak = request->min_rnr_timer,
		.next_recv_psn = request->rq_psn,
		.qkey = request->qkey,
	};

	memcpy(qpc.remote_gid, request->dest.dgid, PRM_GID_SIZE);
	return qpc;
}

static uint32_t
optional_mask(uint32_t mask, const struct transition *transition)
{
	const uint32_t rights = PRM_QP_OPTION_REMOTE_READ | PRM_QP_OPTION_REMOTE_WRITE |
				PRM_QP_OPTION_REMOTE_ATOMIC;
	const uint32_t optional = mask & transition->optional;

	return ((optional & IBV_QP_ACCESS_FLAGS) || (mask & IBV_QP_MAX_DEST_RD_ATOMIC) ? rights :
											 0) |
	       (optional & IBV_QP_QKEY ? PRM_QP_OPTION_QKEY : 0) |
	       (optional & IBV_QP_MIN_RNR_TIMER ? PRM_QP_OPTION_MIN_RNR_NAK : 0);
}

static void
change_state(struct shuv_call *call, struct shuv_qp *qp, const struct ib_uverbs_modify_qp *request,
	     const struct transition *transition)
{
	uint8_t in[prm_modify_qp_size], out[PRM_HEADER_SIZE];
	struct shuv_qp next = { .type = qp->type,
				.answers_no_reads = qp->answers_no_reads,
				.access = qp->access };
	struct prm_qpc qpc;

	if (request->attr_mask & IBV_QP_ACCESS_FLAGS)
		next.access = request->qp_access_flags;
	if (request->attr_mask & IBV_QP_MAX_DEST_RD_ATOMIC)
		next.answers_no_reads = request->max_dest_rd_atomic == 0;
	else if (transition->opcode == PRM_CMD_2RST_QP)
		next.answers_no_reads = false;
	if (shuv_good(call))
		qp->source.drains_quietly = transition->opcode == PRM_CMD_RTS2SQD_QP &&
					    !((request->attr_mask & IBV_QP_EN_SQD_ASYNC_NOTIFY) &&
					      request->en_sqd_async_notify);
	qpc = context_for(call, &next, request);
	PRM_STORE(prm_modify_qp, in, .opcode = transition->opcode, .qpn = qp->source.object.number,
		  .optional_mask = optional_mask(request->attr_mask, transition));
	prm_qpc_store(in + PRM_QPC_OFFSET, &qpc);
	shuv_command(call, in, sizeof(in), out, sizeof(out));
	if (shuv_good(call)) {
		qp->answers_no_reads = next.answers_no_reads;
		qp->access = next.access;
	}
}

void
shuv_modify_qp(struct shuv_call *call)
{
	const struct transition *transition;
	struct ib_uverbs_modify_qp request;
	uint32_t mask, required, allowed;
	struct shuv_qp *qp;
	unsigned int from, to;

	SHUV_READ(call, UVERBS_ATTR_CORE_IN, request);
	shuv_check(call, request.attr_mask < 2 * LAST_MASK_BIT, EOPNOTSUPP,
		   "ibv_modify_qp with the mask 0x%x: it knows no attribute after IBV_QP_DEST_QPN",
		   request.attr_mask);
	qp = shuv_object_find(call, SHUV_QP, request.qp_handle);
	if (qp == NULL)
		return;
	mask = request.attr_mask &= ~ignored_attributes(qp->type);
	from = mask & IBV_QP_CUR_STATE ? request.cur_qp_state :
					 verbs_state(query_context(call, qp).state);
	to = mask & IBV_QP_STATE ? request.qp_state : from;
	/* librdmacm disconnects from an RNIC by SQD, also after the peer has. */
	if (to == IBV_QPS_SQD && shuv_is_rnic(call->device)) {
		to = IBV_QPS_ERR;
		mask = request.attr_mask &= ~(IBV_QP_EN_SQD_ASYNC_NOTIFY | IBV_QP_CUR_STATE);
	}
	transition = find_transition(from, to);
	shuv_check(call, transition != NULL, EINVAL,
		   "to take QP 0x%x from %s to %s: the way is RESET, INIT, RTR, RTS",
		   qp->source.object.number, state_name(from), state_name(to));
	if (transition == NULL)
		return;
	required = transition->required & attributes_of(qp->type);
	allowed = IBV_QP_STATE | required | (transition->optional & attributes_of(qp->type));
	shuv_check(
		call, (mask & required) == required && (mask & ~allowed) == 0, EINVAL,
		"to take QP 0x%x from %s to %s with the mask 0x%x: add the bits 0x%x, and leave out 0x%x",
		qp->source.object.number, state_name(from), state_name(to), mask, required & ~mask,
		mask & ~allowed);
	check_values(call, &request);
	change_state(call, qp, &request, transition);
}

static struct ib_uverbs_qp_dest
route_of(const struct prm_qpc *qpc)
{
	struct ib_uverbs_qp_dest route = { .flow_label = qpc->flow_label,
					   .sgid_index = qpc->gid_index,
					   .hop_limit = qpc->hop_limit,
					   .traffic_class = qpc->traffic_class,
					   .sl = qpc->service_level,
					   .is_global = 1,
					   .port_num = qpc->port };

	memcpy(route.dgid, qpc->remote_gid, PRM_GID_SIZE);
	return route;
}

/* The library fills in the sizes of the send queue. */
void
shuv_query_qp(struct shuv_call *call)
{
	struct ib_uverbs_query_qp request;
	const struct shuv_qp *qp;
	struct prm_qpc qpc;
	bool has_rq;

	SHUV_READ(call, UVERBS_ATTR_CORE_IN, request);
	qp = shuv_object_find(call, SHUV_QP, request.qp_handle);
	if (qp == NULL)
		return;
	qpc = query_context(call, qp);
	has_rq = qpc.rq_type == PRM_RQ_OWN;
	SHUV_WRITE(
		call, UVERBS_ATTR_CORE_OUT, struct ib_uverbs_query_qp_resp,
		.dest = qp->type != IB_UVERBS_QPT_UD ? route_of(&qpc) :
						       (struct ib_uverbs_qp_dest){ .is_global = 0 },
		.max_recv_wr = has_rq << qpc.log_rq_size,
		.max_recv_sge = has_rq ? (1U << qpc.log_rq_stride) - qpc.wqe_signature : 0,
		.qkey = qpc.qkey, .rq_psn = qpc.next_recv_psn, .sq_psn = qpc.next_send_psn,
		.dest_qp_num = qpc.remote_qpn,
		.qp_access_flags = (qpc.remote_read ? IBV_ACCESS_REMOTE_READ : 0) |
				   (qpc.remote_write ? IBV_ACCESS_REMOTE_WRITE : 0) |
				   (qpc.remote_atomic ? IBV_ACCESS_REMOTE_ATOMIC : 0),
		.pkey_index = qpc.pkey_index, .qp_state = verbs_state(qpc.state),
		.cur_qp_state = verbs_state(qpc.state), .path_mtu = qpc.mtu,
		.path_mig_state = IBV_MIG_MIGRATED, .sq_draining = qpc.state == PRM_QP_SQ_DRAINING,
		.max_rd_atomic = 1U << qpc.log_reads_requester,
		.max_dest_rd_atomic = 1U << qpc.log_reads_responder,
		.min_rnr_timer = qpc.min_rnr_nak, .port_num = qpc.port, .timeout = qpc.ack_timeout,
		.retry_cnt = qpc.retry_count, .rnr_retry = qpc.rnr_retry,
		.sq_sig_all = qp->signals_all);
}
