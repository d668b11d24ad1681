/* SPDX-License-Identifier: BSD-3-Clause */

/* Prints a device's capabilities and counters for the show commands. */

#include "shell/describe.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "mlx5/compat.h"
#include <rte_compressdev.h>
#include <rte_cryptodev.h>
#include <rte_pmd_mlx5sig_common.h>

#include "shell/stats.h"

#define LINE_WIDTH 80

void
describe_info(const struct listed_device *device)
{
	struct rte_pmd_mlx5sig_info info;

	printf("%s: %s %u\n", device->name, device->is_compress ? "compressdev" : "cryptodev",
	       device->id);
	printf(LABEL "%s\n", "driver", device->driver);
	if (device->max_queues > 0)
		printf(LABEL "up to %u\n", "queue pairs", device->max_queues);
	if (rte_pmd_mlx5sig_info_get(device->name, &info, sizeof(info)) != 0)
		return;
	if (info.is_softhca)
		printf(LABEL "softhca, model %s, CPU path %s\n", "adapter", info.model,
		       info.cpu_path);
	else
		printf(LABEL "a card\n", "adapter");
	printf(LABEL "%s\n", "keys", info.wrapped_keys ? "wrapped" : "plain");
}

static void
print_flags(const char *label, uint64_t flags, const char *(*name_of)(uint64_t flag))
{
	int column = printf(LABEL, label);

	for (; flags != 0; flags &= flags - 1) {
		const char *name = name_of(flags & -flags);

		if (name == NULL)
			continue;
		if (column + 1 + strlen(name) > LINE_WIDTH)
			column = printf("\n" LABEL, "") - 1;
		column += printf("%s%s", column > LABEL_WIDTH ? " " : "", name);
	}
	puts(column > LABEL_WIDTH ? "" : "none");
}

static void
print_algorithm(const char *name, const struct rte_crypto_param_range *key)
{
	if (key->min == key->max)
		printf(LABEL "keys of %u bytes\n", name, key->min);
	else
		printf(LABEL "keys of %u to %u bytes, in steps of %u\n", name, key->min, key->max,
		       key->increment);
}

static void
print_crypto_caps(const struct listed_device *device)
{
	struct rte_cryptodev_info info;

	rte_cryptodev_info_get(device->id, &info);
	print_flags("features", device->features, rte_cryptodev_get_feature_name);
	for (const struct rte_cryptodev_capabilities *cap = info.capabilities;
	     cap != NULL && cap->op != RTE_CRYPTO_OP_TYPE_UNDEFINED; cap++) {
		if (cap->op != RTE_CRYPTO_OP_TYPE_SYMMETRIC)
			continue;
		if (cap->sym.xform_type == RTE_CRYPTO_SYM_XFORM_CIPHER)
			print_algorithm(rte_cryptodev_get_cipher_algo_string(cap->sym.cipher.algo),
					&cap->sym.cipher.key_size);
		else if (cap->sym.xform_type == RTE_CRYPTO_SYM_XFORM_AEAD)
			print_algorithm(rte_cryptodev_get_aead_algo_string(cap->sym.aead.algo),
					&cap->sym.aead.key_size);
	}
}

static void
print_compress_caps(const struct listed_device *device)
{
	static const struct {
		enum rte_comp_algorithm algorithm;
		const char *name;
	} known[] = { { RTE_COMP_ALGO_DEFLATE, "deflate" }, { RTE_COMP_ALGO_NULL, "null (DMA)" } };

	print_flags("features", device->features, rte_compressdev_get_feature_name);
	for (size_t i = 0; i < RTE_DIM(known); i++) {
		const struct rte_compressdev_capabilities *cap =
			rte_compressdev_capability_get(device->id, known[i].algorithm);

		if (cap != NULL)
			print_flags(known[i].name, cap->comp_feature_flags,
				    rte_comp_get_feature_name);
	}
}

static const char *
engine_name(uint64_t flag)
{
	return rte_pmd_mlx5sig_engine_name(rte_bsf64(flag));
}

static const char *
signature_name(uint64_t flag)
{
	return sig_kind_name(rte_bsf64(flag));
}

void
describe_caps(const struct listed_device *device)
{
	struct rte_pmd_mlx5sig_info info;

	printf("%s:\n", device->name);
	if (rte_pmd_mlx5sig_info_get(device->name, &info, sizeof(info)) == 0) {
		print_flags("engines", info.engines, engine_name);
		print_flags("signatures", info.signatures, signature_name);
	}
	if (device->is_compress)
		print_compress_caps(device);
	else
		print_crypto_caps(device);
}

static void
print_driver_stats(uint64_t enqueued, uint64_t dequeued, uint64_t errors)
{
	printf(LABEL "enqueued %" PRIu64 ", dequeued %" PRIu64 ", errors %" PRIu64 "\n", "driver",
	       enqueued, dequeued, errors);
}

void
describe_stats(const struct listed_device *device)
{
	struct rte_pmd_mlx5sig_counters counters;
	struct rte_compressdev_stats compress = { 0 };
	struct rte_cryptodev_stats crypto = { 0 };

	if (device->is_compress && rte_compressdev_stats_get(device->id, &compress) == 0)
		print_driver_stats(compress.enqueued_count, compress.dequeued_count,
				   compress.enqueue_err_count + compress.dequeue_err_count);
	if (!device->is_compress && rte_cryptodev_stats_get(device->id, &crypto) == 0)
		print_driver_stats(crypto.enqueued_count, crypto.dequeued_count,
				   crypto.enqueue_err_count + crypto.dequeue_err_count);
	if (device->is_ours &&
	    rte_pmd_mlx5sig_counters_get(device->name, &counters, sizeof(counters)) == 0)
		printf(LABEL "doorbells %" PRIu64 ", signature errors %" PRIu64
			     ", recoveries %" PRIu64 "\n",
		       "adapter", counters.doorbells, counters.signature_errors,
		       counters.recoveries);
}
