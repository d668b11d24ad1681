/* SPDX-License-Identifier: BSD-3-Clause */

/* Works out what an op should produce, with none of the driver's code. */

#include "model.h"

static const enum ref_sig reference_kinds[] = {
	[T10DIF] = REF_SIG_DIF_CRC, [T10DIF_IP] = REF_SIG_DIF_IP, [CRC32] = REF_SIG_CRC32,
	[CRC32C] = REF_SIG_CRC32C,  [CRC64] = REF_SIG_CRC64,	  [MESSAGE_CRC] = REF_SIG_CRC32C,
};

bool
is_dif(const struct rte_pmd_mlx5sig_format *format)
{
	return format->kind == T10DIF || format->kind == T10DIF_IP;
}

/* A job without a field for each block counts as one block. */
struct shape
model_shape(const struct job *job, const struct rte_pmd_mlx5sig_format *format)
{
	uint32_t block_size = job->conf.block_size != 0 ? job->conf.block_size : job->len;
	uint32_t blocks = job->conf.block_size != 0 ? job->len / block_size : 1;
	uint32_t field_size = ref_field_size(reference_kinds[format->kind]);

	return (struct shape){
		.blocks = blocks,
		.block_size = block_size,
		.field_size = field_size,
		.stride = block_size + field_size,
		.len = blocks * (block_size + field_size),
	};
}

static void
make_field(const struct rte_pmd_mlx5sig_format *format, struct tags tags, uint32_t index,
	   const uint8_t *data, size_t len, uint8_t *field)
{
	bool ones = format->seed == RTE_PMD_MLX5SIG_SEED_STANDARD ? !is_dif(format) :
								    format->seed == SEED_ONES;

	if (format->kind != RTE_PMD_MLX5SIG_NONE)
		ref_field(reference_kinds[format->kind], ones, tags.app,
			  tags.ref + (format->flags & FIXED_REF_TAG ? 0 : index), data, len, field);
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

uint8_t *
model_source(const struct job *job)
{
	const struct rte_pmd_mlx5sig_format *format = &job->conf.src;
	struct shape shape = model_shape(job, format);
	uint8_t *stream = scratch_alloc(shape.len);

	for (size_t i = 0; i < shape.blocks; i++) {
		uint8_t *block = stream + i * shape.stride;

		memcpy(block, job->data + i * shape.block_size, shape.block_size);
		make_field(format, job->src_tags, i, block, shape.block_size,
			   block + shape.block_size);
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
escapes(const struct rte_pmd_mlx5sig_format *format, const uint8_t *field)
{
	if (format->escape == RTE_PMD_MLX5SIG_ESCAPE_NONE)
		return false;
	return number_at(field + 2, 2, true) == UINT16_MAX &&
	       (format->escape == RTE_PMD_MLX5SIG_ESCAPE_APP ||
		number_at(field + 4, 4, true) == UINT32_MAX);
}

static struct rte_pmd_mlx5sig_error
check_block(const struct job *job, struct shape shape, uint32_t index, const uint8_t *block)
{
	static const struct part {
		uint32_t name, start, len;
	} dif_parts[8] = {
		[0 ... 1] = { RTE_PMD_MLX5SIG_FIELD_GUARD, 0, 2 },
		[2 ... 3] = { RTE_PMD_MLX5SIG_FIELD_APP_TAG, 2, 2 },
		[4 ... 7] = { RTE_PMD_MLX5SIG_FIELD_REF_TAG, 4, 4 },
	};
	const struct part crc = { RTE_PMD_MLX5SIG_FIELD_GUARD, 0, shape.field_size };
	const struct rte_pmd_mlx5sig_conf *conf = &job->conf;
	const uint8_t ignored_bits[8] = {
		[2] = conf->app_tag_ignore_bits >> 8, [3] = conf->app_tag_ignore_bits
	};
	const uint8_t *stored = block + shape.block_size;
	bool big_endian = is_dif(&conf->src) || conf->src.kind == CRC32;
	uint8_t due[8] = { 0 };

	make_field(&conf->src, job->src_tags, index, block, shape.block_size, due);
	for (unsigned int i = 0; i < shape.field_size && !escapes(&conf->src, stored); i++) {
		const struct part *part = is_dif(&conf->src) ? &dif_parts[i] : &crc;

		if (conf->ignore_mask & 0x80 >> i || ((stored[i] ^ due[i]) & ~ignored_bits[i]) == 0)
			continue;
		return (struct rte_pmd_mlx5sig_error){
			.block = index,
			.field = part->name,
			.stored = number_at(stored + part->start, part->len, big_endian),
			.computed = number_at(due + part->start, part->len, big_endian),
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
	uint8_t *output = scratch_alloc(to.len);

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
		make_field(&conf->dst, job->dst_tags, i, out, to.block_size, out + to.block_size);
		for (unsigned int byte = 0; byte < to.field_size; byte++) {
			if (conf->copy_mask & 0x80 >> byte)
				out[to.block_size + byte] = in[from.block_size + byte];
		}
		if (conf->dst.flags & ENCRYPTED)
			cipher_block(job, true, i, out, to.stride);
	}
	return output;
}
