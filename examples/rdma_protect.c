/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A client RDMA-writes a file through an mkey that encrypts each block and gives it a T10-DIF
 * field. The server gets what `dpdk-testsig protect --raw` would write, and never sees the key.
 * It uses only stock libibverbs and libmlx5, and the server runs on any RoCE device.
 *
 *   softhca-run --addr 127.0.0.2 rdma_protect serve 127.0.0.2 disk.protected &
 *   softhca-run rdma_protect write 127.0.0.2 disk.img key
 */

#include <endian.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <infiniband/mlx5dv.h>

#define TCP_PORT "18515"
#define BLOCK_SIZE 512
#define STORED_SIZE (BLOCK_SIZE + 8)
#define MAX_BLOCKS (1 << 21)
#define BLOCKS_A_WRITE 4096 /* a message has at most 1 GiB, fields included */
#define KEY_SIZE 64
#define PORT 1

/* What the two tell each other over TCP. They have the same byte order. */
struct greeting {
	union ibv_gid gid;
	uint64_t address;
	uint32_t rkey;
	uint32_t qpn;
	uint32_t mtu;
	uint32_t blocks;
};

static struct ibv_context *context;
static struct ibv_pd *pd;
static struct ibv_cq *cq;
static struct ibv_qp *qp;
static struct greeting own, peer;
static int gid_count, gid_index;

static void
require(bool condition, const char *what)
{
	if (!condition)
		err(EXIT_FAILURE, "cannot %s", what);
}

static void
open_adapter(bool protects)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct mlx5dv_qp_init_attr more = { .comp_mask = MLX5DV_QP_INIT_ATTR_MASK_SEND_OPS_FLAGS,
					    .send_ops_flags = MLX5DV_QP_EX_WITH_MKEY_CONFIGURE };
	struct ibv_qp_init_attr_ex wishes = {
		.cap = { .max_send_wr = 4,
			 .max_send_sge = 1,
			 .max_inline_data = protects ? 512 : 0 },
		.qp_type = IBV_QPT_RC,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE,
	};
	struct ibv_port_attr port;

	if (devices == NULL || devices[0] == NULL)
		errx(EXIT_FAILURE, "there is no verbs device: run this under softhca-run");
	context = ibv_open_device(devices[0]);
	require(context != NULL, "open the device");
	ibv_free_device_list(devices);
	wishes.pd = pd = ibv_alloc_pd(context);
	wishes.send_cq = wishes.recv_cq = cq = ibv_create_cq(context, 8, NULL, NULL, 0);
	require(pd != NULL && cq != NULL, "make a PD and a CQ");
	qp = protects ? mlx5dv_create_qp(context, &wishes, &more) :
			ibv_create_qp_ex(context, &wishes);
	require(qp != NULL, "make a QP");
	require(ibv_query_port(context, PORT, &port) == 0, "query the port");
	gid_count = port.gid_tbl_len;
	own.qpn = qp->qp_num;
	own.mtu = port.active_mtu;
}

/* The RoCEv2 GID that is the socket's own address, or else the port's first. */
static void
choose_gid(int fd)
{
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} local = { .v6 = { 0 } };
	union ibv_gid wanted = { .raw = { [10] = 0xff, 0xff } };
	struct ibv_gid_entry entry;

	require(getsockname(fd, &local.any, &(socklen_t){ sizeof(local) }) == 0, "get our address");
	if (local.any.sa_family == AF_INET)
		memcpy(&wanted.raw[12], &local.v4.sin_addr, sizeof(local.v4.sin_addr));
	else
		memcpy(&wanted, &local.v6.sin6_addr, sizeof(wanted));
	for (int i = gid_count - 1; i > 0; i--)
		if (ibv_query_gid_ex(context, PORT, i, &entry, 0) == 0 &&
		    entry.gid_type == IBV_GID_TYPE_ROCE_V2 &&
		    memcmp(entry.gid.raw, wanted.raw, sizeof(wanted.raw)) == 0)
			gid_index = i;
	require(ibv_query_gid(context, PORT, gid_index, &own.gid) == 0, "query the GID");
}

static void
connect_qp(int access)
{
	static const int masks[] = {
		[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
		[IBV_QPS_RTR] = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
		[IBV_QPS_RTS] = IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_TIMEOUT |
				IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY,
	};
	struct ibv_qp_attr attributes = {
		.path_mtu = own.mtu < peer.mtu ? own.mtu : peer.mtu,
		.dest_qp_num = peer.qpn,
		.qp_access_flags = access,
		.ah_attr = { .grh = { .dgid = peer.gid, .sgid_index = gid_index, .hop_limit = 64 },
			     .is_global = 1,
			     .port_num = PORT },
		.port_num = PORT,
		.timeout = 18,
		.retry_cnt = 6,
	};

	for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		attributes.qp_state = state;
		errno = ibv_modify_qp(qp, &attributes, IBV_QP_STATE | masks[state]);
		require(errno == 0, "connect the QP");
	}
}

static int
meet(const char *host, bool listens)
{
	struct addrinfo *at;
	const int error =
		getaddrinfo(host, TCP_PORT, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &at);
	int fd;

	if (error != 0)
		errx(EXIT_FAILURE, "%s: %s", host, gai_strerror(error));
	fd = socket(at->ai_family, SOCK_STREAM, 0);
	if (listens) {
		setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
		require(bind(fd, at->ai_addr, at->ai_addrlen) == 0 && listen(fd, 1) == 0, "listen");
		fd = accept(fd, NULL, NULL);
		require(fd >= 0, "accept the client");
	} else {
		require(connect(fd, at->ai_addr, at->ai_addrlen) == 0, "reach the server");
	}
	freeaddrinfo(at);
	choose_gid(fd);
	return fd;
}

static void
tell(int fd)
{
	require(write(fd, &own, sizeof(own)) == sizeof(own), "write to the peer");
}

static void
hear(int fd)
{
	if (recv(fd, &peer, sizeof(peer), MSG_WAITALL) != sizeof(peer))
		errx(EXIT_FAILURE, "the peer has gone");
}

static struct ibv_mr *
new_region(uint32_t blocks, size_t block_size, int access)
{
	struct ibv_mr *mr;
	void *memory;

	if (blocks == 0 || blocks > MAX_BLOCKS)
		errx(EXIT_FAILURE, "%u blocks: give 1 to %u", blocks, MAX_BLOCKS);
	memory = calloc(blocks, block_size);
	require(memory != NULL, "allocate memory");
	mr = ibv_reg_mr(pd, memory, blocks * block_size, access);
	require(mr != NULL, "register memory");
	return mr;
}

/* We cannot know who may read the client's file, so only we may read ours. */
static FILE *
create_private(const char *path)
{
	const int fd = open(path, O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0)
		return NULL;
	if (S_ISREG(status.st_mode) &&
	    (fchmod(fd, S_IRUSR | S_IWUSR) != 0 || ftruncate(fd, 0) != 0))
		return NULL;
	return fdopen(fd, "w");
}

static void
serve(const char *host, const char *output)
{
	const int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE;
	const int fd = meet(host, true);
	struct ibv_mr *mr;
	FILE *file;

	hear(fd);
	mr = new_region(peer.blocks, STORED_SIZE, access);
	own.address = (uintptr_t)mr->addr;
	own.rkey = mr->rkey;
	connect_qp(access);
	tell(fd);
	hear(fd); /* the client's write is complete */
	file = create_private(output);
	if (file == NULL || fwrite(mr->addr, mr->length, 1, file) != 1 || fclose(file) != 0)
		err(EXIT_FAILURE, "cannot write %s", output);
}

static size_t
size_of(const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0)
		err(EXIT_FAILURE, "cannot read %s", path);
	return status.st_size;
}

static void
load(const char *path, void *into, size_t size)
{
	FILE *file = fopen(path, "r");

	if (size_of(path) != size)
		errx(EXIT_FAILURE, "%s has %zu bytes, not %zu", path, size_of(path), size);
	/* Unbuffered, so that no copy of a key stays behind. */
	if (file == NULL || setvbuf(file, NULL, _IONBF, 0) != 0 || fread(into, size, 1, file) != 1)
		err(EXIT_FAILURE, "cannot read %s", path);
	if (fgetc(file) != EOF)
		errx(EXIT_FAILURE, "%s grew while it was read", path);
	fclose(file);
}

static struct mlx5dv_dek *
load_key(const char *path)
{
	struct mlx5dv_dek_init_attr wishes = { .key_size = MLX5DV_CRYPTO_KEY_SIZE_256,
					       .key_purpose = MLX5DV_CRYPTO_KEY_PURPOSE_AES_XTS,
					       .pd = pd,
					       .comp_mask = MLX5DV_DEK_INIT_ATTR_CRYPTO_LOGIN };
	struct mlx5dv_dek *dek;

	load(path, wishes.key, KEY_SIZE);
	dek = mlx5dv_dek_create(context, &wishes);
	explicit_bzero(wishes.key, KEY_SIZE);
	require(dek != NULL, "load the key");
	return dek;
}

/* Reading the mkey gives those blocks of the region encrypted, each followed by its field. */
static void
post_mkey(struct ibv_qp_ex *verbs, struct mlx5dv_mkey *mkey, struct ibv_mr *mr,
	  struct mlx5dv_dek *dek, uint32_t first, uint32_t blocks)
{
	struct mlx5dv_qp_ex *dv = mlx5dv_qp_ex_from_ibv_qp_ex(verbs);
	const struct mlx5dv_sig_t10dif dif = { .bg_type = MLX5DV_SIG_T10DIF_CRC,
					       .ref_tag = first,
					       .flags = MLX5DV_SIG_T10DIF_FLAG_REF_REMAP };
	const struct mlx5dv_sig_block_domain wire = { .sig_type = MLX5DV_SIG_TYPE_T10DIF,
						      .sig.dif = &dif,
						      .block_size = MLX5DV_BLOCK_SIZE_512 };
	const uint64_t tweak = htole64(first);
	struct mlx5dv_crypto_attr cipher = {
		.crypto_standard = MLX5DV_CRYPTO_STANDARD_AES_XTS,
		.encrypt_on_tx = true,
		.signature_crypto_order =
			MLX5DV_SIGNATURE_CRYPTO_ORDER_SIGNATURE_AFTER_CRYPTO_ON_TX,
		.data_unit_size = MLX5DV_BLOCK_SIZE_512,
		.dek = dek,
	};

	memcpy(cipher.initial_tweak, &tweak, sizeof(tweak));
	verbs->wr_flags = IBV_SEND_INLINE;
	mlx5dv_wr_mkey_configure(dv, mkey, 4, &(struct mlx5dv_mkey_conf_attr){ 0 });
	mlx5dv_wr_set_mkey_access_flags(dv, 0);
	mlx5dv_wr_set_mkey_layout_list(dv, 1,
				       &(struct ibv_sge){ (uintptr_t)mr->addr + first * BLOCK_SIZE,
							  blocks * BLOCK_SIZE, mr->lkey });
	mlx5dv_wr_set_mkey_sig_block(dv, &(struct mlx5dv_sig_block_attr){ .wire = &wire });
	mlx5dv_wr_set_mkey_crypto(dv, &cipher);
}

static void
write_blocks(struct mlx5dv_mkey *mkey, struct ibv_mr *mr, struct mlx5dv_dek *dek, uint32_t first)
{
	const uint32_t blocks = MIN(own.blocks - first, BLOCKS_A_WRITE);
	struct ibv_qp_ex *verbs = ibv_qp_to_qp_ex(qp);
	struct ibv_wc completion;
	int count;

	ibv_wr_start(verbs);
	post_mkey(verbs, mkey, mr, dek, first, blocks);
	verbs->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_rdma_write(verbs, peer.rkey, peer.address + first * STORED_SIZE);
	ibv_wr_set_sge(verbs, mkey->lkey, 0, blocks * STORED_SIZE);
	errno = ibv_wr_complete(verbs);
	require(errno == 0, "post the write");
	while ((count = ibv_poll_cq(cq, 1, &completion)) == 0)
		usleep(100);
	require(count == 1, "poll the CQ");
	if (completion.status != IBV_WC_SUCCESS)
		errx(EXIT_FAILURE, "the write failed: %s", ibv_wc_status_str(completion.status));
}

static void
write_file(const char *host, const char *input, const char *key_file)
{
	struct mlx5dv_mkey *mkey = mlx5dv_create_mkey(&(struct mlx5dv_mkey_init_attr){
		.pd = pd,
		.create_flags = MLX5DV_MKEY_INIT_ATTR_FLAGS_INDIRECT |
				MLX5DV_MKEY_INIT_ATTR_FLAGS_BLOCK_SIGNATURE |
				MLX5DV_MKEY_INIT_ATTR_FLAGS_CRYPTO,
		.max_entries = 1 });
	struct mlx5dv_dek *dek = load_key(key_file);
	struct ibv_mr *mr;
	int fd;

	require(mkey != NULL, "make an mkey");
	own.blocks = (size_of(input) + BLOCK_SIZE - 1) / BLOCK_SIZE;
	mr = new_region(own.blocks, BLOCK_SIZE, 0);
	load(input, mr->addr, mr->length);
	fd = meet(host, false);
	tell(fd);
	hear(fd);
	connect_qp(0);
	for (uint32_t first = 0; first < own.blocks; first += BLOCKS_A_WRITE)
		write_blocks(mkey, mr, dek, first);
	tell(fd);
	mlx5dv_destroy_mkey(mkey);
	mlx5dv_dek_destroy(dek);
}

int
main(int argc, char *argv[])
{
	const bool serves = argc == 4 && strcmp(argv[1], "serve") == 0;

	if (!serves && (argc != 5 || strcmp(argv[1], "write") != 0))
		errx(EXIT_FAILURE, "give: serve ADDRESS OUTPUT, or: write ADDRESS INPUT KEY_FILE");
	require(prctl(PR_SET_DUMPABLE, 0) == 0, "keep the key and the data out of core dumps");
	open_adapter(!serves);
	if (serves)
		serve(argv[2], argv[3]);
	else
		write_file(argv[2], argv[3], argv[4]);
	return EXIT_SUCCESS;
}
