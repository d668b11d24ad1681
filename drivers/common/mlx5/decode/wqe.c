/* SPDX-License-Identifier: BSD-3-Clause */

/* Decodes send and receive WQEs. umr.c has the body of a UMR. */

#include "decode/walk.h"
#include "prm/prm_bsf.h"
#include "prm/prm_flow.h"
#include "prm/prm_mmo.h"
#include "prm/prm_transport.h"

static size_t
align_up(size_t size, size_t unit)
{
	return (size + unit - 1) / unit * unit;
}

/* Each of these takes the offset of a segment, and returns that of the next. */

static size_t
show(struct prm_walk *walk, const struct prm_layout *layout, size_t at)
{
	prm_walk_show(walk, layout->name, layout, at);
	return at + layout->size;
}

/* Bytes that run on from inside a segment, and are padded to whole octowords. */
static size_t
show_run(struct prm_walk *walk, const char *name, size_t at, size_t size)
{
	const size_t end = align_up(at + size, PRM_DS_SIZE);

	if (prm_walk_has(walk, name, at, size))
		prm_walk_string(walk, name, at, size);
	prm_walk_skip(walk, at, end - at);
	return end;
}

static size_t
show_eth(struct prm_walk *walk, size_t at)
{
	const uint8_t *eth = SHOW(walk, prm_eth, at);

	if (eth == NULL)
		return at + prm_eth_size;
	if (PRM_GET(prm_eth, eth, insert_vlan))
		return show_run(walk, "vlan_tag", at + PRM_ETH_HEADER_OFFSET, sizeof(uint16_t));
	return show_run(walk, "headers", at + PRM_ETH_HEADER_OFFSET,
			PRM_GET(prm_eth, eth, header_size));
}

static size_t
show_address(struct prm_walk *walk, enum prm_transport transport)
{
	size_t at = prm_ctrl_size;

	switch (transport) {
	case PRM_TRANSPORT_XRC:
		return show(walk, &prm_xrc_layout, at);
	case PRM_TRANSPORT_UD:
		return show(walk, &prm_datagram_layout, at);
	case PRM_TRANSPORT_DC:
		return show(walk, &prm_dc_address_layout, at);
	case PRM_TRANSPORT_IPOIB:
		at = show(walk, &prm_datagram_layout, at);
		return show_eth(walk, show(walk, &prm_eth_pad_layout, at));
	case PRM_TRANSPORT_ETH:
		return show_eth(walk, at);
	default:
		return at;
	}
}

static size_t
show_data(struct prm_walk *walk, size_t at, bool may_be_inline)
{
	while (at + prm_data_size <= walk->len) {
		const struct prm_data data = prm_data_load(walk->bytes + at);

		if (!data.is_inline) {
			at = show(walk, &prm_data_layout, at);
			walk->is_odd |= data.byte_count == 0;
			if (data.byte_count == 0)
				prm_walk_note(walk, "a byte count of 0 means 2 GiB");
			continue;
		}
		walk->sink->segment(walk->sink, "inline", at);
		prm_walk_number(walk, "is_inline", at, prm_data_map.is_inline);
		prm_walk_number(walk, "byte_count", at, prm_data_map.byte_count);
		at = show_run(walk, "payload", at + PRM_INLINE_HEADER_SIZE, data.byte_count);
		if (!may_be_inline)
			prm_walk_problem(walk, "inline data cannot receive a result");
	}
	return at;
}

static const struct prm_layout *
atomic_layout(const struct prm_ctrl *ctrl)
{
	const bool is_wide = ctrl->opmod == PRM_ATOMIC_64;

	if (ctrl->opcode == PRM_OPCODE_COMPARE_SWAP || ctrl->opcode == PRM_OPCODE_FETCH_ADD)
		return &prm_atomic_layout;
	if (!is_wide && ctrl->opmod != PRM_ATOMIC_32)
		return NULL;
	if (ctrl->opcode == PRM_OPCODE_MASKED_COMPARE_SWAP)
		return is_wide ? &prm_masked_swap64_layout : &prm_masked_swap32_layout;
	return is_wide ? &prm_masked_add64_layout : &prm_masked_add32_layout;
}

static size_t
show_atomic(struct prm_walk *walk, const struct prm_ctrl *ctrl, size_t at)
{
	const struct prm_layout *layout = atomic_layout(ctrl);
	const unsigned int width = ctrl->opmod == PRM_ATOMIC_32 ? 4 : 8;
	const uint8_t *raddr = SHOW(walk, prm_raddr, at), *data;

	if (layout == NULL) {
		prm_walk_problem(walk, "opmod %u is no known width: 8 is 32 bits, 9 is 64",
				 ctrl->opmod);
		return walk->len;
	}
	at = show(walk, layout, at + prm_raddr_size);
	data = SHOW(walk, prm_data, at);
	if (raddr != NULL && PRM_GET(prm_raddr, raddr, address) % width != 0)
		prm_walk_problem(walk, "the remote address is not a multiple of %u", width);
	if (data != NULL && PRM_GET(prm_data, data, byte_count) != width)
		prm_walk_problem(walk, "the result has %u bytes, but its byte_count is %u", width,
				 (unsigned int)PRM_GET(prm_data, data, byte_count));
	return at + prm_data_size;
}

static size_t
show_mmo(struct prm_walk *walk, const struct prm_ctrl *ctrl)
{
	static const struct {
		const char *name;
		const struct prm_layout *params;
	} engines[] = {
		[PRM_MMO_DMA] = { "DMA", NULL },
		[PRM_MMO_COMPRESS] = { "Deflate compression", &prm_compress_params_layout },
		[PRM_MMO_DECOMPRESS] = { "decompression", &prm_decompress_params_layout },
		[PRM_MMO_REGEX] = { "regular expressions", NULL },
		[PRM_MMO_CRYPTO] = { "AES-GCM", &prm_gcm_params_layout },
	};
	const size_t source = prm_ctrl_size + prm_mmo_size, destination = source + prm_data_size;
	const bool is_known = ctrl->opmod <= PRM_MMO_CRYPTO && engines[ctrl->opmod].name != NULL;

	if (is_known && engines[ctrl->opmod].params != NULL)
		show(walk, engines[ctrl->opmod].params, PRM_OFFSET(prm_ctrl, operand));
	SHOW(walk, prm_mmo, prm_ctrl_size);
	prm_walk_show(walk, "source", &prm_data_layout, source);
	if (prm_walk_show(walk, "destination", &prm_data_layout, destination) != NULL && is_known)
		prm_walk_note(
			walk, "%s of %u bytes, with room for %u", engines[ctrl->opmod].name,
			(unsigned int)PRM_GET(prm_data, walk->bytes + source, byte_count),
			(unsigned int)PRM_GET(prm_data, walk->bytes + destination, byte_count));
	if (!is_known)
		prm_walk_problem(walk, "opmod %u names no engine", ctrl->opmod);
	return destination + prm_data_size;
}

static size_t
show_body(struct prm_walk *walk, const struct prm_ctrl *ctrl)
{
	const enum prm_transport transport = walk->item->transport;
	const size_t at = prm_ctrl_size;

	switch (ctrl->opcode) {
	case PRM_OPCODE_SEND:
	case PRM_OPCODE_SEND_IMMEDIATE:
	case PRM_OPCODE_SEND_INVALIDATE:
		return show_data(walk, show_address(walk, transport), true);
	case PRM_OPCODE_LSO:
	case PRM_OPCODE_MULTI_PACKET_SEND:
		return show_data(walk,
				 show_address(walk, transport == PRM_TRANSPORT_RC ?
							    PRM_TRANSPORT_ETH :
							    transport),
				 true);
	case PRM_OPCODE_RDMA_WRITE:
	case PRM_OPCODE_RDMA_WRITE_IMMEDIATE:
	case PRM_OPCODE_RDMA_READ:
		return show_data(walk, show(walk, &prm_raddr_layout, show_address(walk, transport)),
				 ctrl->opcode != PRM_OPCODE_RDMA_READ);
	case PRM_OPCODE_COMPARE_SWAP:
	case PRM_OPCODE_FETCH_ADD:
	case PRM_OPCODE_MASKED_COMPARE_SWAP:
	case PRM_OPCODE_MASKED_FETCH_ADD:
		return show_atomic(walk, ctrl, show_address(walk, transport));
	case PRM_OPCODE_SEND_EN:
		return show(walk, &prm_send_en_layout, at);
	case PRM_OPCODE_SET_PSV:
		if (walk->len == at + prm_old_set_psv_size)
			return show(walk, &prm_old_set_psv_layout, at);
		return show(walk, &prm_set_psv_layout, at);
	case PRM_OPCODE_GET_PSV:
		return show(walk, &prm_get_psv_layout, at);
	case PRM_OPCODE_CHECK_PSV:
		return show(walk, &prm_check_psv_layout, at);
	case PRM_OPCODE_UMR:
		prm_walk_umr(walk);
		return walk->len;
	case PRM_OPCODE_MMO:
		return show_mmo(walk, ctrl);
	case PRM_OPCODE_FLOW_TABLE_ACCESS:
		if (ctrl->opmod != PRM_FLOW_UPDATE_ARGUMENT)
			break;
		return show(walk, &prm_modify_argument_layout,
			    show(walk, &prm_flow_update_layout, at));
	default:
		break;
	}
	if (prm_opcode_name(ctrl->opcode) == prm_unknown)
		prm_walk_problem(walk, "no WQE has opcode 0x%x", ctrl->opcode);
	else
		prm_walk_note(walk, "the segments of this WQE are not published");
	return walk->len;
}

static void
check_ctrl(struct prm_walk *walk, const struct prm_ctrl *ctrl)
{
	const size_t size = (size_t)ctrl->ds_count * PRM_DS_SIZE;

	if (ctrl->fence > PRM_FENCE_SMALL_AND_READS)
		prm_walk_problem(walk, "there is no fence %u", ctrl->fence);
	if (size > walk->len) {
		prm_walk_problem(walk,
				 "it is cut short: ds_count %u needs %zu bytes, and there are %zu",
				 ctrl->ds_count, size, walk->len);
		walk->is_cut_short = true;
	} else if (ctrl->signature != 0 && prm_parity(walk->bytes, size) != PRM_WQE_PARITY) {
		prm_walk_problem(walk,
				 "the signature byte is 0x%02x, but the WQE's bytes give 0x%02x",
				 ctrl->signature,
				 ctrl->signature ^ prm_parity(walk->bytes, size) ^ PRM_WQE_PARITY);
	}
}

void
prm_walk_wqe(struct prm_walk *walk)
{
	const size_t size = prm_item_size(walk->item);
	struct prm_ctrl ctrl;
	size_t end;

	walk->sink->title(walk->sink, "WQE",
			  walk->len < prm_ctrl_size ?
				  prm_unknown :
				  prm_opcode_name(PRM_GET(prm_ctrl, walk->bytes, opcode)));
	if (SHOW(walk, prm_ctrl, 0) == NULL)
		return;
	ctrl = prm_ctrl_load(walk->bytes);
	walk->is_odd = ctrl.qpn == 0 || size > walk->len;
	if (size == 0) {
		prm_walk_problem(walk, "ds_count is 0, but the control segment alone counts 1");
		return;
	}
	if (walk->len > align_up(size, PRM_WQEBB_SIZE))
		prm_walk_problem(walk, "ds_count %u makes it %zu bytes long, but there are %zu",
				 ctrl.ds_count, size, walk->len);
	/* Drivers make a NOP by changing the opcode alone, so all but its size may be stale. */
	if (ctrl.opcode == PRM_OPCODE_NOP) {
		walk->len = prm_ctrl_size;
		return;
	}
	check_ctrl(walk, &ctrl);
	if (walk->len > size)
		walk->len = size;
	end = show_body(walk, &ctrl);
	if (end < walk->len && !walk->is_cut_short)
		prm_walk_problem(walk, "ds_count is %u, but its segments take %zu", ctrl.ds_count,
				 end / PRM_DS_SIZE);
}

void
prm_walk_recv(struct prm_walk *walk)
{
	size_t at = 0;

	walk->sink->title(walk->sink, "WQE", "receive");
	if (walk->item->kind == PRM_KIND_SRQ_RECV)
		at = show(walk, &prm_recv_header_layout, at);
	do {
		const uint8_t *data = SHOW(walk, prm_data, at);

		at += prm_data_size;
		if (data != NULL && PRM_GET(prm_data, data, lkey) == PRM_LKEY_END_OF_LIST) {
			prm_walk_note(walk, "this key ends the list");
			walk->len = at;
		}
	} while (at < walk->len);
}
