/* SPDX-License-Identifier: BSD-3-Clause */

/* The trace log, and the entries in it for commands and other control-path calls. */

#include "dev/trace.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>

#include "prm/prm_names.h"

int mlx5sig_trace_logtype;
static _Thread_local bool is_paused;

void
mlx5sig_trace_pause(bool pauses)
{
	is_paused = pauses;
}

RTE_INIT(register_trace_logtype)
{
	mlx5sig_trace_logtype = rte_log_register_type_and_pick_level(RTE_PMD_MLX5SIG_TRACE_LOG,
								     MLX5SIG_TRACE_LEVEL);
}

bool
mlx5sig_log_record_open(struct mlx5sig_log_record *record)
{
	*record = (struct mlx5sig_log_record){ 0 };
	record->body = open_memstream(&record->text, &record->len);
	return record->body != NULL;
}

void
mlx5sig_log_record_emit(struct mlx5sig_log_record *record, uint32_t level, int type,
			const char *format, ...)
{
	const bool has_body = record->body != NULL && fclose(record->body) == 0;
	char heading[MLX5SIG_LOG_LINE_SIZE];
	va_list values;

	va_start(values, format);
	vsnprintf(heading, sizeof(heading), format, values);
	va_end(values);
	rte_log(level, type, MLX5SIG_LOG_PREFIX "%s\n%s", heading,
		has_body && record->text != NULL ? record->text : "");
	free(record->text);
}

static const char *
result_name(int ret)
{
	return ret == 0 ? "done" : ret == -EREMOTEIO ? "refused" : strerror(-ret);
}

void
mlx5sig_trace_command(const struct mlx5sig_device *device, const struct mlx5sig_mailbox *mailbox,
		      int ret)
{
	const bool has_reply = ret == 0 || ret == -EREMOTEIO;
	struct mlx5sig_log_record record;

	if (!mlx5sig_is_traced(device) || is_paused)
		return;
	if (mlx5sig_log_record_open(&record))
		prm_print_command(record.body, mailbox->in, mailbox->in_len,
				  has_reply ? mailbox->out : NULL, has_reply ? mailbox->out_len : 0,
				  MLX5SIG_TRACE_DECODE_FLAGS);
	mlx5sig_log_record_emit(&record, MLX5SIG_TRACE_LEVEL, mlx5sig_trace_logtype,
				"%s: command %s: %s", device->name,
				prm_command_name(PRM_GET(prm_in, mailbox->in, opcode)),
				result_name(ret));
}

void
mlx5sig_trace_call(const struct mlx5sig_device *device, int ret, const char *format, ...)
{
	char call[MLX5SIG_LOG_LINE_SIZE / 2];
	va_list values;

	if (!mlx5sig_is_traced(device) || is_paused)
		return;
	va_start(values, format);
	vsnprintf(call, sizeof(call), format, values);
	va_end(values);
	mlx5sig_log(MLX5SIG_TRACE_LEVEL, mlx5sig_trace_logtype, "%s: %s: %s", device->name, call,
		    result_name(ret));
}
