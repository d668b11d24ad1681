/* SPDX-License-Identifier: BSD-3-Clause */

/* An id's options, and what it tells a program of its route and of the attributes for its QP. */

#include "uverbs/cm/cm.h"
#include "uverbs/identity.h"

#define MAX_ACK_TIMEOUT 31
#define SELECT_EXACTLY 2

int
shcm_set_option(struct shcm_id *id, const struct rdma_ucm_set_option *option)
{
	const bool is_flag = option->optname == RDMA_OPTION_ID_REUSEADDR ||
			     option->optname == RDMA_OPTION_ID_AFONLY;
	union {
		int flag;
		uint8_t number;
	} value = { 0 };

	if (option->level != RDMA_OPTION_ID || option->optname > RDMA_OPTION_ID_ACK_TIMEOUT)
		return shcm_refuse(
			EOPNOTSUPP,
			"rdma_set_option %u of level %u: it has TOS, REUSEADDR, AFONLY and ACK_TIMEOUT",
			option->optname, option->level);
	if (option->optlen != (is_flag ? sizeof(value.flag) : sizeof(value.number)))
		return shcm_refuse(EINVAL, "rdma_set_option %u with %u bytes: give %s",
				   option->optname, option->optlen,
				   is_flag ? "an int" : "one byte");
	if (option->optval == 0)
		return shcm_refuse(EFAULT, "rdma_set_option %u with a null pointer for its value",
				   option->optname);
	memcpy(&value, (const void *)(uintptr_t)option->optval, option->optlen);
	switch (option->optname) {
	case RDMA_OPTION_ID_TOS:
		id->terms.traffic_class = value.number;
		return 0;
	case RDMA_OPTION_ID_REUSEADDR:
		if (id->state == SHCM_LISTENING || (id->state != SHCM_IDLE && !value.flag))
			return shcm_out_of_turn(id, "the option REUSEADDR",
						"set it before binding");
		id->reuses_address = value.flag;
		return 0;
	case RDMA_OPTION_ID_AFONLY:
		if (id->state > SHCM_BOUND)
			return shcm_out_of_turn(id, "the option AFONLY", "it must be new or bound");
		id->one_family = value.flag;
		return 0;
	default:
		if (id->is_datagram || value.number > MAX_ACK_TIMEOUT)
			return shcm_refuse(
				EINVAL,
				"an ACK_TIMEOUT of %u on id %u: it is for RC ids, and at most %u",
				value.number, shcm_handle(id), MAX_ACK_TIMEOUT);
		id->terms.ack_timeout = value.number;
		id->has_own_ack_timeout = true;
		return 0;
	}
}

/*
 * An id that is bound to a wildcard has no device yet. Loopback is one, unless the adapter is on
 * it: libfabric would otherwise tell its peers on other machines to connect to 127.0.0.1.
 */
static bool
has_device(const struct shcm_id *id)
{
	const struct in6_addr *gid = &id->local.gid;

	if (!shcm_is_loopback(gid))
		return !IN6_IS_ADDR_UNSPECIFIED(gid);
	if (id->manager->backend->is_tcp)
		return id->state > SHCM_LISTENING || shcm_is_loopback(shcm_own_gid(id->manager));
	return IN6_ARE_ADDR_EQUAL(gid, shcm_own_gid(id->manager)) ||
	       shcm_may_be_alias(id->manager, gid);
}

void
shcm_query_route(const struct shcm_id *id, struct rdma_ucm_query_route_resp *route)
{
	struct ib_user_path_rec *path = route->ib_route;

	route->src_addr = shcm_socket_address(&id->local);
	route->dst_addr = shcm_socket_address(&id->peer);
	route->ibdev_index = has_device(id) ? SHUV_DEVICE_INDEX : UINT32_MAX;
	if (!has_device(id))
		return;
	route->node_guid = htobe64(SHUV_GUID);
	route->port_num = SHUV_PORT;
	route->num_paths = id->state >= SHCM_ROUTE_RESOLVED;
	*path = (struct ib_user_path_rec){
		.flow_label = htobe32(id->terms.flow_label),
		.reversible = 1,
		.mtu = id->terms.mtu,
		.pkey = htobe16(SHUV_PKEY),
		.hop_limit = id->manager->backend->hop_limit,
		.traffic_class = id->terms.traffic_class,
		.mtu_selector = SELECT_EXACTLY,
		.packet_life_time_selector = SELECT_EXACTLY,
		.packet_life_time = id->terms.ack_timeout - (id->terms.ack_timeout > 0),
	};
	memcpy(path->sgid, &id->local.gid, sizeof(path->sgid));
	memcpy(path->dgid, &id->peer.gid, sizeof(path->dgid));
}

struct ib_uverbs_ah_attr
shcm_address_vector(const struct shcm_id *id)
{
	struct ib_uverbs_ah_attr vector = {
		.grh = { .flow_label = id->terms.flow_label,
			 .hop_limit = id->manager->backend->hop_limit,
			 .traffic_class = id->terms.traffic_class },
		.is_global = 1,
		.port_num = SHUV_PORT,
	};

	memcpy(vector.grh.dgid, &id->peer.gid, sizeof(vector.grh.dgid));
	return vector;
}

static uint32_t
rights_of(const struct shcm_id *id)
{
	if (id->state < SHCM_REQ_SENT)
		return 0;
	if (id->manager->backend->is_tcp)
		return IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ;
	return IBV_ACCESS_REMOTE_WRITE |
	       (id->terms.responder_resources > 0 ?
			IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC :
			0);
}

/* Which attributes a state takes. 0 if the id does not know them. */
static uint32_t
mask_for(const struct shcm_id *id, enum ibv_qp_state state)
{
	if (id->is_datagram || state == IBV_QPS_INIT)
		return IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
		       (id->is_datagram ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
	if (id->state < SHCM_REQ_RECEIVED || id->state > SHCM_ESTABLISHED)
		return 0;
	if (state == IBV_QPS_RTR)
		return IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
		       IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
	if (state == IBV_QPS_RTS)
		return IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
		       IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_TIMEOUT;
	return 0;
}

int
shcm_qp_attributes(const struct shcm_id *id, enum ibv_qp_state state,
		   struct ib_uverbs_qp_attr *attributes)
{
	const struct shcm_terms *terms = &id->terms;

	*attributes = (struct ib_uverbs_qp_attr){
		.qp_attr_mask = mask_for(id, state),
		.qp_state = state,
		.path_mtu = terms->mtu,
		.qkey = SHCM_UDP_QKEY,
		.rq_psn = terms->receive_psn,
		.sq_psn = terms->send_psn,
		.dest_qp_num = terms->peer_qpn,
		.qp_access_flags = rights_of(id),
		.ah_attr = shcm_address_vector(id),
		.max_rd_atomic = terms->initiator_depth,
		.max_dest_rd_atomic = terms->responder_resources,
		.port_num = SHUV_PORT,
		.timeout = terms->ack_timeout,
		.retry_cnt = terms->retry_count,
		.rnr_retry = terms->rnr_retry,
	};
	if (has_device(id) && attributes->qp_attr_mask != 0)
		return 0;
	return shcm_out_of_turn(id, "rdma_init_qp_attr",
				"INIT needs an address, and RTR and RTS need a request or a reply");
}
