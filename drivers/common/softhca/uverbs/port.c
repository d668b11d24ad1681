/* SPDX-License-Identifier: BSD-3-Clause */

/* The verbs for the port: its attributes, its GID table, and address handles. */

#include "uverbs/port.h"

#include <inttypes.h>

#include <infiniband/verbs.h>

#include "prm/prm_port.h"
#include "uverbs/device.h"
#include "uverbs/identity.h"
#include "uverbs/methods.h"
#include "uverbs/preload/sysfs.h"

/* As InfiniBand encodes them: four lanes of 25 Gb/s. */
#define WIDTH_4X 2
#define SPEED_EDR 32

static unsigned int net_device; /* its index */

void
shuv_port_start(struct shuv_call *call)
{
	const struct in6_addr *gid = &call->device->binding.address;
	struct prm_roce_address address = { .is_ipv6 = !IN6_IS_ADDR_V4MAPPED(gid),
					    .roce_version = PRM_ROCE_V2 };
	uint8_t in[PRM_HEADER_SIZE + prm_roce_address_size], out[PRM_HEADER_SIZE];

	shuv_sysfs_show_gid(gid);
	net_device = shuv_sysfs_net_device((char[IF_NAMESIZE]){ 0 });
	PRM_STORE(prm_gid_command, in, .opcode = PRM_CMD_SET_ROCE_ADDRESS, .index = 0,
		  .port = SHUV_PORT);
	memcpy(address.gid, gid, PRM_GID_SIZE);
	prm_roce_address_store(in + PRM_HEADER_SIZE, &address);
	shuv_command(call, in, sizeof(in), out, sizeof(out));
}

static void
check_port(struct shuv_call *call, const char *verb, uint64_t port)
{
	shuv_check(call, port == SHUV_PORT, EINVAL, "%s on port %" PRIu64 ": its only port is %d",
		   verb, port, SHUV_PORT);
}

static void
check_no_flags(struct shuv_call *call, const char *verb, uint64_t flags)
{
	shuv_check(call, flags == 0, EINVAL, "%s with the flags 0x%" PRIx64 ": give 0", verb,
		   flags);
}

void
shuv_query_port(struct shuv_call *call)
{
	const bool is_down = call->device->port_is_down;
	uint8_t in[PRM_HEADER_SIZE], out[PRM_HEADER_SIZE + prm_vport_size];

	check_port(call, "ibv_query_port", shuv_number(call, UVERBS_ATTR_QUERY_PORT_PORT_NUM));
	PRM_STORE(prm_in, in, .opcode = PRM_CMD_QUERY_VPORT);
	shuv_command(call, in, sizeof(in), out, sizeof(out));
	SHUV_WRITE(call, UVERBS_ATTR_QUERY_PORT_RESP, struct ib_uverbs_query_port_resp,
		   .port_cap_flags = IB_UVERBS_PCF_IP_BASED_GIDS,
		   .max_msg_sz = 1U << call->device->caps.log_max_message,
		   .qkey_viol_cntr = PRM_GET(prm_vport, out + PRM_HEADER_SIZE, qkey_violations),
		   .gid_tbl_len = call->device->roce_caps.gids, .pkey_tbl_len = 1,
		   .state = is_down ? IBV_PORT_DOWN : IBV_PORT_ACTIVE, .max_mtu = IBV_MTU_4096,
		   .active_mtu = call->device->binding.mtu, .active_width = WIDTH_4X,
		   .active_speed = SPEED_EDR,
		   .phys_state = is_down ? SHUV_LINK_DISABLED : SHUV_LINK_UP,
		   .link_layer = IBV_LINK_LAYER_ETHERNET, .flags = IB_UVERBS_QPF_GRH_REQUIRED);
}

bool
shuv_read_gid(struct shuv_call *call, uint64_t index, struct ib_uverbs_gid_entry *entry)
{
	uint8_t in[PRM_HEADER_SIZE], out[PRM_HEADER_SIZE + prm_roce_address_size];

	shuv_check(call, index < call->device->roce_caps.gids, EINVAL,
		   "GID index %" PRIu64 ": the table has %u entries, and the address is at index 0",
		   index, (unsigned int)call->device->roce_caps.gids);
	PRM_STORE(prm_gid_command, in, .opcode = PRM_CMD_QUERY_ROCE_ADDRESS, .index = index,
		  .port = SHUV_PORT);
	shuv_command(call, in, sizeof(in), out, sizeof(out));
	*entry = (struct ib_uverbs_gid_entry){ .gid_index = index,
					       .port_num = SHUV_PORT,
					       .gid_type = shuv_is_rnic(call->device) ?
								   IB_UVERBS_GID_TYPE_IB :
								   IB_UVERBS_GID_TYPE_ROCE_V2,
					       .netdev_ifindex = net_device };
	if (!shuv_good(call))
		return false;
	memcpy(entry->gid, out + PRM_HEADER_SIZE + PRM_OFFSET(prm_roce_address, gid),
	       sizeof(entry->gid));
	return entry->gid[0] != 0 || entry->gid[1] != 0;
}

void
shuv_query_gid(struct shuv_call *call)
{
	struct ib_uverbs_gid_entry entry;

	check_port(call, "ibv_query_gid", shuv_number(call, UVERBS_ATTR_QUERY_GID_ENTRY_PORT));
	check_no_flags(call, "ibv_query_gid", shuv_number(call, UVERBS_ATTR_QUERY_GID_ENTRY_FLAGS));
	/* An empty entry is no news: programs read the whole table. */
	shuv_require(call,
		     shuv_read_gid(call, shuv_number(call, UVERBS_ATTR_QUERY_GID_ENTRY_GID_INDEX),
				   &entry),
		     ENODATA);
	shuv_write(call, UVERBS_ATTR_QUERY_GID_ENTRY_RESP_ENTRY, &entry, sizeof(entry));
}

void
shuv_query_gid_table(struct shuv_call *call)
{
	const uint64_t stride = shuv_number(call, UVERBS_ATTR_QUERY_GID_TABLE_ENTRY_SIZE);
	size_t room = 0;
	uint8_t *next = shuv_output(call, UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES, &room);
	struct ib_uverbs_gid_entry entry;
	uint64_t count = 0;

	shuv_check(call, stride >= sizeof(entry), EINVAL,
		   "ibv_query_gid_table with entries of %" PRIu64 " bytes: they have at least %zu",
		   stride, sizeof(entry));
	check_no_flags(call, "ibv_query_gid_table",
		       shuv_number_or_zero(call, UVERBS_ATTR_QUERY_GID_TABLE_FLAGS));
	for (uint32_t index = 0; index < call->device->roce_caps.gids; index++) {
		if (!shuv_read_gid(call, index, &entry) ||
		    !shuv_check(call, count < room / stride, EINVAL,
				"ibv_query_gid_table with room for %" PRIu64 " entries: give more",
				count))
			continue;
		memset(next, 0, stride);
		memcpy(next, &entry, sizeof(entry));
		next += stride;
		count++;
	}
	shuv_write(call, UVERBS_ATTR_QUERY_GID_TABLE_RESP_NUM_ENTRIES, &count, sizeof(count));
}

void
shuv_check_route(struct shuv_call *call, unsigned int port, bool is_global, unsigned int gid_index)
{
	struct ib_uverbs_gid_entry entry;

	check_port(call, "an address vector", port);
	shuv_check(
		call, is_global || !shuv_is_rnic(call->device), EINVAL,
		"an address vector with a LID: iWARP connects only through librdmacm; use rdma_connect() and rdma_accept(), or perftest's -R");
	shuv_check(
		call, is_global, EINVAL,
		"an address vector without is_global: RoCE has no LIDs, so give the peer's GID, and GID index 0 as the source");
	shuv_check(call, shuv_read_gid(call, gid_index, &entry), ENODATA,
		   "an address vector with sgid_index %u: that entry is empty; give 0", gid_index);
}

/* The library puts the address in each WQE. It asks us for the MAC, which the adapter ignores. */
void
shuv_create_ah(struct shuv_call *call)
{
	struct ib_uverbs_create_ah request;
	struct shuv_object *pd, *ah;

	SHUV_READ(call, UVERBS_ATTR_CORE_IN, request);
	shuv_check(call, call->device->caps.ud, EOPNOTSUPP,
		   "an address handle: iWARP has no UD; use RC, or --transport roce");
	shuv_check_route(call, request.attr.port_num, request.attr.is_global,
			 request.attr.grh.sgid_index);
	pd = shuv_object_find(call, SHUV_PD, request.pd_handle);
	ah = shuv_object_new(call, SHUV_AH, sizeof(*ah));
	if (ah == NULL)
		return;
	shuv_object_needs(call, pd);
	SHUV_WRITE(call, UVERBS_ATTR_CORE_OUT, struct ib_uverbs_create_ah_resp, ah->handle);
	SHUV_WRITE(call, UVERBS_ATTR_UHW_OUT, struct mlx5_ib_create_ah_resp,
		   .response_length = sizeof(struct mlx5_ib_create_ah_resp));
}
