/* SPDX-License-Identifier: BSD-3-Clause */

/* Commands for the port's capabilities, addresses, endpoints and counters. The PRM names many after
 * RoCE. */

#include "core/port.h"
#include "cmd/command.h"
#include "core/counters.h"
#include "core/transport.h"

static_assert(sizeof(struct shca_gid_entry) == prm_roce_address_size, "an entry is the layout");

void
shca_add_port_caps(const struct softhca *hca, uint8_t *page)
{
	PRM_SET(prm_caps, page, roce, hca->config.quirk != SOFTHCA_QUIRK_NO_ROCE);
	PRM_SET(prm_caps, page, loopback_when_roce_disabled, shca_port_can_loop(hca));
}

void
shca_store_port_page(const struct softhca *hca, uint8_t *page)
{
	PRM_STORE(prm_roce_caps, page, .loopback_when_roce_disabled = shca_port_can_loop(hca),
		  .loopback_when_roce_enabled = shca_port_can_loop(hca),
		  .qp_timestamps = hca->caps.sq_timestamps, .gids = SHCA_GIDS);
}

static struct shca_gid_entry *
find_gid(struct shca_command *command)
{
	const uint32_t index = PRM_GET(prm_gid_command, command->in, index);

	SHCA_REQUIRE(command, index < SHCA_GIDS, "GID index %u: the table has %u", index,
		     SHCA_GIDS);
	return index < SHCA_GIDS ? &command->hca->gids[index] : NULL;
}

void
shca_set_gid(struct shca_command *command)
{
	struct shca_gid_entry *slot = find_gid(command);

	if (slot != NULL)
		memcpy(slot, command->in + PRM_HEADER_SIZE, sizeof(*slot));
}

void
shca_query_gid(struct shca_command *command)
{
	const struct shca_gid_entry *slot = find_gid(command);

	if (slot != NULL)
		memcpy(command->out + PRM_HEADER_SIZE, slot, sizeof(*slot));
}

void
shca_query_vport(struct shca_command *command)
{
	PRM_STORE(prm_vport, command->out + PRM_HEADER_SIZE, .roce_enabled = 1,
		  .qkey_violations = MIN(command->hca->qkey_violations, UINT16_MAX));
}

void
shca_query_wire(struct shca_command *command)
{
	struct prm_wire_counters counters = { 0 };

	if (command->hca->transport != NULL)
		counters = command->hca->transport->counters(command->hca->netdev);
	prm_wire_counters_store(command->out + PRM_HEADER_SIZE, &counters);
}

void
shca_manage_endpoint(struct shca_command *command)
{
	const struct softhca *hca = command->hca;
	struct prm_endpoint record = prm_endpoint_load(command->in + PRM_HEADER_SIZE);

	if (!shca_has_endpoints(hca)) {
		shca_reject(command, PRM_STATUS_BAD_OPCODE,
			    "the adapter's transport has no endpoints");
		return;
	}
	hca->transport->manage(hca->netdev, command->opcode, &record);
	prm_endpoint_store(command->out + PRM_HEADER_SIZE, &record);
}

void
shca_alloc_counters(struct shca_command *command)
{
	struct shca_counters *counters =
		shca_command_new(command, SHCA_COUNTERS, sizeof(*counters));

	if (counters != NULL)
		shca_command_created(command, &counters->object);
}

void
shca_query_counters(struct shca_command *command)
{
	const struct prm_query_counters request = prm_query_counters_load(command->in);
	struct shca_counters *set = shca_command_find(command, SHCA_COUNTERS, request.counter_set);

	if (set == NULL)
		return;
	PRM_STORE(prm_counters, command->out + PRM_HEADER_SIZE,
		  .writes_received = set->values[SHCA_WRITES_RECEIVED],
		  .reads_received = set->values[SHCA_READS_RECEIVED],
		  .atomics_received = set->values[SHCA_ATOMICS_RECEIVED],
		  .out_of_buffer = set->values[SHCA_OUT_OF_BUFFER],
		  .rnr_naks_received = set->values[SHCA_RNR_NAKS_RECEIVED],
		  .ack_timeouts = set->values[SHCA_ACK_TIMEOUTS],
		  .responder_errors = set->values[SHCA_RESPONDER_ERRORS],
		  .requester_errors = set->values[SHCA_REQUESTER_ERRORS],
		  .responder_flushes = set->values[SHCA_RESPONDER_FLUSHES],
		  .requester_flushes = set->values[SHCA_REQUESTER_FLUSHES]);
	if (request.clear)
		memset(set->values, 0, sizeof(set->values));
}
