/* SPDX-License-Identifier: BSD-3-Clause */

/* softhca's device arguments: it parses them, and the drivers list them. */

#ifndef MLX5SIG_UTIL_SOFT_ARGS_H
#define MLX5SIG_UTIL_SOFT_ARGS_H

#include "util/devargs.h"

#define SOFTHCA_EXECS "inline|thread"
#define SOFTHCA_KEYS "plain|wrapped"

/* softhca's capability page gives positions in these two. */
#define SOFTHCA_MODELS "soft|cx6dx|bf2|bf3"
#define SOFTHCA_CPU_PATHS "portable|aesni|avx2|avx512"

/* In the order of enum softhca_quirk and enum softhca_flaw. */
#define SOFTHCA_QUIRKS "none|tweak_inc_64|no_roce|no_loopback|no_strided|umr_fence|tag_syndrome"
#define SOFTHCA_FLAWS "none|tweak_order|tweak_step|lost_sigerr|crc_seed|unchecked_tag|stale_sums"

/* softhca_config_set() expands the parsers. The PMDs list "trace" among their own arguments. */
/* clang-format off */
#define SOFTHCA_ARG_TABLE(ARG, UNLISTED) \
	ARG("model", SOFTHCA_MODELS, mlx5sig_arg_choice(arg, SOFTHCA_MODELS, &config->model)) \
	ARG("exec", SOFTHCA_EXECS, mlx5sig_arg_choice(arg, SOFTHCA_EXECS, &config->exec_on_thread)) \
	ARG("addr", "<ip>", set_address(config, arg)) \
	ARG("cpu", "auto|" SOFTHCA_CPU_PATHS, set_cpu(config, arg)) \
	ARG("keys", SOFTHCA_KEYS, mlx5sig_arg_choice(arg, SOFTHCA_KEYS, &config->wrapped_keys)) \
	ARG("kek_file", "<file>", set_kek(config, arg)) \
	ARG("credential_file", "<file>", set_credential(config, arg)) \
	ARG("fail_command", "<n>", set_fault(config, arg, PRM_FAULT_COMMAND)) \
	ARG("fail_allocation", "<n>", set_fault(config, arg, PRM_FAULT_ALLOCATION)) \
	ARG("fail_wqe", "<n>", set_fault(config, arg, PRM_FAULT_WQE)) \
	ARG("corrupt_block", "<n>", set_fault(config, arg, PRM_FAULT_CORRUPTION)) \
	ARG("port_down", "<n>|<t>ms", set_fault(config, arg, PRM_FAULT_PORT_DOWN)) \
	ARG("outage_ms", "<t>", mlx5sig_arg_u32(arg, 0, UINT32_MAX, &config->outage_ms)) \
	ARG("remove_device", "<n>|<t>ms", set_fault(config, arg, PRM_FAULT_REMOVAL)) \
	ARG("memlock_kib", "<n>", mlx5sig_arg_u32(arg, 0, UINT32_MAX, &config->memlock_kib)) \
	ARG("strict", "0|1", mlx5sig_arg_u32(arg, 0, 1, &config->strict)) \
	ARG("quirk", SOFTHCA_QUIRKS, mlx5sig_arg_choice(arg, SOFTHCA_QUIRKS, &config->quirk)) \
	ARG("flaw", SOFTHCA_FLAWS, mlx5sig_arg_choice(arg, SOFTHCA_FLAWS, &config->flaw)) \
	UNLISTED("trace", mlx5sig_arg_u32(arg, 0, 1, &config->trace))
/* clang-format on */

#define SOFTHCA_ARGS MLX5SIG_ARGS_USAGE(SOFTHCA_ARG_TABLE)

#endif
