/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Posts WQEs from libmlx5sig-prm's builders on a QP of stock libmlx5, without DPDK. They copy four
 * blocks and give each a T10-DIF field. It prints the WQEs and the CQE, and checks every byte.
 *
 *   cc -o post_wqes post_wqes.c $(pkg-config --cflags --libs libmlx5sig-prm libmlx5 libibverbs)
 *   softhca-run ./post_wqes
 */

#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include <infiniband/mlx5dv.h>

#include <decode/prm_decode.h>
#include <prm/prm_cmd.h>
#include <prm/prm_names.h>
#include <wqe/bsf.h>
#include <wqe/cq.h>
#include <wqe/wqe.h>

#define BLOCKS 4
#define BLOCK_BYTES 512
#define APP_TAG 0x1234
#define FIRST_REF_TAG 1000
#define PORT 1
#define MAX_POLLS 60000 /* a millisecond apart */

struct protected_block {
	uint8_t data[BLOCK_BYTES];
	uint16_t guard; /* all three are big-endian */
	uint16_t app_tag;
	uint32_t ref_tag;
};

static struct {
	uint8_t source[BLOCKS][BLOCK_BYTES];
	struct protected_block destination[BLOCKS];
} memory;

static struct ibv_context *context;
static struct ibv_pd *pd;
static struct ibv_mr *mr;
static struct ibv_cq *verbs_cq;
static struct ibv_qp *qp;
static struct mlx5dv_mkey *mkey;
static struct mlx5dv_devx_obj *psv;
static uint32_t psv_number;

static void
require(bool condition, const char *what)
{
	if (!condition)
		err(EXIT_FAILURE, "cannot %s", what);
}

static void
create_objects(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_qp_init_attr wishes = { .cap = { .max_send_wr = 16, .max_send_sge = 1 },
					   .qp_type = IBV_QPT_RC };

	if (devices == NULL || devices[0] == NULL)
		errx(EXIT_FAILURE, "there is no verbs device: run this under softhca-run");
	context = mlx5dv_open_device(
		devices[0], &(struct mlx5dv_context_attr){ .flags = MLX5DV_CONTEXT_FLAGS_DEVX });
	ibv_free_device_list(devices);
	require(context != NULL, "open the device");
	pd = ibv_alloc_pd(context);
	wishes.send_cq = wishes.recv_cq = verbs_cq = ibv_create_cq(context, 8, NULL, NULL, 0);
	require(pd != NULL && verbs_cq != NULL, "make a PD and a CQ");
	qp = ibv_create_qp(pd, &wishes);
	require(qp != NULL, "make a QP");
	mr = ibv_reg_mr(pd, &memory, sizeof(memory),
			IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
	require(mr != NULL, "register memory");
	mkey = mlx5dv_create_mkey(&(struct mlx5dv_mkey_init_attr){
		.pd = pd,
		.create_flags = MLX5DV_MKEY_INIT_ATTR_FLAGS_INDIRECT |
				MLX5DV_MKEY_INIT_ATTR_FLAGS_BLOCK_SIGNATURE,
		.max_entries = 1 });
	require(mkey != NULL, "make an mkey");
}

/* A PSV holds a signature's running state. libmlx5 has no call for one, so this is a command. */
static void
create_psv(void)
{
	uint8_t in[prm_create_psv_size], out[prm_create_psv_out_size];
	struct mlx5dv_pd dv_pd = { 0 };

	errno = mlx5dv_init_obj(&(struct mlx5dv_obj){ .pd = { pd, &dv_pd } }, MLX5DV_OBJ_PD);
	require(errno == 0, "get the PD's number");
	PRM_STORE(prm_create_psv, in, .opcode = PRM_CMD_CREATE_PSV, .count = 1, .pd = dv_pd.pdn);
	psv = mlx5dv_devx_obj_create(context, in, sizeof(in), out, sizeof(out));
	require(psv != NULL, "make a PSV");
	psv_number = PRM_GET(prm_create_psv_out, out, psv);
}

static void
connect_qp_to_itself(void)
{
	static const int masks[] = {
		[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
		[IBV_QPS_RTR] = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
		[IBV_QPS_RTS] = IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_TIMEOUT |
				IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY,
	};
	struct ibv_qp_attr attributes = {
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = qp->qp_num,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
		.ah_attr = { .grh.hop_limit = 1, .is_global = 1, .port_num = PORT },
		.port_num = PORT,
		.timeout = 18,
		.retry_cnt = 6,
	};

	require(ibv_query_gid(context, PORT, 0, &attributes.ah_attr.grh.dgid) == 0, "get a GID");
	for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		attributes.qp_state = state;
		errno = ibv_modify_qp(qp, &attributes, IBV_QP_STATE | masks[state]);
		require(errno == 0, "connect the QP");
	}
}

/* The ring is new, so no WQE wraps at its end. */
static void
print_last_wqe(const struct mlx5sig_sq *sq)
{
	prm_print_wqe(stdout, sq->last_wqe, PRM_GET(prm_ctrl, sq->last_wqe, ds_count) * PRM_DS_SIZE,
		      PRM_DECODE_BRIEF);
}

/* The mkey maps the source, and adds the fields as the RDMA write reads it. */
static void
build_wqes(struct mlx5sig_sq *sq)
{
	const struct mlx5sig_signature signature = {
		.domains[PRM_DOMAIN_WIRE] = { .guard = PRM_GUARD_CRC,
					      .block_size = BLOCK_BYTES,
					      .ref_counts = true },
	};
	const struct mlx5sig_sge plain = { (uintptr_t)memory.source, sizeof(memory.source),
					   mr->lkey };
	const struct mlx5sig_sge with_fields = { 0, sizeof(memory.destination), mkey->lkey };
	const struct mlx5sig_umr umr = {
		.mkey = mkey->lkey,
		.mask = PRM_UMR_FREE | PRM_UMR_LENGTH | PRM_UMR_BSF_ENABLE,
		.context = { .bsf_enable = 1 },
		.layout = { .sges = &plain, .count = 1 },
	};
	uint64_t first_tags;
	uint8_t *bsf;

	mlx5sig_wqe_umr(sq, MLX5SIG_UNFENCED, &umr, 1, &bsf);
	mlx5sig_bsf_build_signature(bsf, &signature, false);
	first_tags =
		mlx5sig_bsf_start_blocks(bsf, PRM_DOMAIN_WIRE, &signature.domains[PRM_DOMAIN_WIRE],
					 psv_number, APP_TAG, FIRST_REF_TAG);
	print_last_wqe(sq);
	mlx5sig_wqe_set_psv(sq, MLX5SIG_FENCED, psv_number, first_tags);
	print_last_wqe(sq);
	mlx5sig_wqe_rdma(sq, (struct mlx5sig_wqe_flags){ PRM_FENCE_SMALL, PRM_CQE_ALWAYS },
			 PRM_OPCODE_RDMA_WRITE, mr->rkey, (uintptr_t)memory.destination,
			 &with_fields, 1);
	print_last_wqe(sq);
}

/* The register may be write-combining, which only a full barrier orders and flushes. */
static void
ring_doorbell(const struct mlx5sig_sq *sq, const struct mlx5dv_qp *rings)
{
	const uint64_t doorbell = mlx5sig_sq_publish(sq, rings->dbrec);

	__sync_synchronize();
	*(volatile uint64_t *)rings->bf.reg = doorbell;
	__sync_synchronize();
}

static void
await_completion(struct mlx5sig_cq *cq)
{
	const uint8_t *cqe;

	for (int polls = 0; (cqe = mlx5sig_cq_next(cq)) == NULL; polls++) {
		if (polls == MAX_POLLS)
			errx(EXIT_FAILURE, "the adapter does not answer");
		usleep(1000);
	}
	prm_print_cqe(stdout, cqe, PRM_CQE_SIZE, PRM_DECODE_BRIEF);
	if (PRM_GET(prm_cqe, cqe, opcode) != PRM_CQE_REQUESTER)
		errx(EXIT_FAILURE, "a WQE failed: %s",
		     prm_syndrome_name(PRM_GET(prm_error_cqe, cqe, syndrome)));
	mlx5sig_cq_acknowledge(cq);
}

/* From here on the rings are ours: ibv_post_send() and ibv_poll_cq() would lose their place. */
static void
post_and_wait(void)
{
	struct mlx5dv_qp dv_qp = { 0 };
	struct mlx5dv_cq dv_cq = { 0 };
	struct mlx5sig_sq sq;
	struct mlx5sig_cq cq;

	errno = mlx5dv_init_obj(
		&(struct mlx5dv_obj){ .qp = { qp, &dv_qp }, .cq = { verbs_cq, &dv_cq } },
		MLX5DV_OBJ_QP | MLX5DV_OBJ_CQ);
	require(errno == 0, "get the rings");
	sq = (struct mlx5sig_sq){ .ring = dv_qp.sq.buf,
				  .offset_mask = dv_qp.sq.wqe_cnt * dv_qp.sq.stride - 1,
				  .qpn = qp->qp_num };
	mlx5sig_cq_init(&cq, dv_cq.buf, dv_cq.cqe_size, __builtin_ctz(dv_cq.cqe_cnt), dv_cq.dbrec);
	build_wqes(&sq);
	ring_doorbell(&sq, &dv_qp);
	await_completion(&cq);
}

static uint16_t
crc16_t10dif(const uint8_t *data)
{
	uint16_t crc = 0;

	for (int i = 0; i < BLOCK_BYTES; i++) {
		crc ^= data[i] << 8;
		for (int bit = 0; bit < 8; bit++)
			crc = crc << 1 ^ (crc & 0x8000 ? 0x8bb7 : 0);
	}
	return crc;
}

static void
check_blocks(void)
{
	for (int i = 0; i < BLOCKS; i++) {
		const struct protected_block *block = &memory.destination[i];

		if (memcmp(block->data, memory.source[i], BLOCK_BYTES) != 0 ||
		    block->guard != htobe16(crc16_t10dif(memory.source[i])) ||
		    block->app_tag != htobe16(APP_TAG) ||
		    block->ref_tag != htobe32(FIRST_REF_TAG + i))
			errx(EXIT_FAILURE, "block %d is wrong", i);
	}
	printf("%d blocks arrived, each with the right field\n", BLOCKS);
}

static void
destroy_objects(void)
{
	ibv_destroy_qp(qp);
	mlx5dv_destroy_mkey(mkey);
	mlx5dv_devx_obj_destroy(psv);
	ibv_dereg_mr(mr);
	ibv_destroy_cq(verbs_cq);
	ibv_dealloc_pd(pd);
	ibv_close_device(context);
}

int
main(void)
{
	for (int i = 0; i < BLOCKS * BLOCK_BYTES; i++)
		memory.source[i / BLOCK_BYTES][i % BLOCK_BYTES] = i % 251;
	create_objects();
	create_psv();
	connect_qp_to_itself();
	post_and_wait();
	check_blocks();
	destroy_objects();
	return EXIT_SUCCESS;
}
