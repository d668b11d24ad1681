/* SPDX-License-Identifier: BSD-3-Clause */

/* DMA, compression and decompression as MMO WQEs. */

#include "exec/mmo.h"

#define DEFAULT_LEVEL 6

static bool
open_codec(struct shca_qp *qp, const struct prm_ctrl *ctrl, const struct shca_mmo_engine *engine,
	   struct shca_mmo *mmo)
{
	if (!shca_mmo_open(qp, ctrl, engine, mmo))
		return false;
	if (mmo->source_length != 0 && mmo->destination_length != 0)
		return true;
	shca_note_failure(qp, "a count of 0 means 2 GiB, which exceeds the %s engine's 2^%u",
			  engine->name, engine->log_max_size);
	return shca_set_syndrome(qp, PRM_SYNDROME_LOCAL_LENGTH);
}

static bool
overlaps(const struct shca_codec_job *job)
{
	const uintptr_t src = (uintptr_t)job->src, dst = (uintptr_t)job->dst;

	return src < dst + job->room && dst < src + job->length;
}

/* The codecs need contiguous buffers that do not overlap. Any other goes through the workspace. */
static bool
begin_job(struct shca_qp *qp, struct shca_mmo *mmo, uint32_t room, struct shca_codec_job *job)
{
	struct shca_cursor source = mmo->source, destination = mmo->destination;

	*job = (struct shca_codec_job){
		.src = shca_cursor_take_all(&source, mmo->source_length),
		.dst = shca_cursor_take_all(&destination, room),
		.length = mmo->source_length,
		.room = room,
	};
	if (qp->sq.cut_short || (job->src != NULL && overlaps(job)))
		job->dst = NULL;
	if (!shca_mmo_reserve(qp, job->src == NULL ? job->length : 0, job->dst == NULL ? room : 0))
		return false;
	job->src = shca_cursor_view(&mmo->source, job->length, qp->ws.gathered.memory);
	if (job->dst == NULL)
		job->dst = qp->ws.staged.memory;
	return true;
}

/* Bad data or a short buffer: the driver reads the cause from the metadata or the error CQE. */
static bool
fail_job(struct shca_qp *qp, const struct shca_mmo *mmo, enum shca_codec_result result)
{
	static const uint8_t syndromes[] = {
		[SHCA_CODEC_NO_ROOM] = PRM_CODEC_NO_ROOM,
		[SHCA_CODEC_TRUNCATED] = PRM_CODEC_TRUNCATED,
		[SHCA_CODEC_CORRUPT] = PRM_CODEC_CORRUPT,
	};

	PRM_SET(prm_mmo_result_v1, mmo->metadata, syndrome, syndromes[result]);
	qp->failure = (struct shca_failure){
		.syndrome = PRM_SYNDROME_LOCAL_QP_OPERATION,
		.vendor_syndrome = PRM_VENDOR_SYNDROME_CODEC,
		.hardware_syndrome = syndromes[result],
		.is_result = true,
	};
	return false;
}

/* The sums are of the uncompressed bytes, and are always made. */
static bool
finish_job(struct shca_qp *qp, struct shca_mmo *mmo, const struct shca_codec_job *job,
	   const uint8_t *plain, uint32_t plain_length, uint32_t xxhash32)
{
	const struct shca_sums sums = shca_sum(qp->ws.codecs, plain, plain_length);

	if (job->dst == qp->ws.staged.memory)
		shca_cursor_write(&mmo->destination, job->dst, job->produced >> qp->sq.cut_short);
	qp->sq.byte_count = job->produced;
	if (qp->hca->config.flaw == SOFTHCA_FLAW_STALE_SUMS)
		return true;
	if (prm_has_result_v2(&qp->hca->caps))
		PRM_STORE(prm_mmo_result_v2, mmo->metadata, .produced = job->produced,
			  .crc32 = sums.crc32, .adler32 = sums.adler32, .crc32c = sums.crc32c,
			  .xxhash32 = xxhash32);
	else
		PRM_STORE(prm_mmo_result_v1, mmo->metadata, .produced = job->produced,
			  .crc32 = sums.crc32, .adler32 = sums.adler32);
	return true;
}

bool
shca_execute_dma(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	const struct prm_caps *caps = &qp->hca->caps;
	const struct shca_mmo_engine engine = {
		.name = "DMA",
		.on_any_qp = caps->dma_mmo_sq,
		.on_mmo_qp = caps->dma_mmo_qp,
		.log_max_size = caps->log_dma_mmo_size,
		.metadata_size = PRM_DMA_METADATA_SIZE,
	};
	struct shca_codec_job job;
	struct shca_mmo mmo;

	if (!open_codec(qp, ctrl, &engine, &mmo))
		return false;
	if (mmo.destination_length < mmo.source_length)
		return fail_job(qp, &mmo, SHCA_CODEC_NO_ROOM);
	if (!begin_job(qp, &mmo, mmo.source_length, &job))
		return false;
	memcpy(job.dst, job.src, job.length);
	job.produced = job.length;
	return finish_job(qp, &mmo, &job, job.dst, job.produced, 0);
}

static bool
read_deflate_options(struct shca_qp *qp, const struct shca_mmo *mmo,
		     struct shca_deflate_options *options)
{
	const struct prm_compress_params params = prm_compress_params_load(mmo->params);
	const unsigned int top_level = qp->hca->soft_caps.compress_levels ? PRM_MAX_LEVEL : 0;

	if (params.log_block < qp->hca->caps.compress_min_block_size)
		return SHCA_REFUSE(qp, "blocks of 2^%u bytes are below the engine's 2^%u",
				   params.log_block, qp->hca->caps.compress_min_block_size);
	if (params.level > top_level)
		return SHCA_REFUSE(qp, "level %u is above this model's %u", params.level,
				   top_level);
	*options = (struct shca_deflate_options){
		.level = params.level != 0 ? params.level : DEFAULT_LEVEL,
		.log_window = MIN(PRM_MIN_LOG_WINDOW + params.log_window_kib, PRM_MAX_LOG_WINDOW),
		.log_block = params.log_block,
		.dynamic = params.codes != PRM_CODES_FIXED,
	};
	return true;
}

bool
shca_execute_compress(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	const struct prm_caps *caps = &qp->hca->caps;
	const struct shca_mmo_engine engine = {
		.name = "compress",
		.on_any_qp = caps->compress_mmo_sq,
		.on_mmo_qp = caps->compress_mmo_qp,
		.log_max_size = caps->log_compress_mmo_size,
		.metadata_size = PRM_CODEC_METADATA_SIZE,
	};
	struct shca_deflate_options options;
	enum shca_codec_result result;
	struct shca_codec_job job;
	struct shca_mmo mmo;

	if (!open_codec(qp, ctrl, &engine, &mmo) || !read_deflate_options(qp, &mmo, &options) ||
	    !begin_job(qp, &mmo, mmo.destination_length, &job))
		return false;
	result = shca_deflate(qp->ws.codecs, &options, &job);
	if (result != SHCA_CODEC_DONE)
		return fail_job(qp, &mmo, result);
	return finish_job(qp, &mmo, &job, job.src, job.length, 0);
}

static bool
decodes(const struct prm_caps *caps, const struct prm_decompress_params *params)
{
	if (params->format == PRM_STREAM_DEFLATE)
		return prm_has_inflate(caps);
	return params->format == PRM_STREAM_LZ4 &&
	       ((params->lz4_framing == PRM_LZ4_DATA_ONLY && caps->lz4_data_only) ||
		(params->lz4_framing == PRM_LZ4_NO_CHECKSUM && caps->lz4_no_checksum) ||
		(params->lz4_framing == PRM_LZ4_CHECKSUM && caps->lz4_checksum));
}

bool
shca_execute_decompress(struct shca_qp *qp, const struct prm_ctrl *ctrl)
{
	static const enum shca_lz4_framing framings[] = {
		[PRM_LZ4_DATA_ONLY] = SHCA_LZ4_BARE,
		[PRM_LZ4_NO_CHECKSUM] = SHCA_LZ4_BLOCKS,
		[PRM_LZ4_CHECKSUM] = SHCA_LZ4_CHECKED_BLOCKS,
	};
	const struct prm_caps *caps = &qp->hca->caps;
	const struct shca_mmo_engine engine = {
		.name = "decompress",
		.on_any_qp = caps->decompress_mmo_sq,
		.on_mmo_qp = prm_decompresses_on_mmo_qp(caps),
		.log_max_size = caps->log_decompress_mmo_size,
		.metadata_size = PRM_CODEC_METADATA_SIZE,
	};
	struct prm_decompress_params params;
	enum shca_codec_result result;
	struct shca_codec_job job;
	struct shca_mmo mmo;
	bool is_lz4;

	if (!open_codec(qp, ctrl, &engine, &mmo))
		return false;
	params = prm_decompress_params_load(mmo.params);
	if (!decodes(caps, &params))
		return SHCA_REFUSE(qp, "this model does not decompress format %u with framing %u",
				   params.format, params.lz4_framing);
	if (!begin_job(qp, &mmo, mmo.destination_length, &job))
		return false;
	is_lz4 = params.format == PRM_STREAM_LZ4;
	result = is_lz4 ? shca_lz4_decode(framings[params.lz4_framing], params.lz4_independent,
					  &job) :
			  shca_inflate(qp->ws.codecs, &job);
	if (result != SHCA_CODEC_DONE)
		return fail_job(qp, &mmo, result);
	return finish_job(qp, &mmo, &job, job.dst, job.produced,
			  is_lz4 ? shca_xxhash32(job.dst, job.produced) : 0);
}
