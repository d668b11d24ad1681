/* SPDX-License-Identifier: BSD-3-Clause */

/* The formats of NVMe drives: more metadata than the field, and 16-byte fields. */

#include <rte_bitops.h>

#include "trial.h"
#include "vectors.h"

#define BLOCKS 3
#define WIDE_JOB(side) .conf = { .block_size = 4096, .side = { NVME64 } }, .len = 2 * 4096

static struct rte_pmd_mlx5sig_format
format_of(const json_t *line, bool separate)
{
	const char *sig = vector_text(line, "sig");

	return (struct rte_pmd_mlx5sig_format){
		.kind = strcmp(sig, "t10dif") == 0 ? T10DIF :
			strcmp(sig, "nvme32") == 0 ? NVME32 :
						     NVME64,
		.metadata_size = vector_number(line, "metadata"),
		.flags = (vector_number(line, "pi_first") ? FIELD_FIRST : 0) |
			 (vector_number(line, "pi_type") == 3 ? FIXED_REF_TAG : 0) |
			 (separate ? SEPARATE : 0),
	};
}

static void
try_line(struct device *dev, const json_t *line, bool separate)
{
	const struct rte_pmd_mlx5sig_format format = format_of(line, separate);
	const uint32_t block = vector_number(line, "block");
	const struct tags tags = { 0x1234, 0x11223344 };
	uint8_t *data = scratch_alloc((size_t)BLOCKS * block);
	struct job job = { .conf = { .block_size = block, .dst = format },
			   .len = BLOCKS * block,
			   .data = data,
			   .src_tags = tags,
			   .dst_tags = tags };
	const struct shape shape = model_shape(&job, &format);
	struct trial *made, *check;

	for (uint32_t i = 0; i < job.len; i++)
		data[i] = i % 251;
	job.dst_before = scratch_alloc(shape.len);
	made = trial_run(trial_new(dev, job));
	for (size_t i = 0; i < BLOCKS; i++)
		assert_hex(made->output + i * shape.stride + shape.covered,
			   json_string_value(json_array_get(json_object_get(line, "pi"), i)));

	job.conf = (struct rte_pmd_mlx5sig_conf){ .block_size = block, .src = format };
	check = trial_new(dev, job);
	check->source = made->output;
	assert_int_equal(trial_run(check)->op->status, SUCCESS);
	check = trial_new(dev, job);
	check->source = made->output;
	check->source[shape.stride + shape.covered - 1] ^= 1;
	assert_int_equal(trial_run(check)->op->status, AUTH_FAILED);
	assert_int_equal(op_sig(check->op)->error.block, 1);
}

static void
every_adapter_gives_spdks_fields(void **state __rte_unused)
{
	json_t *lines = vectors_load("pi-formats.jsonl");

	FOR_EACH(args, every_adapter) {
		struct device *dev = device_open(*args, 8);
		unsigned int tried = 0;
		const json_t *line;
		size_t index;

		json_array_foreach(lines, index, line) {
			/* It is past the adapter's largest block. */
			if (vector_number(line, "metadata") == 128 &&
			    !vector_number(line, "pi_first"))
				continue;
			try_line(dev, line, false);
			try_line(dev, line, true);
			sessions_free(dev);
			scratch_reset();
			tried++;
		}
		assert_int_equal(tried, 21);
		device_remove(dev);
	}
	json_decref(lines);
}

static void
what_cannot_be_built_is_refused_with_the_reason(void **state __rte_unused)
{
	static const struct {
		struct rte_pmd_mlx5sig_conf conf;
		int error;
		const char *words;
	} cases[] = {
		{ { .dst = { T10DIF, .metadata_size = 128 } }, ENOTSUP, "4096 + 120" },
		{ { .dst = { T10DIF, .metadata_size = 12 } }, EINVAL, "metadata_size is 12" },
		{ { .dst = { NVME64, .metadata_size = 8 } }, EINVAL, "field of 16" },
		{ { .src = { CRC64, .metadata_size = 16 } }, EINVAL, "needs T10DIF" },
		{ { .src = { .metadata_size = 8 }, .dst = { T10DIF } }, EINVAL, "needs T10DIF" },
		{ { .dst = { T10DIF, SEED_ONES, .metadata_size = 16 } },
		  ENOTSUP,
		  "zeros in front" },
		{ { .dst = { NVME32, SEED_ZERO } }, EINVAL, "seed" },
		{ { .src = { NVME32 }, .ignore_mask = 0x01 }, EINVAL, "ignore_mask is 0x01" },
		{ { .src = { NVME64 }, .dst = { NVME64 }, .copy_mask = 0x30 },
		  ENOTSUP,
		  "copy_mask" },
	};
	struct device *dev = device_open("", 8);
	void *session = job_session(dev, &(struct job){ 0 });

	FOR_EACH(test, cases) {
		struct rte_pmd_mlx5sig_conf conf = conf_complete(test->conf);

		conf.block_size = 4096;
		assert_int_equal(rte_pmd_mlx5sig_session_set(dev->id, session, &conf),
				 -test->error);
		assert_logged(test->words);
	}
	RUN(dev, .session = session, .len = 100);
}

static void
reference_tag_must_fit_its_field(void **state __rte_unused)
{
	struct device *dev = device_open("", 8);

	RUN(dev, WIDE_JOB(dst), .dst_tags.ref = RTE_BIT64(48) - 1);
	trial_refuse(TRIAL(dev, WIDE_JOB(dst), .dst_tags.ref = RTE_BIT64(48)));
	assert_logged("ref_tag_high");
	trial_refuse(TRIAL(dev, PROTECT_JOB, .len = 512, .dst_tags.ref = RTE_BIT64(32)));
}

/* The driver finishes a 16-byte field only when the adapter is done with it. */
static void
later_ops_of_a_burst_see_finished_fields(void **state __rte_unused)
{
	FOR_EACH(args, every_exec_mode) {
		struct device *dev = device_open(*args, 8);
		struct trial *first = TRIAL(dev, WIDE_JOB(dst));
		struct trial *second = TRIAL(dev, WIDE_JOB(dst), .dst_tags.ref = 7,
					     .dst_before = first->job.dst_before);
		struct rte_pmd_mlx5sig_error error;
		struct trial *copy =
			TRIAL(dev, .len = 2 * 4112,
			      .data = model_output(&first->job, first->source, &error));
		struct trial *check =
			TRIAL(dev, WIDE_JOB(src), .data = second->job.data, .src_tags.ref = 7);
		struct rte_crypto_op *ops[] = { trial_op(first), trial_op(copy), trial_op(second),
						trial_op(check), op_new(first->job.session) };
		const size_t size = SIG_OFFSET + sizeof(struct rte_pmd_mlx5sig_op);

		ops[1]->sym->m_src = ops[2]->sym->m_dst = ops[3]->sym->m_src = first->dst.chain;
		memcpy(ops[4], ops[0], size);
		assert_true(ops_pump(dev, 0, ops, RTE_DIM(ops)));
		trial_check(copy);
		trial_check(check);
		trial_check(first);
		device_remove(dev);
	}
}

static void
long_ops_report_their_first_bad_block(void **state __rte_unused)
{
	static const struct rte_pmd_mlx5sig_format formats[] = { { NVME32 },
								 { T10DIF, .metadata_size = 64 } };
	struct device *dev = device_open("", 8);

	FOR_EACH(format, formats) {
		struct trial *trial = TRIAL(dev, .cipher = DECRYPT, .len = 300 * 512,
					    .conf = { .block_size = 512, .src = *format });
		const size_t stride = model_shape(&trial->job, format).stride;

		trial->source[270 * stride] ^= 1;
		trial->source[290 * stride] ^= 1;
		assert_int_equal(op_sig(trial_run(trial)->op)->error.block, 270);
	}
}

static void
failed_wqe_fails_only_its_op(void **state __rte_unused)
{
	harness_need_own_adapters("it injects a fault");
	for (uint32_t nth = 1; nth <= 8; nth++) {
		struct device *dev = device_open("", 8);
		struct batch batch = BATCH(dev, 4, .cipher = ENCRYPT, WIDE_JOB(dst));
		unsigned int failed = 0;

		device_inject(dev, RTE_PMD_MLX5SIG_FAULT_WQE, nth, 0);
		batch_pump(batch);
		for (unsigned int i = 0; i < batch.count; i++) {
			if (batch.ops[i]->status == OP_ERROR)
				failed++;
			else
				trial_check(batch.trials[i]);
		}
		assert_int_equal(failed, 1);
		batch_run(BATCH(dev, 70, XTS_JOB, .len = 512));
		device_remove(dev);
	}
}

/* One pass reads the source's data and the destination's other metadata. */
static void
both_sides_of_a_block_may_have_the_most_segments(void **state __rte_unused)
{
	static const uint32_t limits[] = { 1, 4, 8, 40 };
	static const struct rte_pmd_mlx5sig_format sources[] = { { 0 }, { NVME32 } };

	FOR_EACH(most, limits) {
		uint32_t *dst_cuts = scratch_alloc(*most * sizeof(*dst_cuts));
		struct device *dev;
		char args[32];

		snprintf(args, sizeof(args), "max_segs_num=%u", *most);
		dev = device_open(args, 8);
		for (uint32_t i = 1; i < *most; i++)
			dst_cuts[i - 1] = 4096 + i;
		FOR_EACH(source, sources)
			for (enum cipher cipher = NO_CIPHER; cipher <= ENCRYPT; cipher++)
				RUN(dev, .cipher = cipher, .len = 2 * 4096,
				    .conf = { .block_size = 4096,
					      .src = *source,
					      .dst = { NVME64, .metadata_size = 64 } },
				    .src_cuts = cuts_every(50, *most), .dst_cuts = dst_cuts);
		RUN(dev, .cipher = ENCRYPT, .len = 4104, .src_cuts = cuts_every(50, *most),
		    .dst_cuts = cuts_every(4100 / *most, *most));
		device_remove(dev);
	}
}

static void
strike(struct device *dev, struct job job, enum rte_pmd_mlx5sig_fault fault, uint32_t nth)
{
	struct batch batch = batch_new(dev, 6, job);
	unsigned int failed = 0;

	device_inject(dev, fault, nth, 0);
	batch_pump(batch);
	for (unsigned int i = 0; i < batch.count; i++) {
		if (batch.ops[i]->status == OP_ERROR)
			failed++;
		else
			trial_check(batch.trials[i]);
	}
	assert_in_range(failed, 1, job.in_place ? batch.count : 1);
	sessions_free(dev);
	scratch_reset();
}

static void
op_in_passes_behind_a_late_error_is_right_or_an_error(void **state __rte_unused)
{
	static const enum rte_pmd_mlx5sig_fault faults[] = { RTE_PMD_MLX5SIG_FAULT_WQE,
							     RTE_PMD_MLX5SIG_FAULT_MIDWAY,
							     RTE_PMD_MLX5SIG_FAULT_AFTER_WRITES };
	static const struct job jobs[] = {
		{ .cipher = ENCRYPT, .unit = 536, .len = 2 * 536 },
		{ .cipher = DECRYPT,
		  .len = 1024,
		  .conf = { .block_size = 512,
			    .src = { NVME64 },
			    .dst = { T10DIF, .metadata_size = 16 } } },
		{ .cipher = ENCRYPT,
		  .len = 1024,
		  .conf = { .block_size = 512,
			    .src = { T10DIF, .metadata_size = 16 },
			    .dst = { NVME32 } } },
	};

	harness_need_own_adapters("it injects a fault");
	FOR_EACH(args, every_exec_mode) {
		struct device *dev = device_open(*args, 8);

		device_inject(dev, RTE_PMD_MLX5SIG_FAULT_LATE_ERROR, 1, 1);
		FOR_EACH(fault, faults) {
			for (uint32_t i = 0; i < 2 * RTE_DIM(jobs) * 7; i++) {
				struct job job = jobs[i / 2 % RTE_DIM(jobs)];

				job.in_place = i % 2;
				strike(dev, job, *fault, 1 + i % 7);
			}
		}
		device_remove(dev);
	}
}

static const struct CMUnitTest tests[] = {
	TEST(every_adapter_gives_spdks_fields),
	TEST(what_cannot_be_built_is_refused_with_the_reason),
	TEST(reference_tag_must_fit_its_field),
	TEST(later_ops_of_a_burst_see_finished_fields),
	TEST(long_ops_report_their_first_bad_block),
	TEST(failed_wqe_fails_only_its_op),
	TEST(both_sides_of_a_block_may_have_the_most_segments),
	TEST(op_in_passes_behind_a_late_error_is_right_or_an_error),
};

TEST_MAIN(tests)
