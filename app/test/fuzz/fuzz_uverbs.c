/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The kernel's stand-in: ioctls as rdma-core makes them, with values spoiled, attributes left out
 * or cut short, and objects used out of order. Pointers are always good: they are the program's
 * own.
 */

#include <fcntl.h>
#include <unistd.h>

#include <infiniband/verbs.h>

#include "ioctl.h"
#include "uverbs/node.h"

#define MEMORY_SIZE 65536
#define RING_ENTRIES 8

static _Alignas(4096) uint8_t memory[MEMORY_SIZE];
#define RING ((uintptr_t)memory + 4096)
#define RECORD ((uintptr_t)memory)

static uint64_t channel, async_fd;

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
int __wrap_msync(const uint8_t *start, size_t len);

/* To the adapter no other memory is mapped, so no spoiled address can register the fuzzer's. */
int
__wrap_msync(const uint8_t *start, size_t len)
{
	const uintptr_t offset = (uintptr_t)start - (uintptr_t)memory;

	return offset <= MEMORY_SIZE && len <= MEMORY_SIZE - offset ? 0 : -1;
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

static uint64_t
older_command(uint32_t command, enum shuv_type made, const void *request, size_t len)
{
	output(UVERBS_ATTR_CORE_OUT);
	output(UVERBS_ATTR_UHW_OUT);
	add(UVERBS_ATTR_WRITE_CMD, sizeof(uint64_t), command);
	add_input(UVERBS_ATTR_CORE_IN, request, len);
	INPUT(UVERBS_ATTR_UHW_IN, mlx5_ib_resize_cq, .buf_addr = RING, .cqe_size = 64);
	return call(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE, made);
}

#define OLDER(command, made, type, ...) \
	older_command(IB_USER_VERBS_CMD_##command, made, \
		      &(struct ib_uverbs_##type){ __VA_ARGS__ }, sizeof(struct ib_uverbs_##type))

static void
get_context(void)
{
	INPUT(UVERBS_ATTR_UHW_IN, mlx5_ib_alloc_ucontext_req_v2, .flags = MLX5_IB_ALLOC_UCTX_DEVX,
	      .lib_caps = MLX5_LIB_CAP_DYN_UAR);
	outputs(UVERBS_ATTR_GET_CONTEXT_NUM_COMP_VECTORS, UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT);
	output(UVERBS_ATTR_UHW_OUT);
	call(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_GET_CONTEXT, SHUV_ANY);
}

static void
alloc_async_queue(void)
{
	add(UVERBS_ATTR_ASYNC_EVENT_ALLOC_FD_HANDLE, 0, 0);
	async_fd = call(UVERBS_OBJECT_ASYNC_EVENT, UVERBS_METHOD_ASYNC_EVENT_ALLOC, SHUV_ANY);
}

static void
alloc_uar(void)
{
	add(MLX5_IB_ATTR_UAR_OBJ_ALLOC_HANDLE, 0, 0);
	number(MLX5_IB_ATTR_UAR_OBJ_ALLOC_TYPE, 0);
	outputs(MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_OFFSET, MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID);
	call(MLX5_IB_OBJECT_UAR, MLX5_IB_METHOD_UAR_OBJ_ALLOC, SHUV_UAR);
}

static void
alloc_pd(void)
{
	OLDER(ALLOC_PD, SHUV_PD, alloc_pd, 0);
}

static void
open_xrcd(void)
{
	OLDER(OPEN_XRCD, SHUV_XRCD, open_xrcd, .fd = !is_gentle && below(2) ? async_fd : UINT32_MAX,
	      .oflags = O_CREAT);
}

static void
create_cq(void)
{
	add(UVERBS_ATTR_CREATE_CQ_HANDLE, 0, 0);
	number(UVERBS_ATTR_CREATE_CQ_CQE, RING_ENTRIES - 1);
	number(UVERBS_ATTR_CREATE_CQ_USER_HANDLE, 1);
	number(UVERBS_ATTR_CREATE_CQ_COMP_VECTOR, 0);
	number(UVERBS_ATTR_CREATE_CQ_FLAGS, 0);
	add(UVERBS_ATTR_CREATE_CQ_EVENT_FD, 0, async_fd);
	if (channel != 0)
		add(UVERBS_ATTR_CREATE_CQ_COMP_CHANNEL, 0, channel);
	INPUT(UVERBS_ATTR_UHW_IN, mlx5_ib_create_cq, .buf_addr = RING, .db_addr = RECORD,
	      .cqe_size = 64, .flags = MLX5_IB_CREATE_CQ_FLAGS_UAR_PAGE_INDEX,
	      .uar_page_index = PRM_RESERVED_NUMBERS);
	output(UVERBS_ATTR_CREATE_CQ_RESP_CQE);
	output(UVERBS_ATTR_UHW_OUT);
	call(UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_CREATE, SHUV_CQ);
}

static void
create_qp(void)
{
	add(UVERBS_ATTR_CREATE_QP_HANDLE, 0, 0);
	use(UVERBS_ATTR_CREATE_QP_XRCD_HANDLE, SHUV_XRCD);
	use(UVERBS_ATTR_CREATE_QP_PD_HANDLE, SHUV_PD);
	use(UVERBS_ATTR_CREATE_QP_SEND_CQ_HANDLE, SHUV_CQ);
	use(UVERBS_ATTR_CREATE_QP_RECV_CQ_HANDLE, SHUV_CQ);
	if (below(4) == 3)
		use(UVERBS_ATTR_CREATE_QP_SRQ_HANDLE, SHUV_SRQ);
	number(UVERBS_ATTR_CREATE_QP_USER_HANDLE, 1);
	number(UVERBS_ATTR_CREATE_QP_TYPE,
	       ONE_OF(IB_UVERBS_QPT_RC, IB_UVERBS_QPT_UC, IB_UVERBS_QPT_UD, IB_UVERBS_QPT_XRC_INI,
		      IB_UVERBS_QPT_XRC_TGT));
	number(UVERBS_ATTR_CREATE_QP_FLAGS, 0);
	INPUT(UVERBS_ATTR_CREATE_QP_CAP, ib_uverbs_qp_cap, 0);
	INPUT(UVERBS_ATTR_UHW_IN, mlx5_ib_create_qp, .buf_addr = RING, .db_addr = RECORD,
	      .sq_wqe_count = RING_ENTRIES, .rq_wqe_count = RING_ENTRIES, .rq_wqe_shift = 6,
	      .bfreg_index = PRM_RESERVED_NUMBERS);
	outputs(UVERBS_ATTR_CREATE_QP_RESP_CAP, UVERBS_ATTR_CREATE_QP_RESP_QP_NUM);
	output(UVERBS_ATTR_UHW_OUT);
	call(UVERBS_OBJECT_QP, UVERBS_METHOD_QP_CREATE, SHUV_QP);
}

static void
modify_qp(void)
{
	const uint32_t place = IBV_QP_PKEY_INDEX | IBV_QP_PORT,
		       peer = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
	const uint32_t masks[][3] = {
		[IBV_QPS_INIT] = { place | IBV_QP_ACCESS_FLAGS, place | IBV_QP_ACCESS_FLAGS,
				   place | IBV_QP_QKEY },
		[IBV_QPS_RTR] = { peer | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER, peer },
		[IBV_QPS_RTS] = { IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
					  IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC,
				  IBV_QP_SQ_PSN, IBV_QP_SQ_PSN },
		[IBV_QPS_ERR] = { 0 },
	};
	const unsigned int service = below(3), first = below(IBV_QPS_ERR + 1),
			   last = first + below(IBV_QPS_ERR + 1 - first);

	for (unsigned int state = first; state <= last; state++)
		OLDER(MODIFY_QP, SHUV_ANY, modify_qp, .qp_handle = handle(SHUV_QP),
		      .attr_mask = IBV_QP_STATE | masks[state][service], .qp_state = state,
		      .port_num = 1, .path_mtu = IBV_MTU_1024,
		      .dest = { .is_global = 1, .port_num = 1 });
}

static void
create_srq(void)
{
	add(UVERBS_ATTR_CREATE_SRQ_HANDLE, 0, 0);
	use(UVERBS_ATTR_CREATE_SRQ_PD_HANDLE, SHUV_PD);
	use(UVERBS_ATTR_CREATE_SRQ_XRCD_HANDLE, SHUV_XRCD);
	use(UVERBS_ATTR_CREATE_SRQ_CQ_HANDLE, SHUV_CQ);
	number(UVERBS_ATTR_CREATE_SRQ_USER_HANDLE, 1);
	number(UVERBS_ATTR_CREATE_SRQ_MAX_WR, RING_ENTRIES - 1);
	number(UVERBS_ATTR_CREATE_SRQ_MAX_SGE, below(4));
	number(UVERBS_ATTR_CREATE_SRQ_TYPE, below(2));
	INPUT(UVERBS_ATTR_UHW_IN, mlx5_ib_create_srq, .buf_addr = RING, .db_addr = RECORD);
	outputs(UVERBS_ATTR_CREATE_SRQ_RESP_MAX_WR, UVERBS_ATTR_CREATE_SRQ_RESP_SRQ_NUM);
	output(UVERBS_ATTR_UHW_OUT);
	call(UVERBS_OBJECT_SRQ, UVERBS_METHOD_SRQ_CREATE, SHUV_SRQ);
}

static void
create_wq(void)
{
	add(UVERBS_ATTR_CREATE_WQ_HANDLE, 0, 0);
	use(UVERBS_ATTR_CREATE_WQ_PD_HANDLE, SHUV_PD);
	use(UVERBS_ATTR_CREATE_WQ_CQ_HANDLE, SHUV_CQ);
	for (unsigned int id = UVERBS_ATTR_CREATE_WQ_USER_HANDLE; id <= UVERBS_ATTR_CREATE_WQ_FLAGS;
	     id++)
		if (id != UVERBS_ATTR_CREATE_WQ_EVENT_FD)
			number(id, 0);
	INPUT(UVERBS_ATTR_UHW_IN, mlx5_ib_create_wq, .buf_addr = RING, .db_addr = RECORD,
	      .rq_wqe_count = RING_ENTRIES, .rq_wqe_shift = 6);
	outputs(UVERBS_ATTR_CREATE_WQ_RESP_MAX_WR, UVERBS_ATTR_CREATE_WQ_RESP_WQ_NUM);
	call(UVERBS_OBJECT_WQ, UVERBS_METHOD_WQ_CREATE, SHUV_WQ);
}

static void
any_older_command(void)
{
	switch (below(12)) {
	case 0:
		OLDER(REG_MR, SHUV_MR, reg_mr, .start = RING, .length = 64, .hca_va = RING,
		      .pd_handle = handle(SHUV_PD), .access_flags = below(256));
		break;
	case 1:
		OLDER(REREG_MR, SHUV_ANY, rereg_mr, .mr_handle = handle(SHUV_MR), .flags = below(8),
		      .start = RING, .length = 8, .pd_handle = handle(SHUV_PD));
		break;
	case 2:
		OLDER(ALLOC_MW, SHUV_ANY, alloc_mw, .pd_handle = handle(SHUV_PD),
		      .mw_type = below(3));
		break;
	case 3:
		OLDER(CREATE_AH, SHUV_AH, create_ah, .pd_handle = handle(SHUV_PD),
		      .attr = { .is_global = 1, .port_num = 1 });
		break;
	case 4:
		channel = OLDER(CREATE_COMP_CHANNEL, SHUV_ANY, create_comp_channel, 0);
		break;
	case 5:
		OLDER(RESIZE_CQ, SHUV_ANY, resize_cq, .cq_handle = handle(SHUV_CQ),
		      .cqe = below(64));
		break;
	case 6:
		OLDER(OPEN_QP, SHUV_QP, open_qp, .pd_handle = handle(SHUV_XRCD),
		      .qpn = PRM_RESERVED_NUMBERS + below(4), .qp_type = IB_UVERBS_QPT_XRC_TGT);
		break;
	case 7:
		OLDER(QUERY_QP, SHUV_ANY, query_qp, .qp_handle = handle(SHUV_QP));
		break;
	case 8:
		OLDER(MODIFY_SRQ, SHUV_ANY, modify_srq, .srq_handle = handle(SHUV_SRQ),
		      .attr_mask = IBV_SRQ_LIMIT, .srq_limit = below(16));
		break;
	case 9:
		OLDER(QUERY_SRQ, SHUV_ANY, query_srq, .srq_handle = handle(SHUV_SRQ));
		break;
	case 10:
		OLDER(FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_MODIFY_WQ, SHUV_ANY, ex_modify_wq,
		      .attr_mask = below(4), .wq_handle = handle(SHUV_WQ), .wq_state = below(4));
		break;
	default:
		older_command(below(64), SHUV_ANY, memory, 64);
	}
}

static void
destroy_any(void)
{
	static const uint16_t objects[] = {
		[SHUV_PD] = UVERBS_OBJECT_PD,		[SHUV_MR] = UVERBS_OBJECT_MR,
		[SHUV_MW] = UVERBS_OBJECT_MW,		[SHUV_AH] = UVERBS_OBJECT_AH,
		[SHUV_XRCD] = UVERBS_OBJECT_XRCD,	[SHUV_UAR] = MLX5_IB_OBJECT_UAR,
		[SHUV_UMEM] = MLX5_IB_OBJECT_DEVX_UMEM, [SHUV_DEVX] = MLX5_IB_OBJECT_DEVX_OBJ,
		[SHUV_CQ] = UVERBS_OBJECT_CQ,		[SHUV_QP] = UVERBS_OBJECT_QP,
		[SHUV_SRQ] = UVERBS_OBJECT_SRQ,		[SHUV_WQ] = UVERBS_OBJECT_WQ,
	};
	const enum shuv_type type = SHUV_PD + below(SHUV_WQ);
	/* The driver's own methods and attributes are numbered from where its objects are. */
	const unsigned int base = objects[type] & UVERBS_ID_NS_MASK;

	use(base, type);
	if (type >= SHUV_CQ)
		output(1);
	call(objects[type], base + (type >= SHUV_UAR), SHUV_ANY);
}

static void
query_any(void)
{
	switch (below(5)) {
	case 0:
		number(UVERBS_ATTR_QUERY_PORT_PORT_NUM, 1);
		output(UVERBS_ATTR_QUERY_PORT_RESP);
		call(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_PORT, SHUV_ANY);
		break;
	case 1:
		number(UVERBS_ATTR_QUERY_GID_ENTRY_PORT, 1);
		number(UVERBS_ATTR_QUERY_GID_ENTRY_GID_INDEX, 0);
		number(UVERBS_ATTR_QUERY_GID_ENTRY_FLAGS, 0);
		output(UVERBS_ATTR_QUERY_GID_ENTRY_RESP_ENTRY);
		call(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_GID_ENTRY, SHUV_ANY);
		break;
	case 2:
		number(UVERBS_ATTR_QUERY_GID_TABLE_ENTRY_SIZE, take(2));
		outputs(UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES,
			UVERBS_ATTR_QUERY_GID_TABLE_RESP_NUM_ENTRIES);
		call(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_GID_TABLE, SHUV_ANY);
		break;
	case 3:
		use(UVERBS_ATTR_QUERY_MR_HANDLE, SHUV_MR);
		outputs(UVERBS_ATTR_QUERY_MR_RESP_LKEY, UVERBS_ATTR_QUERY_MR_RESP_LENGTH);
		call(UVERBS_OBJECT_MR, UVERBS_METHOD_QUERY_MR, SHUV_ANY);
		break;
	default:
		call(ONE_OF(0, UVERBS_ID_NS_MASK & MLX5_IB_OBJECT_DEVX) + below(20),
		     ONE_OF(0, UVERBS_ID_NS_MASK & MLX5_IB_OBJECT_DEVX) + below(8), SHUV_ANY);
	}
}

static void
register_umem(void)
{
	add(MLX5_IB_ATTR_DEVX_UMEM_REG_HANDLE, 0, 0);
	number(MLX5_IB_ATTR_DEVX_UMEM_REG_ADDR, RING);
	number(MLX5_IB_ATTR_DEVX_UMEM_REG_LEN, 4096);
	number(MLX5_IB_ATTR_DEVX_UMEM_REG_ACCESS, IB_UVERBS_ACCESS_LOCAL_WRITE);
	output(MLX5_IB_ATTR_DEVX_UMEM_REG_OUT_ID);
	call(MLX5_IB_OBJECT_DEVX_UMEM, MLX5_IB_METHOD_DEVX_UMEM_REG, SHUV_UMEM);
}

/* The mailboxes' own target goes deeper. This one is about which may pass, and for which object. */
static void
send_mailbox(void)
{
	const unsigned int method =
		ONE_OF(MLX5_IB_METHOD_DEVX_OBJ_CREATE, MLX5_IB_METHOD_DEVX_OBJ_MODIFY,
		       MLX5_IB_METHOD_DEVX_OBJ_QUERY);
	const bool is_general = rarely();
	const unsigned int id =
		is_general ? MLX5_IB_ATTR_DEVX_OTHER_CMD_IN : MLX5_IB_ATTR_DEVX_OBJ_CREATE_CMD_IN;
	uint8_t in[PRM_MAILBOX_SIZE] = { 0 };

	PRM_STORE(prm_in, in,
		  .opcode = ONE_OF(0x100, 0x200, 0x400, 0x500, 0x600, 0x700, 0x770, 0x800, 0x900,
				   0xa00, 0xcf0) +
			    below(16),
		  .number = PRM_RESERVED_NUMBERS + below(4));
	if (!is_general)
		use(MLX5_IB_ATTR_DEVX_OBJ_CREATE_HANDLE,
		    ONE_OF(SHUV_DEVX, SHUV_QP, SHUV_CQ, SHUV_SRQ, SHUV_WQ));
	add_input(id, in, sizeof(in));
	output(id + 1);
	if (is_general)
		call(MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_OTHER, SHUV_ANY);
	else
		call(MLX5_IB_OBJECT_DEVX_OBJ, method, SHUV_DEVX);
}

int
LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t len)
{
	static void (*const moves[])(
		void) = { get_context,	     alloc_async_queue, alloc_uar,	   alloc_pd,
			  open_xrcd,	     create_cq,		create_qp,	   create_qp,
			  modify_qp,	     modify_qp,		create_srq,	   create_wq,
			  any_older_command, any_older_command, any_older_command, destroy_any,
			  destroy_any,	     query_any,		register_umem,	   send_mailbox };
	const int fd = shuv_uverbs_node.open(&context);
	size_t next = 0;

	FUZZ_REQUIRE(fd >= 0);
	input_start(bytes, len);
	memset(memory, 0, sizeof(memory));
	memset(handles, 0, sizeof(handles));
	channel = 0;
	for (is_gentle = true; moves[next] != create_qp; next++)
		moves[next]();
	for (is_gentle = false; input_left() > 0;)
		moves[below(ARRAY_DIM(moves))]();
	shuv_uverbs_node.release(context);
	/* With it go the event queues' descriptors. */
	closefrom(fd);
	return 0;
}
