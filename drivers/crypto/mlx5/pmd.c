/* SPDX-License-Identifier: BSD-3-Clause */

/* The cryptodev: its device arguments, capabilities, ops table, probe and remove. */

#include "gcm.h"

#include <errno.h>

#include <rte_lcore.h>

#include "bench/bench.h"
#include "dev/caps.h"
#include "mlx5/compat.h"
#include "pmd/glue.h"
#include "raw.h"

#define CRYPTO_MODES "full_capable|ipsec_opt"
/* SPDK sets up every queue pair that a device offers, and counts them in 8 bits. */
#define DEFAULT_QUEUE_PAIRS 16
#define MAX_DEFAULT_QUEUE_PAIRS 255
#define LOG_MAX_GCM_SIZE 30u
#define MAX_OBJECT_ID 0xffffff

/* clang-format off */
#define ARG_TABLE(ARG, UNLISTED) \
	ARG("wcs_file", "<file>", set_credential(args, arg)) \
	ARG("credential_id", "<n>", mlx5sig_arg_u32(arg, 0, MAX_OBJECT_ID, &args->credential_id)) \
	ARG("import_kek_id", "<n>", mlx5sig_arg_u32(arg, 0, MAX_OBJECT_ID, &args->kek_id)) \
	ARG("keytag", "<n>", mlx5sig_arg_u64(arg, 0, UINT64_MAX, &args->keytag)) \
	ARG("max_segs_num", "<n>", mlx5sig_arg_u32(arg, 1, UINT16_MAX, &args->max_segments)) \
	ARG("data_unit", "<n>", set_data_unit(args, arg)) \
	ARG("bench_sig", MLX5SIG_BENCH_KINDS, mlx5sig_arg_choice(arg, MLX5SIG_BENCH_KINDS, &args->bench_kind)) \
	ARG("bench_job", MLX5SIG_BENCH_JOBS, mlx5sig_arg_choice(arg, MLX5SIG_BENCH_JOBS, &args->bench_job)) \
	ARG("max_nb_queue_pairs", "<n>", mlx5sig_arg_u32(arg, 1, MLX5SIG_MAX_QUEUE_PAIRS, &args->max_queue_pairs)) \
	ARG("algo", "0|1", set_algo(args, arg)) \
	ARG("crypto_mode", CRYPTO_MODES, set_crypto_mode(args, arg))
/* clang-format on */

static int
set_credential(struct mlx5sig_crypto_args *args, struct mlx5sig_arg *arg)
{
	size_t size;

	args->has_credential = true;
	return mlx5sig_arg_secret(arg, sizeof(args->credential), sizeof(args->credential),
				  args->credential, &size);
}

static int
set_data_unit(struct mlx5sig_crypto_args *args, struct mlx5sig_arg *arg)
{
	args->has_data_unit = true;
	if (mlx5sig_arg_u32(arg, 0, MLX5SIG_MAX_DATA_UNIT, &args->data_unit) != 0 ||
	    (args->data_unit != 0 && args->data_unit < PRM_AES_BLOCK))
		return mlx5sig_arg_refuse(arg, "give 16 to 1048576, or 0 for the whole op");
	return 0;
}

/* DPDK's own mlx5 driver has XTS with 0 and GCM with 1. Here 1 leaves XTS on. */
static int
set_algo(struct mlx5sig_crypto_args *args, struct mlx5sig_arg *arg)
{
	uint32_t algo = 0;
	const int ret = mlx5sig_arg_u32(arg, 0, 1, &algo);

	args->xts_only = algo == 0;
	return ret;
}

static int
set_crypto_mode(struct mlx5sig_crypto_args *args, struct mlx5sig_arg *arg)
{
	uint32_t mode = 0;
	const int ret = mlx5sig_arg_choice(arg, CRYPTO_MODES, &mode);

	args->ipsec_opt = mode != 0;
	return ret;
}

static int
set_arg(void *priv, struct mlx5sig_arg *arg)
{
	struct mlx5sig_crypto_args *args = &((struct mlx5sig_crypto *)priv)->args;

	return MLX5SIG_ARGS_PARSE(ARG_TABLE);
}

static struct rte_crypto_param_range
one_or_both(bool has_small, uint16_t small, bool has_large, uint16_t large)
{
	return (struct rte_crypto_param_range){
		.min = has_small ? small : large,
		.max = has_large ? large : small,
		.increment = has_small && has_large ? large - small : 0,
	};
}

static struct rte_cryptodev_capabilities
gmac_capability(const struct rte_cryptodev_symmetric_capability *gcm)
{
	struct rte_cryptodev_capabilities gmac = { .op = RTE_CRYPTO_OP_TYPE_SYMMETRIC };

	gmac.sym.xform_type = RTE_CRYPTO_SYM_XFORM_AUTH;
	gmac.sym.auth.algo = RTE_CRYPTO_AUTH_AES_GMAC;
	gmac.sym.auth.block_size = gcm->aead.block_size;
	gmac.sym.auth.key_size = gcm->aead.key_size;
	gmac.sym.auth.digest_size = gcm->aead.digest_size;
	gmac.sym.auth.iv_size = gcm->aead.iv_size;
	return gmac;
}

/* The zeroed entry that is left over ends the list. */
static void
list_capabilities(struct mlx5sig_crypto *crypto)
{
	const struct prm_crypto_caps *caps = &crypto->device->crypto_caps;
	const uint16_t wrapping = crypto->wrapped_keys ? PRM_KEYTAG_SIZE + PRM_WRAP_OVERHEAD : 0;
	struct rte_cryptodev_capabilities *next = crypto->capabilities;

	memset(crypto->capabilities, 0, sizeof(crypto->capabilities));
	if (MLX5SIG_HAS_ENGINE(crypto->device, AES_XTS)) {
		next->op = RTE_CRYPTO_OP_TYPE_SYMMETRIC;
		next->sym.xform_type = RTE_CRYPTO_SYM_XFORM_CIPHER;
		next->sym.cipher.algo = RTE_CRYPTO_CIPHER_AES_XTS;
		next->sym.cipher.block_size = PRM_AES_BLOCK;
		next->sym.cipher.key_size = one_or_both(true, 32 + wrapping, true, 64 + wrapping);
		next->sym.cipher.iv_size = one_or_both(true, MLX5SIG_XTS_IV_SIZE, false, 0);
		next->sym.cipher.dataunit_set = RTE_CRYPTO_CIPHER_DATA_UNIT_LEN_512_BYTES |
						RTE_CRYPTO_CIPHER_DATA_UNIT_LEN_4096_BYTES |
						RTE_CRYPTO_CIPHER_DATA_UNIT_LEN_1_MEGABYTES;
		next++;
	}
	if (MLX5SIG_HAS_ENGINE(crypto->device, AES_GCM)) {
		next->op = RTE_CRYPTO_OP_TYPE_SYMMETRIC;
		next->sym.xform_type = RTE_CRYPTO_SYM_XFORM_AEAD;
		next->sym.aead.algo = RTE_CRYPTO_AEAD_AES_GCM;
		next->sym.aead.block_size = PRM_AES_BLOCK;
		next->sym.aead.key_size =
			one_or_both(caps->gcm_128_encrypt && caps->gcm_128_decrypt, 16,
				    caps->gcm_256_encrypt && caps->gcm_256_decrypt, 32);
		next->sym.aead.digest_size =
			one_or_both(caps->gcm_tag_96, 12, caps->gcm_tag_128, 16);
		next->sym.aead.aad_size = (struct rte_crypto_param_range){ 0, PRM_GCM_MAX_AAD, 1 };
		next->sym.aead.iv_size = one_or_both(true, PRM_GCM_IV_SIZE, false, 0);
		next++;
		if (!(mlx5sig_withheld_features(crypto->device) & MLX5SIG_FEATURE_BIT(GMAC))) {
			*next = gmac_capability(&next[-1].sym);
			next++;
		}
	}
	next->op = RTE_CRYPTO_OP_TYPE_SYMMETRIC;
	next->sym.xform_type = RTE_CRYPTO_SYM_XFORM_CIPHER;
	next->sym.cipher.algo = RTE_CRYPTO_CIPHER_NULL;
	next->sym.cipher.block_size = 1;
	next++;
	next->op = RTE_CRYPTO_OP_TYPE_SYMMETRIC;
	next->sym.xform_type = RTE_CRYPTO_SYM_XFORM_AUTH;
	next->sym.auth.algo = RTE_CRYPTO_AUTH_NULL;
	next->sym.auth.block_size = 1;
}

static int
read_capabilities(struct mlx5sig_crypto *crypto)
{
	struct mlx5sig_device *device = crypto->device;
	const struct prm_caps *caps = &device->caps;
	const struct prm_crypto_caps *engines = &device->crypto_caps;
	const uint32_t capacity =
		caps->umr_indirect_mkey_disabled ? 0 : mlx5sig_umr_capacity(device, 2);
	struct mlx5sig_crypto_args *args = &crypto->args;

	crypto->has_xts = MLX5SIG_HAS_ENGINE(device, AES_XTS);
	if (args->xts_only)
		device->info.engines &= ~RTE_BIT32(RTE_PMD_MLX5SIG_ENGINE_AES_GCM);
	crypto->has_gcm = MLX5SIG_HAS_ENGINE(device, AES_GCM);
	crypto->max_gcm_size = RTE_BIT32(LOG_MAX_GCM_SIZE);
	if (device->crypto_caps.log_gcm_max_size != 0) /* 0: no limit */
		crypto->max_gcm_size =
			RTE_BIT32(RTE_MIN(device->crypto_caps.log_gcm_max_size, LOG_MAX_GCM_SIZE));
	crypto->has_signatures = device->info.signatures != 0;
	crypto->wrapped_keys = device->info.wrapped_keys;
	if (!crypto->has_xts)
		MLX5SIG_LOG(
			NOTICE, "%s: no AES-XTS: the firmware reports %s", device->name,
			caps->crypto ?
				"none of aes_xts, aes_xts_single_block_le_tweak and aes_xts_multi_block_be_tweak" :
				"no crypto capability");
	if (engines->failed_selftests != 0)
		return MLX5SIG_FAIL(
			EIO, "%s: the adapter's crypto self-tests 0x%x have failed; reset it",
			device->name, engines->failed_selftests);
	if (capacity == 0 || !(crypto->has_xts || crypto->has_gcm || crypto->has_signatures))
		return MLX5SIG_FAIL(
			ENOTSUP,
			"%s: the adapter lacks indirect mkeys, or has neither a cipher nor signatures",
			device->name);
	if (args->max_segments > capacity)
		return MLX5SIG_FAIL(
			EINVAL,
			"%s: device argument max_segs_num=%u: this adapter's WQEs hold at most %u",
			device->name, args->max_segments, capacity);
	if (args->max_segments == 0)
		args->max_segments = capacity;
	crypto->mkey_capacity =
		RTE_MIN(RTE_ALIGN_CEIL(args->max_segments + MLX5SIG_PASS_ENTRIES, PRM_ENTRY_ALIGN),
			capacity);
	list_capabilities(crypto);
	return 0;
}

static int
dev_configure(struct rte_cryptodev *dev __rte_unused,
	      struct rte_cryptodev_config *config __rte_unused)
{
	return 0;
}

static int
dev_start(struct rte_cryptodev *dev)
{
	return mlx5sig_pmd_start(mlx5sig_crypto_of(dev)->device);
}

static void
dev_stop(struct rte_cryptodev *dev)
{
	mlx5sig_pmd_stop(mlx5sig_crypto_of(dev)->device);
}

/* The library leaves the queue pairs, and their table, to the driver. */
static int
dev_close(struct rte_cryptodev *dev)
{
	int ret = 0;

	for (uint16_t id = 0; id < dev->data->nb_queue_pairs && ret == 0; id++)
		ret = mlx5sig_crypto_qp_release(dev, id);
	return ret;
}

static void
dev_infos_get(struct rte_cryptodev *dev, struct rte_cryptodev_info *info)
{
	const struct mlx5sig_crypto *crypto = mlx5sig_crypto_of(dev);

	info->driver_id = dev->driver_id;
	info->feature_flags = dev->feature_flags;
	info->capabilities = crypto->capabilities;
	info->max_nb_queue_pairs = crypto->args.max_queue_pairs;
	info->min_mbuf_headroom_req = crypto->has_gcm ? MLX5SIG_GCM_HEADROOM : 0;
}

static void
stats_get(struct rte_cryptodev *dev, struct rte_cryptodev_stats *stats)
{
	MLX5SIG_PMD_STATS_GET(mlx5sig_crypto_of(dev)->device, stats);
}

static void
stats_reset(struct rte_cryptodev *dev)
{
	mlx5sig_queues_clear_stats(mlx5sig_crypto_of(dev)->device);
}

static unsigned int
session_size(struct rte_cryptodev *dev __rte_unused)
{
	return sizeof(struct mlx5sig_session);
}

static struct rte_cryptodev_ops dev_ops = {
	.dev_configure = dev_configure,
	.dev_start = dev_start,
	.dev_stop = dev_stop,
	.dev_close = dev_close,
	.dev_infos_get = dev_infos_get,
	.stats_get = stats_get,
	.stats_reset = stats_reset,
	.queue_pair_setup = mlx5sig_crypto_qp_setup,
	.queue_pair_release = mlx5sig_crypto_qp_release,
#if MLX5SIG_HAS_QP_RESET
	.queue_pair_reset = mlx5sig_crypto_qp_reset,
#endif
#if MLX5SIG_HAS_QP_ERROR_QUERY
	.queue_pair_event_error_query = mlx5sig_crypto_qp_has_error,
#endif
	.sym_session_get_size = session_size,
	.sym_session_configure = mlx5sig_session_configure,
	.sym_session_clear = mlx5sig_session_clear,
	.sym_get_raw_dp_ctx_size = mlx5sig_raw_context_size,
	.sym_configure_raw_dp_ctx = mlx5sig_raw_configure,
};

static int
create_cryptodev(struct rte_device *shown, struct mlx5sig_crypto *crypto)
{
	struct rte_cryptodev_pmd_init_params params = {
		.private_data_size = sizeof(struct mlx5sig_crypto *),
		.socket_id = (int)crypto->device->args.socket_id,
		.max_nb_queue_pairs = crypto->args.max_queue_pairs,
	};
	struct rte_cryptodev *dev = rte_cryptodev_pmd_create(crypto->device->name, shown, &params);

	if (dev == NULL)
		return MLX5SIG_FAIL(ENOMEM, "%s: cannot make a cryptodev of that name on socket %d",
				    crypto->device->name, params.socket_id);
	*(struct mlx5sig_crypto **)dev->data->dev_private = crypto;
	crypto->dev = dev;
	dev->driver_id = mlx5sig_crypto_driver_id;
	if (crypto->device->args.has_stock_name)
		mlx5sig_crypto_take_stock_name();
	dev->dev_ops = &dev_ops;
	dev->enqueue_burst =
		crypto->args.ipsec_opt ? mlx5sig_ipsec_enqueue_burst : mlx5sig_enqueue_burst;
	dev->dequeue_burst =
		crypto->args.ipsec_opt ? mlx5sig_ipsec_dequeue_burst : mlx5sig_dequeue_burst;
	if (crypto->args.bench_kind != RTE_PMD_MLX5SIG_NONE) {
		dev->enqueue_burst = mlx5sig_bench_enqueue_burst;
		dev->dequeue_burst = mlx5sig_bench_dequeue_burst;
	}
#if MLX5SIG_HAS_QP_DEPTH
	dev->qp_depth_used = mlx5sig_crypto_qp_depth_used;
#endif
	dev->feature_flags =
		RTE_CRYPTODEV_FF_SYMMETRIC_CRYPTO | RTE_CRYPTODEV_FF_SYM_RAW_DP |
		RTE_CRYPTODEV_FF_SYM_OPERATION_CHAINING |
		(crypto->device->info.is_softhca ? 0 : RTE_CRYPTODEV_FF_HW_ACCELERATED) |
		RTE_CRYPTODEV_FF_IN_PLACE_SGL | RTE_CRYPTODEV_FF_OOP_SGL_IN_SGL_OUT |
		RTE_CRYPTODEV_FF_OOP_SGL_IN_LB_OUT | RTE_CRYPTODEV_FF_OOP_LB_IN_SGL_OUT |
		RTE_CRYPTODEV_FF_OOP_LB_IN_LB_OUT | RTE_CRYPTODEV_FF_CIPHER_MULTIPLE_DATA_UNITS |
		(crypto->wrapped_keys ? RTE_CRYPTODEV_FF_CIPHER_WRAPPED_KEY : 0);
	rte_cryptodev_pmd_probing_finish(dev);
	return 0;
}

static void
set_defaults(void *priv)
{
	struct mlx5sig_crypto *crypto = priv;

	crypto->self_test_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	crypto->args.max_queue_pairs =
		RTE_MIN(RTE_MAX(rte_lcore_count(), (unsigned int)DEFAULT_QUEUE_PAIRS),
			(unsigned int)MAX_DEFAULT_QUEUE_PAIRS);
}

static int
create(void *priv, struct mlx5sig_device *device, struct rte_device *shown)
{
	struct mlx5sig_crypto *crypto = priv;
	int ret;

	crypto->device = device;
	mlx5sig_sessions_admit(crypto);
	ret = read_capabilities(crypto);
	if (ret == 0)
		ret = mlx5sig_login(crypto);
	if (ret == 0)
		ret = mlx5sig_crypto_self_test(crypto);
	if (ret == 0) {
		list_capabilities(crypto); /* again, without what is withheld */
		ret = create_cryptodev(shown, crypto);
	}
	return ret;
}

static int
destroy(void *priv)
{
	const struct mlx5sig_crypto *crypto = priv;
	struct rte_cryptodev *dev = crypto->dev;
	void *queue_pairs = dev->data->queue_pairs;
	int ret;

	/* DPDK's tools exit with the device running, and the library would refuse to close it. */
	dev->data->dev_started = 0;
	ret = rte_cryptodev_pmd_destroy(dev);
	if (ret != 0)
		return ret;
	rte_free(queue_pairs);
	if (crypto->device->args.has_stock_name)
		mlx5sig_crypto_return_stock_name();
	return 0;
}

static void
cleanup(void *priv)
{
	mlx5sig_sessions_dismiss(priv);
}

static void
describe(const void *priv, struct mlx5sig_report *report)
{
	const struct mlx5sig_crypto *crypto = priv;
	struct rte_cryptodev_info info = { 0 };

	static_assert(sizeof(crypto->capabilities) <= sizeof(report->capabilities), "they fit");
	dev_infos_get(crypto->dev, &info);
	report->activity.queue_pairs = crypto->dev->data->nb_queue_pairs;
	report->activity.is_started = crypto->dev->data->dev_started;
	report->feature_flags = info.feature_flags;
	report->max_queue_pairs = info.max_nb_queue_pairs;
	report->headroom = info.min_mbuf_headroom_req;
	memcpy(report->capabilities, crypto->capabilities, sizeof(crypto->capabilities));
}

static const struct mlx5sig_pmd pmd = {
	.private_size = sizeof(struct mlx5sig_crypto),
	.usage = MLX5SIG_PMD_USAGE(ARG_TABLE),
	.set_defaults = set_defaults,
	.set_arg = set_arg,
	.create = create,
	.destroy = destroy,
	.cleanup = cleanup,
	.describe = describe,
	.view_ops = &mlx5sig_crypto_view_ops,
};

static int
probe(struct rte_vdev_device *vdev)
{
	return mlx5sig_pmd_probe(&pmd, vdev);
}

static int
remove_device(struct rte_vdev_device *vdev)
{
	return mlx5sig_pmd_remove(&pmd, vdev);
}

static struct rte_vdev_driver vdev_driver = {
	.probe = probe,
	.remove = remove_device,
	.dma_map = mlx5sig_dma_map,
	.dma_unmap = mlx5sig_dma_unmap,
};

static struct cryptodev_driver crypto_driver;

RTE_INIT(offer_hint)
{
	static struct mlx5sig_hint hint = { .driver = "crypto_mlx5sig", .class = "crypto" };

	rte_vdev_add_custom_scan(mlx5sig_pmd_hint, &hint);
}

MLX5SIG_PMD_INFO(crypto_mlx5sig, MLX5SIG_PMD_USAGE(ARG_TABLE));
RTE_PMD_REGISTER_VDEV(crypto_mlx5sig, vdev_driver);
RTE_PMD_REGISTER_CRYPTO_DRIVER(crypto_driver, vdev_driver.driver, mlx5sig_crypto_driver_id)
