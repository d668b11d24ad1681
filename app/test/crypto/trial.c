/* SPDX-License-Identifier: BSD-3-Clause */

/* Lays a job out in guarded memory, runs it, and compares the result with the model. */

#include <inttypes.h>

#include "trial.h"

/* Bytes past the op's end in each buffer, and what they and a fresh destination hold. */
#define SLACK 8
#define FILLER 0xff

static bool
has_conf(const struct job *job)
{
	static const struct rte_pmd_mlx5sig_conf plain;

	return memcmp(&job->conf, &plain, sizeof(plain)) != 0;
}

struct rte_crypto_sym_xform
job_xform(const struct job *job)
{
	struct rte_crypto_sym_xform xform =
		xts_xform(job->key != NULL ? job->key : counting_key,
			  job->key_len != 0 ? job->key_len : 32, job->unit);

	if (job->cipher == DECRYPT)
		xform.cipher.op = RTE_CRYPTO_CIPHER_OP_DECRYPT;
	if (job->cipher == NO_CIPHER)
		xform.cipher = (struct rte_crypto_cipher_xform){ .algo = RTE_CRYPTO_CIPHER_NULL };
	return xform;
}

struct rte_pmd_mlx5sig_conf
conf_complete(struct rte_pmd_mlx5sig_conf conf)
{
	const struct rte_pmd_mlx5sig_conf sizes = { RTE_PMD_MLX5SIG_CONF_INIT };

	conf.size = sizes.size;
	conf.op_size = sizes.op_size;
	conf.op_offset = SIG_OFFSET;
	return conf;
}

void *
job_session(struct device *dev, const struct job *job)
{
	void *session = session_new(dev, job_xform(job));
	struct rte_pmd_mlx5sig_conf conf = conf_complete(job->conf);

	if (has_conf(job) && rte_pmd_mlx5sig_session_set(dev->id, session, &conf) != 0)
		fail_msg("the formats were refused:\n%s", log_text());
	return session;
}

struct trial *
trial_new(struct device *dev, struct job job)
{
	struct trial *trial = scratch_alloc(sizeof(*trial));

	if (job.session == NULL)
		job.session = job_session(dev, &job);
	if (job.key == NULL)
		job.key = counting_key;
	if (job.key_len == 0)
		job.key_len = 32;
	if (job.data == NULL)
		job.data = random_bytes(job.len);
	if (job.src_before == NULL && job.conf.src.metadata_size != 0)
		job.src_before = random_bytes(model_shape(&job, &job.conf.src).len);
	if (job.dst_before == NULL && job.conf.dst.metadata_size != 0)
		job.dst_before = random_bytes(model_shape(&job, &job.conf.dst).len);
	if (job.in_place || !has_conf(&job))
		job.dst_offset = job.src_offset;
	*trial = (struct trial){
		.dev = dev,
		.job = job,
		.label = "op",
		.source = model_source(&job),
	};
	return trial;
}

/* The bytes of a side that lie in the mbuf chain. */
static uint32_t
chain_len(const struct job *job, const struct rte_pmd_mlx5sig_format *format)
{
	return format->flags & SEPARATE ? job->len : model_shape(job, format).len;
}

/* Spreads a stream over a chain's image and a buffer of fields, or collects it from them. */
static void
transpose(const struct job *job, const struct rte_pmd_mlx5sig_format *format, uint8_t *stream,
	  uint8_t *image, uint8_t *fields, bool collect)
{
	struct shape shape = model_shape(job, format);
	bool separate = format->flags & SEPARATE;

	for (size_t i = 0; i < shape.blocks; i++) {
		uint8_t *block = stream + i * shape.stride;
		uint8_t *data = image + i * (separate ? shape.block_size : shape.stride);
		uint8_t *field =
			separate ? fields + i * shape.metadata_size : data + shape.block_size;

		if (collect) {
			memcpy(block, data, shape.block_size);
			memcpy(block + shape.block_size, field, shape.metadata_size);
		} else {
			memcpy(data, block, shape.block_size);
			memcpy(field, block + shape.block_size, shape.metadata_size);
		}
	}
}

static struct placement
place(const struct job *job, const struct rte_pmd_mlx5sig_format *format, uint8_t *stream,
      uint32_t offset, const uint32_t *cuts)
{
	struct shape shape = model_shape(job, format);
	struct placement side = {
		.image_len = offset + chain_len(job, format) + SLACK,
		.fields_len =
			format->flags & SEPARATE ? shape.blocks * shape.metadata_size + SLACK : 0,
	};

	side.image = filled(FILLER, side.image_len);
	side.fields_image = filled(FILLER, side.fields_len);
	if (stream != NULL)
		transpose(job, format, stream, side.image + offset, side.fields_image, false);
	side.chain = chain_new(side.image, side.image_len, cuts);
	side.fields = scratch_copy(side.fields_image, side.fields_len);
	return side;
}

static struct rte_pmd_mlx5sig_side
side_of(const struct placement *side, struct tags tags)
{
	return (struct rte_pmd_mlx5sig_side){
		.fields = side->fields_len != 0 ? side->fields : NULL,
		.fields_len = side->fields_len,
		.ref_tag = tags.ref,
		.ref_tag_high = tags.ref >> 32,
		.app_tag = tags.app,
	};
}

struct rte_crypto_op *
trial_op(struct trial *trial)
{
	const struct job *job = &trial->job;
	struct rte_crypto_op *op = trial->op;

	if (op != NULL)
		return op;
	op = trial->op = op_new(job->session);
	trial->src = place(job, &job->conf.src, trial->source, job->src_offset, job->src_cuts);
	trial->dst = place(job, &job->conf.dst, (uint8_t *)job->dst_before, job->dst_offset,
			   job->dst_cuts);
	op->sym->m_src = trial->src.chain;
	op->sym->m_dst = job->in_place ? NULL : trial->dst.chain;
	op->sym->cipher.data.offset = job->src_offset;
	op->sym->cipher.data.length = chain_len(job, &job->conf.src);
	job_tweak(job, op_iv(op));
	/* The results start out wrong, so that the driver has to write them. */
	*op_sig(op) = (struct rte_pmd_mlx5sig_op){
		.src = side_of(&trial->src, job->src_tags),
		.dst = side_of(&trial->dst, job->dst_tags),
		.dst_offset = job->dst_offset,
		.produced = UINT64_MAX,
		.error.field = RTE_PMD_MLX5SIG_FIELD_REF_TAG,
	};
	return op;
}

static void
compare_value(const struct trial *trial, const char *what, uint64_t got, uint64_t due)
{
	if (got != due)
		fail_msg("%s: %s is %#" PRIx64 ", not %#" PRIx64 "\n%.2000s", trial->label, what,
			 got, due, log_text());
}

static void
compare_bytes(const struct trial *trial, const char *what, const uint8_t *got, const uint8_t *due,
	      size_t len)
{
	size_t at = 0;

	if (memcmp(got, due, len) == 0)
		return;
	while (got[at] == due[at])
		at++;
	compare_value(trial, text("byte %zu of %zu of the %s", at, len, what), got[at], due[at]);
}

static void
compare_memory(const struct trial *trial, const char *what, const struct placement *side)
{
	compare_bytes(trial, what, chain_bytes(side->chain, side->image_len), side->image,
		      side->image_len);
	compare_bytes(trial, what, side->fields, side->fields_image, side->fields_len);
}

static void
compare_outcome(const struct trial *trial, int status, uint64_t produced,
		const struct rte_pmd_mlx5sig_error *error)
{
	const struct rte_pmd_mlx5sig_op *sig = op_sig(trial->op);

	compare_value(trial, "the status", trial->op->status, status);
	compare_memory(trial, "source", &trial->src);
	compare_memory(trial, "destination", &trial->dst);
	if (!has_conf(&trial->job) || status == NOT_PROCESSED)
		return;
	compare_value(trial, "the length produced", sig->produced, produced);
	compare_value(trial, "the bad field", sig->error.field, error->field);
	if (status != AUTH_FAILED)
		return;
	compare_value(trial, "the bad block", sig->error.block, error->block);
	compare_value(trial, "the stored value", sig->error.stored, error->stored);
	compare_value(trial, "the computed value", sig->error.computed, error->computed);
}

void
trial_check(struct trial *trial)
{
	const struct job *job = &trial->job;
	const struct rte_pmd_mlx5sig_format *format = &job->conf.dst;
	struct placement *target = job->in_place ? &trial->src : &trial->dst;
	struct rte_pmd_mlx5sig_error error;
	uint8_t *due = model_output(job, trial->source, &error);
	int status = error.field == RTE_PMD_MLX5SIG_FIELD_NONE ? SUCCESS : AUTH_FAILED;

	if (job->conf.flags & CHECK_ONLY) {
		compare_outcome(trial, status, 0, &error);
		return;
	}
	transpose(job, format, due, target->image + job->dst_offset, trial->dst.fields_image,
		  false);
	compare_outcome(trial, status, chain_len(job, format), &error);
	trial->output = scratch_alloc(model_shape(job, format).len);
	transpose(job, format, trial->output,
		  chain_bytes(target->chain, target->image_len) + job->dst_offset,
		  trial->dst.fields, true);
}

void
trial_check_untouched(struct trial *trial, int status)
{
	compare_outcome(trial, status, 0, &(struct rte_pmd_mlx5sig_error){ 0 });
}

struct trial *
trial_run(struct trial *trial)
{
	op_run(trial->dev, trial_op(trial));
	trial_check(trial);
	return trial;
}

void
trial_refuse(struct trial *trial)
{
	op_run(trial->dev, trial_op(trial));
	trial_check_untouched(trial, INVALID_ARGS);
}

struct batch
batch_new(struct device *dev, unsigned int count, struct job job)
{
	struct batch batch = {
		.count = count,
		.trials = scratch_alloc(count * sizeof(void *)),
		.ops = scratch_alloc(count * sizeof(void *)),
	};

	if (job.session == NULL)
		job.session = job_session(dev, &job);
	for (unsigned int i = 0; i < count; i++) {
		job.tweak = random_below(UINT32_MAX);
		job.src_tags.ref = random_below(UINT32_MAX);
		job.dst_tags.ref = random_below(UINT32_MAX);
		batch.trials[i] = trial_new(dev, job);
		batch.trials[i]->label = text("op %u of %u", i, count);
	}
	return batch;
}

struct rte_crypto_op **
batch_ops(struct batch batch)
{
	for (unsigned int i = 0; i < batch.count; i++)
		batch.ops[i] = trial_op(batch.trials[i]);
	return batch.ops;
}

void
batch_pump(struct batch batch)
{
	assert_true(ops_pump(batch.trials[0]->dev, 0, batch_ops(batch), batch.count));
}

void
batch_check_but(struct batch batch, struct trial *odd, int status)
{
	for (unsigned int i = 0; i < batch.count; i++) {
		if (odd != NULL && batch.trials[i] == odd)
			trial_check_untouched(odd, status);
		else
			trial_check(batch.trials[i]);
	}
}

void
batch_check(struct batch batch)
{
	batch_check_but(batch, NULL, SUCCESS);
}

void
batch_run(struct batch batch)
{
	batch_pump(batch);
	batch_check(batch);
}
