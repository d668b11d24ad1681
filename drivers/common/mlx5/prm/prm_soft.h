/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What softhca adds to the adapter's interface. No card has any of it.
 */

#ifndef PRM_SOFT_H
#define PRM_SOFT_H

#include "prm/prm_cmd.h"

/* softhca's own layout. */
#define PRM_SOFT_CAPS(F) \
	F(fault_injection, 0x00, 1) \
	F(object_count, 0x01, 1) \
	F(compress_levels, 0x02, 1) \
	F(strict, 0x03, 1) \
	F(psv_block, 0x04, 1) \
	F(model, 0x20, 8) \
	F(cpu_path, 0x28, 8)
PRM_LAYOUT(prm_soft_caps, 8, PRM_SOFT_CAPS);

/* The lowest numbers of each kind of object are never given out. */
#define PRM_RESERVED_NUMBERS 16

enum prm_soft_command {
	/* These lie in the range that Linux passes on as general commands. */
	PRM_CMD_INJECT_FAULT = 0xcf0,
	PRM_CMD_COUNT_OBJECTS = 0xcf1, /* the count is the output's number */
	PRM_CMD_QUERY_NULL_KEY = 0xcf2, /* the key's index is the output's number */
	PRM_CMD_QUERY_WIRE = 0xcf3,

	/* The connection manager's, for iWARP. A prm_endpoint follows the header, in and out. */
	PRM_CMD_LISTEN = 0xe00,
	PRM_CMD_CONNECT = 0xe01,
	PRM_CMD_ACCEPT = 0xe02, /* a request, or a reply */
	PRM_CMD_REJECT = 0xe03,
	PRM_CMD_DISCONNECT = 0xe04,
	PRM_CMD_DESTROY_ENDPOINT = 0xe05,
	PRM_CMD_NEXT_ENDPOINT_EVENT = 0xe06,
	PRM_CMD_QUERY_EVENT_FD = 0xe07,
};

enum prm_endpoint_event {
	PRM_ENDPOINT_NO_EVENT,
	PRM_ENDPOINT_REQUEST, /* of a new endpoint, which has its listener's cookie until ACCEPT */
	PRM_ENDPOINT_REPLY,
	PRM_ENDPOINT_REJECTED,
	PRM_ENDPOINT_FAILED, /* before any reply */
	PRM_ENDPOINT_CLOSED, /* after ACCEPT */
};

/*
 * A listener, or one end of a TCP connection. At INIT2RTR a QP takes the endpoint whose number it
 * gives as its peer's. error is an errno, of the command or of the event. event_fd is readable
 * while events wait. ird and ord are the reads at a time that this end answers, and makes.
 *
 * softhca's own layout.
 */
#define PRM_ENDPOINT(F) \
	F(number, 0x08, 24) \
	F(cookie, 0x20, 32) \
	F(event_fd, 0x40, 32) \
	F(event, 0x60, 8) \
	F(error, 0x68, 8) \
	F(mpa_revision, 0x70, 7) \
	F(wants_crc, 0x77, 1) \
	F(traffic_class, 0x78, 8) \
	F(local_port, 0x80, 16) \
	F(peer_port, 0x90, 16) \
	F(ird, 0xa0, 8) \
	F(ord, 0xa8, 8) \
	F(private_size, 0xb8, 8) \
	F(local_gid, 0xc0, 128) \
	F(peer_gid, 0x140, 128) \
	F(private_data, 0x1c0, 2040)
PRM_LAYOUT(prm_endpoint, 312, PRM_ENDPOINT);

/* As enum rte_pmd_mlx5sig_fault describes them. */
enum prm_fault {
	PRM_FAULT_COMMAND,
	PRM_FAULT_ALLOCATION,
	PRM_FAULT_WQE,
	PRM_FAULT_BEFORE_WRITES,
	PRM_FAULT_MIDWAY,
	PRM_FAULT_AFTER_WRITES,
	PRM_FAULT_FLUSH,
	PRM_FAULT_STALL,
	PRM_FAULT_DEATH,
	PRM_FAULT_DOORBELL,
	PRM_FAULT_LATE_ERROR,
	PRM_FAULT_CORRUPTION,
	PRM_FAULT_PORT_DOWN,
	PRM_FAULT_REMOVAL,
	PRM_FAULT_COUNT,
};

/* softhca's own layout. */
#define PRM_INJECT_FAULT(F) \
	PRM_COMMAND(F) \
	F(fault, 0x30, 16) \
	F(nth, 0x40, 32) \
	F(period, 0x60, 32)
PRM_LAYOUT(prm_inject_fault, PRM_HEADER_SIZE, PRM_INJECT_FAULT);

/*
 * A card gets the pages from the kernel; softhca shares the program's addresses. With any_page_size
 * the kernel would be free to choose large pages, so a ring must be at offset 0.
 *
 * softhca's own layout.
 */
#define PRM_CREATE_UMEM(F) \
	PRM_COMMAND(F) \
	F(any_page_size, 0x7e, 1) \
	F(writable, 0x7f, 1) \
	F(address, 0x80, 64) \
	F(length, 0xc0, 64)
PRM_LAYOUT(prm_create_umem, 32, PRM_CREATE_UMEM);

/*
 * More of CREATE_MKEY's header. A region that is registered anew keeps its index; 0 means any.
 *
 * softhca's own layout.
 */
#define PRM_SOFT_MKEY(F) \
	F(index, 0x48, 24) \
	F(takes_windows, 0x7e, 1) \
	F(is_window, 0x7f, 1)
PRM_LAYOUT(prm_soft_mkey, PRM_HEADER_SIZE, PRM_SOFT_MKEY);

/*
 * The page where the program's stores to the UAR can be read, or 0 if it rings by a call.
 *
 * softhca's own layout.
 */
#define PRM_ALLOC_UAR(F) \
	PRM_COMMAND(F) \
	F(address, 0x40, 64)
PRM_LAYOUT(prm_alloc_uar, PRM_HEADER_SIZE, PRM_ALLOC_UAR);

/*
 * It follows the header of QUERY_WIRE's output. doc/guide/roce.md says what each counts.
 *
 * softhca's own layout.
 */
#define PRM_WIRE_COUNTERS(F) \
	F(sent, 0x00, 64) \
	F(received, 0x40, 64) \
	F(resent, 0x80, 64) \
	F(timeouts, 0xc0, 64) \
	F(naks_sent, 0x100, 64) \
	F(naks_received, 0x140, 64) \
	F(unsent, 0x180, 64) \
	F(overruns, 0x1c0, 64) \
	F(bad_length, 0x200, 64) \
	F(bad_opcode, 0x240, 64) \
	F(bad_icrc, 0x280, 64) \
	F(bad_pkey, 0x2c0, 64) \
	F(bad_qp, 0x300, 64) \
	F(bad_source, 0x340, 64) \
	F(bad_qkey, 0x380, 64) \
	F(duplicates, 0x3c0, 64) \
	F(out_of_sequence, 0x400, 64) \
	F(not_ready, 0x440, 64) \
	F(undelivered, 0x480, 64) \
	F(invalid_requests, 0x4c0, 64) \
	F(access_errors, 0x500, 64) \
	F(operation_errors, 0x540, 64) \
	F(bad_responses, 0x580, 64)
PRM_LAYOUT(prm_wire_counters, 184, PRM_WIRE_COUNTERS);

/*
 * What GET_PSV writes for each PSV. A card's format is not public. With the capability psv_block,
 * block is the low bits of the number of the first that failed its check.
 *
 * softhca's own layout.
 */
#define PRM_PSV_STATE(F) \
	F(psv, 0x08, 24) \
	F(syndrome, 0x20, 16) \
	F(block, 0x30, 16) \
	F(value, 0x40, 64)
PRM_LAYOUT(prm_psv_state, 16, PRM_PSV_STATE);

#endif
