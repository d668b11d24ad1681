/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Which adapter a test's devices are on. Tests describe theirs by softhca's device arguments. Under
 * softhca-run these go to the launcher's adapter, which starts anew with the first device. A card
 * is what it is.
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rte_bus_vdev.h>
#include <rte_dev.h>
#include <rte_string_fns.h>

#include "harness.h"
#include "util/soft_args.h"

#define ARGS_SIZE 1024

bool
harness_owns_adapters(void)
{
	return getenv("MLX5SIG_TEST_IBDEV") == NULL;
}

unsigned int
harness_rounds(unsigned int rounds)
{
	return harness_owns_adapters() ? rounds : rounds / 10;
}

static bool
is_on_card(void)
{
	return !harness_owns_adapters() && getenv("MLX5SIG_TEST_STEERS_SOFTHCA") == NULL;
}

void
harness_skip_if(bool condition, const char *reason, const char *subject)
{
	if (!condition)
		return;
	print_message("skipped: %s %s\n", reason, subject);
	skip();
}

void
harness_need_own_adapters(const char *why)
{
	harness_skip_if(!harness_owns_adapters(), "it needs the driver's own softhca, to", why);
}

void
harness_skip_if_card_lacks(bool lacks, const char *what)
{
	harness_skip_if(lacks && is_on_card(), "the card lacks something:", what);
}

static bool
has_key(const char *pair, const char *keys)
{
	char key[ARGS_SIZE];

	snprintf(key, sizeof(key), " %.*s=", (int)strcspn(pair, "="), pair);
	return strstr(keys, key) != NULL;
}

static void
append(char list[ARGS_SIZE], const char *pair)
{
	rte_strlcat(list, list[0] != '\0' ? "," : "", ARGS_SIZE);
	assert_true(rte_strlcat(list, pair, ARGS_SIZE) < ARGS_SIZE);
}

static bool
any_device_exists(void)
{
	struct rte_dev_iterator iterator;
	struct rte_device *device;

	RTE_DEV_FOREACH(device, "bus=vdev", &iterator)
	return true;
	return false;
}

int
harness_vdev_init(const char *name, const char *args)
{
	char given[ARGS_SIZE], driver[ARGS_SIZE], soft[ARGS_SIZE] = "", *rest;
	const char *running = getenv("SOFTHCA_DEVARGS");
	/* A test that goes through models and exec modes holds for any adapter. */
	const bool any_model = args != NULL && strstr(args, "exec=") != NULL;
	int ret;

	if (harness_owns_adapters())
		return rte_vdev_init(name, args);
	snprintf(driver, sizeof(driver), "ibdev=%s", getenv("MLX5SIG_TEST_IBDEV"));
	rte_strscpy(given, args != NULL ? args : "", sizeof(given));
	for (char *pair = strtok_r(given, ",", &rest); pair != NULL;
	     pair = strtok_r(NULL, ",", &rest))
		if (!has_key(pair, " " SOFTHCA_ARGS))
			append(driver, pair);
		else if (!has_key(pair, is_on_card() && any_model ? " exec= model=" : " exec="))
			append(soft, pair);
	if (is_on_card()) {
		harness_skip_if(soft[0] != '\0', "it needs softhca with", soft);
	} else {
		harness_skip_if(any_device_exists() &&
					strcmp(soft, running != NULL ? running : "") != 0,
				"it needs a second adapter, with", soft);
		setenv("SOFTHCA_DEVARGS", soft, 1);
	}
	ret = rte_vdev_init(name, driver);
	harness_skip_if_card_lacks(ret == -ENOTSUP, log_text());
	return ret;
}
