/* SPDX-License-Identifier: BSD-3-Clause */

/* Works out what an op should produce, with none of the driver's code. */

#include "model.h"

static const enum ref_sig reference_kinds[] = {
	[T10DIF] = REF_SIG_DIF_CRC, [T10DIF_IP] = REF_SIG_DIF_IP, [CRC32] = REF_SIG_CRC32,
	[CRC32C] = REF_SIG_CRC32C,  [CRC64] = REF_SIG_CRC64,	  [MESSAGE_CRC] = REF_SIG_CRC32C,
	[NVME32] = REF_SIG_CRC32C,  [NVME64] = REF_SIG_CRC64,
};

bool
is_dif(const struct rte_pmd_mlx5sig_format *format)
{
	return format->kind == T10DIF || format->kind == T10DIF_IP;
}

bool
is_wide(const struct rte_pmd_mlx5sig_format *format)
{
	return format->kind == NVME32 || format->kind == NVME64;
}

struct part {
	uint32_t start;
	uint32_t len;
};

/* The guard, the application tag and the reference tag. A CRC is all guard. */
static struct part
part_of(const struct rte_pmd_mlx5sig_format *format, enum rte_pmd_mlx5sig_field field)
{
	static const struct part dif[] = { { 0, 2 }, { 2, 2 }, { 4, 4 } };
	static const struct part nvme32[] = { { 0, 4 }, { 4, 2 }, { 8, 8 } };
	static const struct part nvme64[] = { { 0, 8 }, { 8, 2 }, { 10, 6 } };
	const unsigned int nth = field - RTE_PMD_MLX5SIG_FIELD_GUARD;

	if (is_wide(format))
		return (format->kind == NVME32 ? nvme32 : nvme64)[nth];
	if (is_dif(format))
		return dif[nth];
	return (struct part){ 0, nth == 0 ? ref_field_size(reference_kinds[format->kind]) : 0 };
}

/* A job without a field for each block counts as one block. */
struct shape
model_shape(const struct job *job, const struct rte_pmd_mlx5sig_format *format)
{
	uint32_t block_size = job->conf.block_size != 0 ? job->conf.block_size : job->len;
	uint32_t blocks = job->conf.block_size != 0 ? job->len / block_size : 1;
	uint32_t field_size = is_wide(format) ? 16 : ref_field_size(reference_kinds[format->kind]);
	uint32_t metadata_size = RTE_MAX(field_size, (uint32_t)format->metadata_size);

	return (struct shape){
		.blocks = blocks,
		.block_size = block_size,
		.field_size = field_size,
		.metadata_size = metadata_size,
		.covered =
			block_size + (format->flags & FIELD_FIRST ? 0 : metadata_size - field_size),
		.stride = block_size + metadata_size,
		.len = blocks * (block_size + metadata_size),
	};
}

static void
put_number(uint8_t *field, struct part part, uint64_t number)
{
	for (unsigned int i = part.len; i-- > 0; number >>= 8)
		field[part.start + i] = number;
}

static void
make_field(const struct rte_pmd_mlx5sig_format *format, struct tags tags, uint32_t index,
	   const uint8_t *data, size_t len, uint8_t *field)
{
	bool ones = format->seed == RTE_PMD_MLX5SIG_SEED_STANDARD ? !is_dif(format) :
								    format->seed == SEED_ONES;

	const enum ref_sig kind = reference_kinds[format->kind];

	tags.ref += format->flags & FIXED_REF_TAG ? 0 : index;
	if (is_wide(format)) {
		memset(field, 0, 16);
		put_number(field, part_of(format, RTE_PMD_MLX5SIG_FIELD_GUARD),
			   ref_checksum(kind, true, data, len));
		put_number(field, part_of(format, RTE_PMD_MLX5SIG_FIELD_APP_TAG), tags.app);
		put_number(field, part_of(format, RTE_PMD_MLX5SIG_FIELD_REF_TAG), tags.ref);
	} else if (format->kind != RTE_PMD_MLX5SIG_NONE) {
		ref_field(kind, ones, tags.app, tags.ref, data, len, field);
	}
}

/* Runs the cipher over block number index, in place. */
static void
cipher_block(const struct job *job, bool encrypt, uint32_t index, uint8_t *bytes, size_t len)
{
	size_t unit = job->unit != 0 ? job->unit : len;
	uint64_t step = job->conf.tweak_step != 0 ? job->conf.tweak_step : 1;

	for (size_t at = 0; at < len; at += unit, index++) {
		uint8_t tweak[16];

		job_tweak(job, tweak);
		ref_tweak_add(tweak, index * step);
		ref_xts(encrypt, job->key, job->key_len, tweak, bytes + at, bytes + at,
			RTE_MIN(unit, len - at));
	}
}

void
job_tweak(const struct job *job, uint8_t tweak[16])
{
	for (unsigned int i = 0; i < 16; i++)
		tweak[i] = job->tweak >> 8 * i;
}

static uint8_t *
new_stream(const uint8_t *before, struct shape shape)
{
	return shape.metadata_size > shape.field_size ? scratch_copy(before, shape.len) :
							scratch_alloc(shape.len);
}

uint8_t *
model_source(const struct job *job)
{
	const struct rte_pmd_mlx5sig_format *format = &job->conf.src;
	struct shape shape = model_shape(job, format);
	uint8_t *stream = new_stream(job->src_before, shape);

	for (size_t i = 0; i < shape.blocks; i++) {
		uint8_t *block = stream + i * shape.stride;

		memcpy(block, job->data + i * shape.block_size, shape.block_size);
		make_field(format, job->src_tags, i, block, shape.covered, block + shape.covered);
		if (format->flags & ENCRYPTED)
			cipher_block(job, true, i, block, shape.stride);
	}
	return stream;
}

static uint64_t
number_at(const uint8_t *bytes, unsigned int len, bool big_endian)
{
	uint64_t number = 0;

	for (unsigned int i = 0; i < len; i++)
		number = number << 8 | bytes[big_endian ? i : len - 1 - i];
	return number;
}

static bool
is_all_ones(const uint8_t *field, struct part part)
{
	return part.len != 0 &&
	       number_at(field + part.start, part.len, true) == UINT64_MAX >> (64 - 8 * part.len);
}

static bool
escapes(const struct rte_pmd_mlx5sig_format *format, const uint8_t *field)
{
	return format->escape != RTE_PMD_MLX5SIG_ESCAPE_NONE &&
	       is_all_ones(field, part_of(format, RTE_PMD_MLX5SIG_FIELD_APP_TAG)) &&
	       (format->escape == RTE_PMD_MLX5SIG_ESCAPE_APP ||
		is_all_ones(field, part_of(format, RTE_PMD_MLX5SIG_FIELD_REF_TAG)));
}

/* The bits of one byte of the source's field that are checked. */
static uint8_t
checked_bits(const struct rte_pmd_mlx5sig_conf *conf, enum rte_pmd_mlx5sig_field field,
	     struct part part, unsigned int byte)
{
	static const uint8_t whole_parts[] = { 0, RTE_PMD_MLX5SIG_MASK_GUARD,
					       RTE_PMD_MLX5SIG_MASK_APP_TAG,
					       RTE_PMD_MLX5SIG_MASK_REF_TAG };

	if (conf->ignore_mask & (is_wide(&conf->src) ? whole_parts[field] : 0x80 >> byte))
		return 0;
	if (field != RTE_PMD_MLX5SIG_FIELD_APP_TAG)
		return UINT8_MAX;
	return ~(conf->app_tag_ignore_bits >> (byte == part.start ? 8 : 0));
}

static struct rte_pmd_mlx5sig_error
check_block(const struct job *job, struct shape shape, uint32_t index, const uint8_t *block)
{
	const struct rte_pmd_mlx5sig_format *format = &job->conf.src;
	const bool big_endian = is_dif(format) || is_wide(format) || format->kind == CRC32;
	const uint8_t *stored = block + shape.covered;
	uint8_t due[16] = { 0 };

	make_field(format, job->src_tags, index, block, shape.covered, due);
	for (unsigned int field = RTE_PMD_MLX5SIG_FIELD_GUARD;
	     field <= RTE_PMD_MLX5SIG_FIELD_REF_TAG && !escapes(format, stored); field++) {
		const struct part part = part_of(format, field);

		for (unsigned int i = part.start; i < part.start + part.len; i++)
			if ((stored[i] ^ due[i]) & checked_bits(&job->conf, field, part, i))
				return (struct rte_pmd_mlx5sig_error){
					.block = index,
					.field = field,
					.stored = number_at(stored + part.start, part.len,
							    big_endian),
					.computed =
						number_at(due + part.start, part.len, big_endian),
				};
	}
	return (struct rte_pmd_mlx5sig_error){ 0 };
}

uint8_t *
model_output(const struct job *job, const uint8_t *source, struct rte_pmd_mlx5sig_error *error)
{
	const struct rte_pmd_mlx5sig_conf *conf = &job->conf;
	struct shape from = model_shape(job, &conf->src);
	struct shape to = model_shape(job, &conf->dst);
	bool field_in_unit = (conf->src.flags | conf->dst.flags) & ENCRYPTED;
	uint8_t *input = scratch_copy(source, from.len);
	bool keeps_sources = job->in_place && !(conf->dst.flags & SEPARATE);
	uint8_t *output = new_stream(keeps_sources ? source : job->dst_before, to);

	*error = (struct rte_pmd_mlx5sig_error){ 0 };
	for (size_t i = 0; i < from.blocks; i++) {
		uint8_t *in = input + i * from.stride;
		uint8_t *out = output + i * to.stride;

		if (conf->src.flags & ENCRYPTED)
			cipher_block(job, false, i, in, from.stride);
		if (error->field == RTE_PMD_MLX5SIG_FIELD_NONE)
			*error = check_block(job, from, i, in);
		memcpy(out, in, to.block_size);
		if (job->cipher != NO_CIPHER && !field_in_unit)
			cipher_block(job, job->cipher == ENCRYPT, i, out, to.block_size);
		make_field(&conf->dst, job->dst_tags, i, out, to.covered, out + to.covered);
		for (unsigned int byte = 0; byte < to.field_size; byte++) {
			if (conf->copy_mask & 0x80 >> byte)
				out[to.block_size + byte] = in[from.block_size + byte];
		}
		if (conf->dst.flags & ENCRYPTED)
			cipher_block(job, true, i, out, to.stride);
	}
	return output;
}
