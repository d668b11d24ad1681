/* SPDX-License-Identifier: BSD-3-Clause */

/* doctor: what this machine has and lacks. The findings are JSON, from which the text follows. */

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "mlx5/compat.h"
#include <rte_bitops.h>
#include <rte_bus_vdev.h>
#include <rte_kvargs.h>
#include <rte_pmd_mlx5sig_common.h>
#include <rte_version.h>

#include "cli/commands.h"
#include "cli/report.h"
#include "cmd/cards.h"
#include "dev/dpdk_device.h"
#include "dev/eal.h"

#define PROBE_NAME "doctor"
#define ROW "  %-17s"

struct findings {
	json_t *adapters;
	json_t *missing;
	unsigned int cards;
	const char *named_card; /* By --devargs, which makes it the first adapter; or NULL. */
};

static const char *const drivers[] = { CRYPTO_DRIVER, COMPRESS_DRIVER };

static const char *const card_advice[] = {
	[RTE_PMD_MLX5SIG_ENGINE_AES_XTS] =
		"use a crypto-enabled ConnectX-6 Dx, BlueField-2 or later",
	[RTE_PMD_MLX5SIG_ENGINE_AES_GCM] = "use a crypto-enabled BlueField-3",
	[RTE_PMD_MLX5SIG_ENGINE_DMA] = "use a BlueField-2 or BlueField-3",
	[RTE_PMD_MLX5SIG_ENGINE_COMPRESS_DEFLATE] = "use a BlueField-2",
	[RTE_PMD_MLX5SIG_ENGINE_DECOMPRESS_DEFLATE] = "use a BlueField-2 or BlueField-3",
	[RTE_PMD_MLX5SIG_ENGINE_DECOMPRESS_LZ4] = "use a BlueField-3",
};

static const char *
text_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

/* The first advice on a thing counts. */
static void
add_missing(struct findings *findings, const char *where, const char *what, const char *advice)
{
	json_t *entry;
	size_t i;

	json_array_foreach(findings->missing, i, entry)
		if (strcmp(text_of(entry, "where"), where) == 0 &&
		    strcmp(text_of(entry, "what"), what) == 0)
			return;
	json_array_append_new(findings->missing, json_pack("{ss ss ss}", "where", where, "what",
							   what, "advice", advice));
}

static void
set_text(json_t *object, const char *key, const char *text)
{
	if (text[0] != '\0')
		json_object_set_new(object, key, json_string(text));
}

static const char *
engine_advice(const struct rte_pmd_mlx5sig_info *info, unsigned int engine)
{
	if (engine == RTE_PMD_MLX5SIG_ENGINE_AES_GCM && info->wrapped_keys)
		return "use an adapter that takes plain keys: GCM has no wrapped ones";
	if (info->is_softhca)
		return "leave out model=: the default has every engine";
	return engine < RTE_DIM(card_advice) ? card_advice[engine] : "use softhca";
}

static json_t *
list_engines(struct findings *findings, const char *name, const struct rte_pmd_mlx5sig_info *info)
{
	json_t *list = json_array();
	const char *word;

	for (unsigned int engine = 0; (word = rte_pmd_mlx5sig_engine_name(engine)) != NULL;
	     engine++)
		if (info->engines & RTE_BIT32(engine))
			json_array_append_new(list, json_string(word));
		else
			add_missing(findings, name, word, engine_advice(info, engine));
	return list;
}

static json_t *
list_signatures(struct findings *findings, const char *name,
		const struct rte_pmd_mlx5sig_info *info)
{
	json_t *list = json_array();

	for (unsigned int kind = RTE_PMD_MLX5SIG_T10DIF; sig_kind_name(kind) != NULL; kind++)
		if (info->signatures & RTE_BIT32(kind))
			json_array_append_new(list, json_string(sig_kind_name(kind)));
		else
			add_missing(findings, name, sig_kind_name(kind),
				    "update the firmware, or use a later card");
	return list;
}

static void
describe(struct findings *findings, json_t *adapter, const char *name,
	 const struct rte_pmd_mlx5sig_info *info)
{
	set_text(adapter, "kind", info->is_softhca ? "softhca" : "card");
	set_text(adapter, "model", info->model);
	set_text(adapter, "cpu_path", info->cpu_path);
	set_text(adapter, "key_mode", info->wrapped_keys ? "wrapped" : "plain");
	json_object_set_new(adapter, "engines", list_engines(findings, name, info));
	json_object_set_new(adapter, "signatures", list_signatures(findings, name, info));
	if (strcmp(info->cpu_path, "portable") == 0)
		add_missing(
			findings, name, "one-pass encryption and signing",
			"use an x86 CPU with AES-NI and AVX2, and leave out cpu=; in a virtual machine, pass the host's CPU through");
	else if (strcmp(info->cpu_path, "aesni") == 0)
		add_missing(
			findings, name, "the wide AES paths",
			"only speed depends on them: use a CPU with VAES (Ice Lake, Zen 3 or later), and leave out cpu=");
}

/* A driver's messages begin with the device's name, which here means nothing to the user. */
static const char *
refusal(int error)
{
	const char *reason = eal_reason(error);
	const char *name_end = strstr(reason, PROBE_NAME ": ");

	return name_end != NULL ? name_end + strlen(PROBE_NAME ": ") : reason;
}

static void
note_withheld(struct findings *findings, const char *name, json_t *list)
{
	struct rte_pmd_mlx5sig_withheld withheld;

	for (unsigned int i = 0; rte_pmd_mlx5sig_withheld_get(PROBE_NAME, i, &withheld) == 0; i++) {
		char advice[2 * sizeof(withheld.reason)];

		snprintf(
			advice, sizeof(advice),
			"it is withheld, as the adapter failed its self-test (%s); update the firmware, or use another adapter",
			withheld.reason);
		add_missing(findings, name, withheld.feature, advice);
		json_array_append_new(list, json_string(withheld.feature));
	}
}

/* Lets each driver try the adapter. Gives the first refusal if none takes it, or else NULL. */
static const char *
probe(struct findings *findings, json_t *adapter, const char *name, const char *devargs)
{
	json_t *takers = json_array(), *refusals = json_object(), *withheld = json_array();
	struct rte_pmd_mlx5sig_info info = { 0 }, own;

	for (size_t i = 0; i < RTE_DIM(drivers); i++) {
		char vdev[64];
		int ret;

		snprintf(vdev, sizeof(vdev), "%s_" PROBE_NAME, drivers[i]);
		eal_forget_reason();
		ret = rte_vdev_init(vdev, devargs);
		/* That would say nothing about the adapter. */
		if (ret == -ENOMEM || ret == -EMFILE || ret == -ENFILE)
			report_error("cannot create the device: %s", refusal(-ret));
		if (ret != 0) {
			json_object_set_new(refusals, drivers[i], report_text("%s", refusal(-ret)));
			continue;
		}
		rte_pmd_mlx5sig_info_get(PROBE_NAME, &own, sizeof(own));
		if (json_array_size(takers) == 0)
			info = own;
		/* Each driver tests only the engines that it uses. */
		info.engines &= own.engines;
		note_withheld(findings, name, withheld);
		json_array_append_new(takers, json_string(drivers[i]));
		rte_vdev_uninit(vdev);
	}
	json_object_set_new(adapter, "withheld", withheld);
	if (json_array_size(takers) != 0)
		describe(findings, adapter, name, &info);
	json_object_set_new(adapter, "drivers", takers);
	json_object_set_new(adapter, "refusals", refusals);
	return json_array_size(takers) == 0 ?
		       json_string_value(json_object_get(refusals, drivers[0])) :
		       NULL;
}

static json_t *
add_adapter(struct findings *findings, const char *name)
{
	json_t *adapter = json_pack("{ss}", "name", name);

	json_array_append_new(findings->adapters, adapter);
	return adapter;
}

/* A PCI address may be given without its domain. */
static bool
is_named(const struct card *card, const char *name)
{
	const char *after_domain = strchr(card->pci, ':');

	return name != NULL &&
	       (strcmp(card->ibdev, name) == 0 || strcasecmp(card->pci, name) == 0 ||
		(after_domain != NULL && strcasecmp(after_domain + 1, name) == 0));
}

static void
examine_card(const struct card *card, void *context)
{
	struct findings *findings = context;
	const char *name = card->ibdev[0] != '\0' ? card->ibdev : card->pci;
	const bool is_probed = is_named(card, findings->named_card);
	json_t *adapter =
		is_probed ? json_array_get(findings->adapters, 0) : add_adapter(findings, name);
	char devargs[sizeof(card->ibdev) + 32];
	const char *reason;

	findings->cards++;
	set_text(adapter, "pci", card->pci);
	set_text(adapter, "kernel_driver", card->kernel_driver);
	set_text(adapter, "firmware", card->firmware);
	if (is_probed)
		return;
	set_text(adapter, "kind", "card");
	if (card->ibdev[0] == '\0') {
		add_missing(findings, name, "an RDMA device",
			    strcmp(card->kernel_driver, "mlx5_core") == 0 ?
				    "run modprobe mlx5_ib" :
				    "bind it to the kernel's mlx5_core, and run modprobe mlx5_ib");
		return;
	}
	snprintf(devargs, sizeof(devargs), "ibdev=%s,name=" PROBE_NAME, card->ibdev);
	reason = probe(findings, adapter, name, devargs);
	if (reason != NULL)
		add_missing(findings, name, "a driver that takes it", reason);
}

static int
examine_first(struct findings *findings, const char *user_args)
{
	const char *name = findings->named_card != NULL ? findings->named_card : "softhca";
	const char *reason;
	char *devargs;

	if (asprintf(&devargs, "%s,name=" PROBE_NAME, user_args) < 0)
		return FAIL("out of memory");
	reason = probe(findings, add_adapter(findings, name), name, devargs);
	free(devargs);
	return reason == NULL ? 0 : FAIL("cannot create the device: %s", reason);
}

static const char *
card_named_by(const struct rte_kvargs *args)
{
	const char *ibdev = rte_kvargs_get(args, "ibdev");

	return ibdev != NULL ? ibdev : rte_kvargs_get(args, "pci");
}

static void
print_member(const char *key, json_t *value)
{
	const char *driver;
	json_t *item;
	size_t i;

	if (json_is_string(value))
		printf(ROW "%s\n", key, json_string_value(value));
	json_object_foreach(value, driver, item)
		printf(ROW "%s: %s\n", "refused by", driver, json_string_value(item));
	if (json_array_size(value) == 0)
		return;
	printf(ROW, key);
	json_array_foreach(value, i, item)
		printf("%s%s", i == 0 ? "" : " ", json_string_value(item));
	putchar('\n');
}

static void
print_findings(const struct findings *findings)
{
	json_t *entry, *value;
	const char *key;
	size_t i;

	printf("mlx5sig %s on %s\n", MLX5SIG_VERSION, rte_version());
	json_array_foreach(findings->adapters, i, entry) {
		printf("\nAdapter %s\n", text_of(entry, "name"));
		json_object_foreach(entry, key, value)
			if (strcmp(key, "name") != 0)
				print_member(key, value);
	}
	json_array_foreach(findings->missing, i, entry)
		printf("%s%s lacks %s:\n  %s\n", i == 0 ? "\n" : "", text_of(entry, "where"),
		       text_of(entry, "what"), text_of(entry, "advice"));
	putchar('\n');
}

static void
examine_machine(struct findings *findings)
{
	cards_for_each(examine_card, findings);
	if (findings->cards == 0)
		add_missing(
			findings, "this machine", "an mlx5 card",
			"softhca needs none; if there is one, pass it through to this virtual machine or container");
#if !MLX5SIG_HAS_LZ4
	add_missing(findings, "DPDK", "LZ4 in compressdev", "build with DPDK 23.03 or later");
#endif
}

void
command_doctor(const struct options *options)
{
	const char *devargs = options->device.devargs != NULL ? options->device.devargs : "";
	struct rte_kvargs *args = rte_kvargs_parse(devargs, NULL);
	struct findings findings = { json_array(), json_array(),
				     .named_card = card_named_by(args) };

	if (eal_start(&options->device) == 0 && examine_first(&findings, devargs) == 0) {
		examine_machine(&findings);
		if (!options->json)
			print_findings(&findings);
		report_result(json_pack("{ss ss sO sO}", "version", MLX5SIG_VERSION, "dpdk",
					rte_version(), "adapters", findings.adapters, "missing",
					findings.missing),
			      "Ready to run. Adapters: %zu. Things missing: %zu.",
			      json_array_size(findings.adapters),
			      json_array_size(findings.missing));
	}
	eal_stop();
	rte_kvargs_free(args);
	json_decref(findings.adapters);
	json_decref(findings.missing);
}
