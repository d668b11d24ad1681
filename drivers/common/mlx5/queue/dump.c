/* SPDX-License-Identifier: BSD-3-Clause */

/* Decodes the WQEs and CQEs of a queue for the log: all when tracing, and those that fail. */

#include "queue/dump.h"

#include "dev/trace.h"
#include "prm/prm_names.h"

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
	prm_print_wqe(out, wqe, ds_count * PRM_DS_SIZE, MLX5SIG_TRACE_DECODE_FLAGS);
	/* A UMR holds a key tag. */
	explicit_bzero(wqe, sizeof(wqe));
}

void
mlx5sig_trace_wqes(const struct mlx5sig_queue *queue, uint32_t first)
{
	const struct mlx5sig_sq *sq = &queue->hw.sq;

	for (uint32_t at = first; (int32_t)(sq->head - at) > 0; at += wqebbs_at(sq, at)) {
		struct mlx5sig_log_record record;

		if (mlx5sig_log_record_open(&record))
			print_wqe(record.body, sq, at);
		mlx5sig_log_record_emit(&record, MLX5SIG_TRACE_LEVEL, mlx5sig_trace_logtype,
					"%s: queue pair %u: posts WQE %u", queue->device->name,
					queue->id, at & UINT16_MAX);
	}
	mlx5sig_log(MLX5SIG_TRACE_LEVEL, mlx5sig_trace_logtype,
		    "%s: queue pair %u: rings the doorbell", queue->device->name, queue->id);
}

void
mlx5sig_trace_cqes(const struct mlx5sig_queue *queue, uint32_t first)
{
	const struct mlx5sig_cq *cq = &queue->hw.cq;

	for (uint32_t at = first; at != cq->consumer; at++) {
		struct mlx5sig_log_record record;

		if (mlx5sig_log_record_open(&record))
			prm_print_cqe(record.body, mlx5sig_cq_entry(cq, at), PRM_CQE_SIZE,
				      MLX5SIG_TRACE_DECODE_FLAGS);
		mlx5sig_log_record_emit(&record, MLX5SIG_TRACE_LEVEL, mlx5sig_trace_logtype,
					"%s: queue pair %u: takes CQE %u", queue->device->name,
					queue->id, at);
	}
}

void
mlx5sig_log_error_cqe(const struct mlx5sig_queue *queue, uint32_t level,
		      const struct prm_error_cqe *cqe, const char *reason)
{
	const struct mlx5sig_sq *sq = &queue->hw.sq;
	struct mlx5sig_log_record record = { 0 };

	/* Walk from a known WQE: decoding from the middle of one could print its key tag. */
	for (uint32_t at = queue->wqe_tail; (int32_t)(sq->head - at) > 0; at += wqebbs_at(sq, at))
		if ((at & UINT16_MAX) == cqe->wqe_index && mlx5sig_log_record_open(&record))
			print_wqe(record.body, sq, at);
	mlx5sig_log_record_emit(
		&record, level, MLX5SIG_LOGTYPE,
		"%s: queue pair %u: WQE %u (%s): %s (syndrome 0x%02x, vendor 0x%02x); restarting the QP",
		queue->device->name, queue->id, cqe->wqe_index, prm_opcode_name(cqe->wqe_opcode),
		reason, cqe->syndrome, cqe->vendor_syndrome);
}

void
mlx5sig_log_signature_cqe(const struct mlx5sig_queue *queue, uint32_t level, const uint8_t *cqe)
{
	struct mlx5sig_log_record record;

	if (mlx5sig_log_record_open(&record))
		prm_print_cqe(record.body, cqe, PRM_CQE_SIZE, MLX5SIG_TRACE_DECODE_FLAGS);
	mlx5sig_log_record_emit(&record, level, MLX5SIG_LOGTYPE,
				"%s: queue pair %u: a signature check has failed",
				queue->device->name, queue->id);
}
