/* SPDX-License-Identifier: BSD-3-Clause */

#include "dev/trace.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>

#include "decode/prm_decode.h"
#include "prm/prm_names.h"

#define DECODE_FLAGS (PRM_DECODE_HIDE_SECRETS | PRM_DECODE_BRIEF)
#define TRACE_LEVEL RTE_LOG_INFO

static int trace_logtype;
static _Thread_local bool is_paused;

void
mlx5sig_trace_pause(bool pauses)
{
	is_paused = pauses;
}

RTE_INIT(register_trace_logtype)
{
	trace_logtype =
		rte_log_register_type_and_pick_level(RTE_PMD_MLX5SIG_TRACE_LOG, TRACE_LEVEL);
}

/* A heading and what the decoder prints below it. As one message, other cores cannot cut in. */
struct record {
	FILE *body;
	char *text;
	size_t len;
};

/* Without memory the heading still goes out. */
static bool
record_open(struct record *record)
{
	*record = (struct record){ 0 };
	record->body = open_memstream(&record->text, &record->len);
	return record->body != NULL;
}

static void __rte_format_printf(4, 5)
	record_log(struct record *record, uint32_t level, int type, const char *format, ...)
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
	struct record record;

	if (!mlx5sig_is_traced(device) || is_paused)
		return;
	if (record_open(&record))
		prm_print_command(record.body, mailbox->in, mailbox->in_len,
				  has_reply ? mailbox->out : NULL, has_reply ? mailbox->out_len : 0,
				  DECODE_FLAGS);
	record_log(&record, TRACE_LEVEL, trace_logtype, "%s: command %s: %s", device->name,
		   prm_command_name(PRM_GET(prm_in, mailbox->in, opcode)), result_name(ret));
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
	mlx5sig_log(TRACE_LEVEL, trace_logtype, "%s: %s: %s", device->name, call, result_name(ret));
}

static const uint8_t *
wqebb_at(const struct mlx5sig_sq *sq, uint32_t position)
{
	return sq->ring + (position * PRM_WQEBB_SIZE & sq->offset_mask);
}

static uint32_t
wqebbs_at(const struct mlx5sig_sq *sq, uint32_t position)
{
	return RTE_MAX(prm_wqebbs(PRM_GET(prm_ctrl, wqebb_at(sq, position), ds_count)), 1u);
}

static void
print_wqe(FILE *out, const struct mlx5sig_sq *sq, uint32_t position)
{
	const size_t ds_count = PRM_GET(prm_ctrl, wqebb_at(sq, position), ds_count);
	const uint32_t wqebbs = wqebbs_at(sq, position);
	uint8_t wqe[PRM_MAX_WQEBBS][PRM_WQEBB_SIZE];

	for (uint32_t i = 0; i < wqebbs; i++)
		memcpy(wqe[i], wqebb_at(sq, position + i), PRM_WQEBB_SIZE);
	prm_print_wqe(out, wqe, ds_count * PRM_DS_SIZE, DECODE_FLAGS);
	/* A UMR holds a key tag. */
	explicit_bzero(wqe, sizeof(wqe));
}

void
mlx5sig_trace_wqes(const struct mlx5sig_queue *queue, uint32_t first)
{
	const struct mlx5sig_sq *sq = &queue->hw.sq;

	for (uint32_t at = first; (int32_t)(sq->head - at) > 0; at += wqebbs_at(sq, at)) {
		struct record record;

		if (record_open(&record))
			print_wqe(record.body, sq, at);
		record_log(&record, TRACE_LEVEL, trace_logtype, "%s: queue pair %u: posts WQE %u",
			   queue->device->name, queue->id, at & UINT16_MAX);
	}
	mlx5sig_log(TRACE_LEVEL, trace_logtype, "%s: queue pair %u: rings the doorbell",
		    queue->device->name, queue->id);
}

void
mlx5sig_trace_cqes(const struct mlx5sig_queue *queue, uint32_t first)
{
	const struct mlx5sig_cq *cq = &queue->hw.cq;

	for (uint32_t at = first; at != cq->consumer; at++) {
		struct record record;

		if (record_open(&record))
			prm_print_cqe(record.body, mlx5sig_cq_entry(cq, at), PRM_CQE_SIZE,
				      DECODE_FLAGS);
		record_log(&record, TRACE_LEVEL, trace_logtype, "%s: queue pair %u: takes CQE %u",
			   queue->device->name, queue->id, at);
	}
}

void
mlx5sig_log_error_cqe(const struct mlx5sig_queue *queue, uint32_t level,
		      const struct prm_error_cqe *cqe, const char *words)
{
	const struct mlx5sig_sq *sq = &queue->hw.sq;
	struct record record = { 0 };

	/* An index into the middle of a WQE would show its secrets under other names. */
	for (uint32_t at = queue->wqe_tail; (int32_t)(sq->head - at) > 0; at += wqebbs_at(sq, at))
		if ((at & UINT16_MAX) == cqe->wqe_index && record_open(&record))
			print_wqe(record.body, sq, at);
	record_log(
		&record, level, MLX5SIG_LOGTYPE,
		"%s: queue pair %u: WQE %u (%s): %s (syndrome 0x%02x, vendor 0x%02x); restarting the QP",
		queue->device->name, queue->id, cqe->wqe_index, prm_opcode_name(cqe->wqe_opcode),
		words, cqe->syndrome, cqe->vendor_syndrome);
}

void
mlx5sig_log_signature_cqe(const struct mlx5sig_queue *queue, uint32_t level, const uint8_t *cqe)
{
	struct record record;

	if (record_open(&record))
		prm_print_cqe(record.body, cqe, PRM_CQE_SIZE, DECODE_FLAGS);
	record_log(&record, level, MLX5SIG_LOGTYPE,
		   "%s: queue pair %u: a signature check has failed", queue->device->name,
		   queue->id);
}
