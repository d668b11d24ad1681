/* SPDX-License-Identifier: BSD-3-Clause */

/* The commands that take a QP from state to state (InfiniBand volume 1, section 10.3). */

#include <errno.h>

#include "cmd/command.h"
#include "core/counters.h"
#include "core/port.h"
#include "core/sigsegv.h"
#include "core/transport.h"
#include "exec/sq.h"
#include "prm/prm_names.h"

#define RIGHTS \
	(PRM_QP_OPTION_REMOTE_READ | PRM_QP_OPTION_REMOTE_WRITE | PRM_QP_OPTION_REMOTE_ATOMIC)
#define AT_INIT \
	(RIGHTS | PRM_QP_OPTION_PKEY_INDEX | PRM_QP_OPTION_QKEY | PRM_QP_OPTION_PORT | \
	 PRM_QP_OPTION_COUNTER_SET)
#define AT_RTS \
	(RIGHTS | PRM_QP_OPTION_QKEY | PRM_QP_OPTION_MIN_RNR_NAK | PRM_QP_OPTION_PATH_MIGRATION | \
	 PRM_QP_OPTION_COUNTER_SET)
#define ANY_STATE UINT8_MAX

static const struct transition {
	uint16_t opcode;
	uint8_t from;
	uint8_t to;
	uint32_t options; /* the optional fields that the command may set */
	uint32_t implied; /* those that it sets whatever its mask says */
} transitions[] = {
	{ PRM_CMD_RST2INIT_QP, PRM_QP_RESET, PRM_QP_INIT, AT_INIT, AT_INIT },
	{ PRM_CMD_INIT2INIT_QP, PRM_QP_INIT, PRM_QP_INIT, AT_INIT | PRM_QP_OPTION_DRAIN_SIGERR },
	{ PRM_CMD_INIT2RTR_QP, PRM_QP_INIT, PRM_QP_RTR, AT_INIT | PRM_QP_OPTION_MIN_RNR_NAK,
	  PRM_QP_OPTION_MIN_RNR_NAK },
	{ PRM_CMD_RTR2RTS_QP, PRM_QP_RTR, PRM_QP_RTS, AT_RTS },
	{ PRM_CMD_RTS2RTS_QP, PRM_QP_RTS, PRM_QP_RTS, AT_RTS },
	{ PRM_CMD_SQERR2RTS_QP, PRM_QP_SQ_ERROR, PRM_QP_RTS, AT_RTS },
	{ PRM_CMD_SQD2RTS_QP, PRM_QP_SQ_DRAINED, PRM_QP_RTS, AT_RTS },
	{ PRM_CMD_RTS2SQD_QP, PRM_QP_RTS, PRM_QP_SQ_DRAINED },
	{ PRM_CMD_2ERR_QP, ANY_STATE, PRM_QP_ERROR },
	{ PRM_CMD_2RST_QP, ANY_STATE, PRM_QP_RESET },
};

static bool
is_peer_local(const struct softhca *hca, const struct prm_qpc *context)
{
	return context->force_loopback ||
	       (!shca_has_endpoints(hca) && shca_is_own_gid(hca, context->remote_gid));
}

void
shca_qp_derive(struct shca_qp *qp)
{
	const struct softhca_config *config = &qp->hca->config;
	const struct prm_qpc *context = &qp->context;
	const uint32_t peer = context->remote_qpn;

	qp->remote_rights = context->remote_read * PRM_UMR_REMOTE_READ |
			    context->remote_write * PRM_UMR_REMOTE_WRITE |
			    context->remote_atomic * PRM_UMR_ATOMIC;
	qp->max_message = context->service == PRM_SERVICE_UD ?
				  shca_mtu_bytes(context->mtu) :
				  UINT32_C(1) << context->log_max_message;
	qp->peer_is_local = is_peer_local(qp->hca, context);
	qp->is_loopback_only = shca_qp_may_be_loopback_only(qp) && qp->counters == NULL &&
			       qp->connection == NULL && (peer == 0 || peer == qp->object.number);
	qp->needs_slow_path = !qp->is_loopback_only || context->wqe_signature ||
			      context->drain_sigerr || config->trace || config->guard_memory;
	qp->is_own_peer = qp->is_loopback_only && qp->peer_is_local && peer == qp->object.number &&
			  context->next_send_psn == context->next_recv_psn;
	shca_workspace_forget_groups(qp);
}

static void
take_options(struct shca_command *command, uint32_t options, const struct prm_qpc *given,
	     struct prm_qpc *context)
{
#define TAKE(option, field) \
	(context->field = options & PRM_QP_OPTION_##option ? given->field : context->field)
	TAKE(REMOTE_READ, remote_read);
	TAKE(REMOTE_WRITE, remote_write);
	TAKE(REMOTE_ATOMIC, remote_atomic);
	TAKE(PKEY_INDEX, pkey_index);
	TAKE(QKEY, qkey);
	TAKE(MIN_RNR_NAK, min_rnr_nak);
	TAKE(PATH_MIGRATION, path_migration);
	TAKE(DRAIN_SIGERR, drain_sigerr);
	TAKE(PORT, port);
	TAKE(COUNTER_SET, counter_set);
#undef TAKE
	SHCA_REQUIRE(command, context->port == 1, "port %u: the adapter has port 1", context->port);
	SHCA_REQUIRE(command, context->pkey_index == 0, "P_Key index %u: the port has index 0 only",
		     context->pkey_index);
}

static void
take_responder_fields(struct shca_command *command, const struct prm_qpc *given,
		      struct prm_qpc *context)
{
	const struct prm_caps *caps = &command->hca->caps;

	SHCA_REQUIRE(command, given->mtu >= PRM_MTU_256 && given->mtu <= PRM_MTU_4096,
		     "MTU code %u: give 1 to 5", given->mtu);
	SHCA_REQUIRE(command, given->log_max_message <= caps->log_max_message,
		     "messages of 2^%u bytes are too long", given->log_max_message);
	SHCA_REQUIRE(command, given->log_reads_responder <= caps->log_max_reads_responder,
		     "2^%u reads at a time: the most is 2^%u", given->log_reads_responder,
		     caps->log_max_reads_responder);
	SHCA_REQUIRE(command, given->gid_index < SHCA_GIDS, "GID index %u: the table has %u",
		     given->gid_index, SHCA_GIDS);
	SHCA_REQUIRE(command, !given->force_loopback || shca_port_can_loop(command->hca),
		     "it forces loopback, which the capabilities do not offer");
	context->mtu = given->mtu;
	context->log_max_message = given->log_max_message;
	context->remote_qpn = given->remote_qpn;
	context->log_reads_responder = given->log_reads_responder;
	context->next_recv_psn = given->next_recv_psn;

	context->force_loopback = given->force_loopback;
	context->has_grh = given->has_grh;
	context->gid_index = given->gid_index;
	context->hop_limit = given->hop_limit;
	context->traffic_class = given->traffic_class;
	context->flow_label = given->flow_label;
	context->udp_source_port = given->udp_source_port;
	context->service_level = given->service_level;
	context->remote_mac_high = given->remote_mac_high;
	context->remote_mac_low = given->remote_mac_low;
	memcpy(context->remote_gid, given->remote_gid, sizeof(context->remote_gid));
}

static void
take_requester_fields(const struct prm_qpc *given, struct prm_qpc *context)
{
	context->ack_timeout = given->ack_timeout;
	context->log_reads_requester = given->log_reads_requester;
	context->retry_count = given->retry_count;
	context->rnr_retry = given->rnr_retry;
	context->next_send_psn = given->next_send_psn;
}

static bool
asks_for_mmo(struct shca_command *command)
{
	if (command->opcode != PRM_CMD_INIT2INIT_QP ||
	    !PRM_GET(prm_modify_qp, command->in, has_extension))
		return false;
	if (command->in_len < prm_modify_qp_size) {
		shca_reject(command, PRM_STATUS_BAD_INPUT_LENGTH, "the input lacks the extension");
		return false;
	}
	return (PRM_GET(prm_modify_qp, command->in, optional_mask_high) & PRM_QP_OPTION_HIGH_MMO) &&
	       PRM_GET(prm_modify_qp, command->in, mmo);
}

static void
connect_qp(struct shca_command *command, struct shca_qp *qp, const struct prm_qpc *context)
{
	int error;

	if (qp->hca->transport == NULL || context->service == PRM_SERVICE_UD ||
	    is_peer_local(qp->hca, context))
		return;
	error = qp->hca->transport->connect(qp, context);
	if (error == -ENOMEM)
		shca_reject(command, PRM_STATUS_NO_RESOURCES, "no memory for a connection");
	SHCA_REQUIRE(command, error == 0, "%s", qp->failure.reason);
}

/* Without a thread, rounds must leave alone the QPs that run without the adapter's lock. */
static void
watch_unless_lockless(struct shca_qp *qp)
{
	struct shca_poller *poller = &qp->hca->poller;

	if (qp->is_loopback_only)
		shca_watch_stop(poller, &qp->watch);
	else if (qp->record != NULL && qp->watch.poll == NULL)
		shca_watch_start(&poller->records, &qp->watch, &qp->object, shca_qp_poll);
}

/* Each transition carries its own fields of the context, and zeros for the others. */
static void
take_context(struct shca_command *command, const struct transition *transition, struct shca_qp *qp)
{
	const struct prm_qpc given = prm_qpc_load(command->in + PRM_QPC_OFFSET);
	const uint32_t options = PRM_GET(prm_modify_qp, command->in, optional_mask);
	const bool mmo = asks_for_mmo(command);
	struct shca_counters *counters = NULL;
	struct prm_qpc context = qp->context;

	SHCA_REQUIRE(command, (options & ~transition->options) == 0,
		     "it cannot change the optional fields 0x%x", options & ~transition->options);
	SHCA_REQUIRE(command, !given.end_padding || context.end_padding,
		     "end padding is chosen when a QP is made");
	take_options(command, options | transition->implied, &given, &context);
	if (command->opcode == PRM_CMD_INIT2RTR_QP)
		take_responder_fields(command, &given, &context);
	else if (command->opcode == PRM_CMD_RTR2RTS_QP)
		take_requester_fields(&given, &context);
	if (context.counter_set != 0)
		counters = shca_command_find(command, SHCA_COUNTERS, context.counter_set);
	if (command->status == PRM_STATUS_OK && command->opcode == PRM_CMD_INIT2RTR_QP)
		connect_qp(command, qp, &context);
	if (command->status != PRM_STATUS_OK)
		return;
	shca_object_swap_need(&qp->object, (struct shca_object *)qp->counters,
			      (struct shca_object *)counters);
	qp->counters = counters;
	qp->context = context;
	qp->has_mmo |= mmo;
	shca_qp_derive(qp);
	if (!qp->hca->has_thread)
		watch_unless_lockless(qp);
	if (qp->connection != NULL && command->opcode == PRM_CMD_RTR2RTS_QP &&
	    qp->hca->transport->start != NULL)
		qp->hca->transport->start(qp->connection);
}

struct move {
	struct shca_qp *qp;
	enum prm_qp_state from, to;
};

static void
enter(void *argument)
{
	const struct move *move = argument;
	const enum prm_qp_state state = move->to;
	struct shca_qp *qp = move->qp;

	qp->awaits_first_message = state == PRM_QP_RTR && qp->context.service != PRM_SERVICE_UD;
	qp->is_stopped_on_purpose = state == PRM_QP_ERROR;
	if (state == PRM_QP_RESET || state == PRM_QP_ERROR) {
		qp->sq.stalled = false;
		qp->sq.retry = (struct shca_retry){ 0 };
	}
	if (state == PRM_QP_RESET) {
		qp->sq.consumer = qp->own_rq.consumer = qp->own_rq.signed_with = 0;
		qp->sq.fenced_upto = qp->sq.serial;
		shca_transport_disconnect(qp);
	}
	if (state == PRM_QP_ERROR)
		shca_qp_to_error(qp);
	else if (state == PRM_QP_SQ_DRAINED)
		shca_qp_drain(qp);
	else
		atomic_store(&qp->state, state);
	/* No doorbell will announce what is waiting now. The thread needs none. */
	if (state == PRM_QP_ERROR || (move->from == PRM_QP_SQ_DRAINED && !qp->hca->has_thread))
		shca_qp_serve(qp);
}

void
shca_modify_qp(struct shca_command *command)
{
	struct shca_qp *qp = shca_command_subject(command, SHCA_QP);
	const struct transition *transition = transitions;
	unsigned int state;

	if (qp == NULL)
		return;
	while (transition->opcode != command->opcode)
		transition++;
	/* With the QP's lock held no WQE is running, so after 2ERR or 2RST none touches memory. */
	shca_qp_lock(qp);
	state = atomic_load(&qp->state);
	if (transition->from != ANY_STATE && state != transition->from)
		shca_reject(command, PRM_STATUS_BAD_QP_STATE, "QP 0x%x is in state %s, not %s",
			    qp->object.number, prm_qp_state_name(state),
			    prm_qp_state_name(transition->from));
	if (transition->options != 0)
		take_context(command, transition, qp);
	/* With unmapped rings the state changes all the same, and nothing is flushed. */
	if (command->status == PRM_STATUS_OK)
		shca_catch_bad_access(enter, &(struct move){ qp, state, transition->to });
	shca_qp_unlock(qp);
}
