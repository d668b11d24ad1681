/* SPDX-License-Identifier: BSD-3-Clause */

/* Builds a compress op with its buffers, runs it, and checks the result against zlib. */

#include <zlib.h>

#include "task.h"

#define BLANK 0xee
#define STALE_COUNT 0x5a5a5a5a

const enum way every_way[3] = { DEFLATE, INFLATE, COPY };

bool
adapter_can(const char *args, enum way way)
{
	return way != DEFLATE || strstr(args, "bf3") == NULL;
}

uint8_t *
prose(size_t len)
{
	uint8_t *bytes = scratch_alloc(len);

	sample_prose(random_below(UINT32_MAX), bytes, len);
	return bytes;
}

struct rte_comp_xform
spec_xform(struct xform_spec spec)
{
	const uint8_t window = spec.window != 0 ? spec.window : MAX_WBITS;

	if (spec.way == INFLATE)
		return (struct rte_comp_xform){
			.type = RTE_COMP_DECOMPRESS,
			.decompress = { RTE_COMP_ALGO_DEFLATE, spec.sum, window },
		};
	return (struct rte_comp_xform){
		.type = RTE_COMP_COMPRESS,
		.compress = {
			.algo = spec.way == COPY ? RTE_COMP_ALGO_NULL : RTE_COMP_ALGO_DEFLATE,
			.deflate.huffman = spec.huffman,
			.level = spec.level != 0 ? spec.level : RTE_COMP_LEVEL_PMD_DEFAULT,
			.window_size = spec.way == COPY ? 0 : window,
			.chksum = spec.sum,
		},
	};
}

static void
complete(struct compressor *dev, struct xform_spec *spec)
{
	const uint32_t stored_len = spec->len + spec->len / 100 + 16;

	if (spec->xform == NULL)
		spec->xform = xform_new(dev, spec_xform(*spec));
	if (spec->plain == NULL)
		spec->plain = prose(spec->len);
	if (spec->room == 0)
		spec->room = spec->way == DEFLATE ? stored_len : RTE_MAX(spec->len, 1u);
	if (spec->way == INFLATE && spec->stream == NULL) {
		uint8_t *stream = scratch_alloc(stored_len);

		spec->stream = stream;
		spec->stream_len =
			zlib_deflate(spec->plain, spec->len, spec->level != 0 ? spec->level : 1,
				     spec_xform(*spec).decompress.window_size, stream, stored_len);
	}
}

static uint32_t
source_len(const struct xform_spec *spec)
{
	return spec->way == INFLATE ? spec->stream_len : spec->len;
}

struct task *
task_new(struct compressor *dev, struct xform_spec spec)
{
	struct task *task = scratch_alloc(sizeof(*task));
	uint32_t length, dst_len;
	uint8_t *image;

	complete(dev, &spec);
	length = source_len(&spec);
	dst_len = spec.dst_offset + spec.room;
	image = filled(BLANK, spec.src_offset + length);
	memcpy(image + spec.src_offset, spec.way == INFLATE ? spec.stream : spec.plain, length);
	task->spec = spec;
	task->dev = dev;
	task->src_image = image;
	task->src = chain_new(image, spec.src_offset + length, spec.src_cuts);
	task->dst = chain_new(filled(BLANK, dst_len), dst_len, spec.dst_cuts);
	task->op = (struct rte_comp_op){
		.private_xform = spec.xform,
		.m_src = task->src,
		.m_dst = task->dst,
		.src = { spec.src_offset, length },
		.dst.offset = spec.dst_offset,
		.flush_flag = RTE_COMP_FLUSH_FINAL,
		.consumed = STALE_COUNT,
		.produced = STALE_COUNT,
		.status = STATUS(NOT_PROCESSED),
	};
	return task;
}

int
task_pump(struct task *task)
{
	tasks_pump(&task, 1);
	return task->op.status;
}

static void
assert_blank(const uint8_t *bytes, size_t len)
{
	for (size_t i = 0; i < len; i++) {
		if (bytes[i] != BLANK)
			fail_msg("byte %zu of %zu was written", i, len);
	}
}

uint8_t *
task_output(const struct task *task)
{
	const struct xform_spec *spec = &task->spec;
	const size_t src_len = spec->src_offset + source_len(spec);
	uint8_t *bytes = chain_bytes(task->dst, spec->dst_offset + spec->room);

	assert_true(memcmp(chain_bytes(task->src, src_len), task->src_image, src_len) == 0);
	assert_blank(bytes, spec->dst_offset);
	return bytes + spec->dst_offset;
}

static uint64_t
zlib_checksum(const struct xform_spec *spec)
{
	const uint64_t crc = crc32(0, spec->plain, spec->len);
	const uint64_t adler = adler32(1, spec->plain, spec->len);

	if (spec->sum == BOTH_SUMS)
		return adler << 32 | crc;
	return spec->sum == RTE_COMP_CHECKSUM_CRC32 ? crc : adler;
}

void
task_check(const struct task *task)
{
	const struct xform_spec *spec = &task->spec;
	const uint8_t *output = task_output(task);

	if (task->op.status != STATUS(SUCCESS))
		fail_msg("status %u for %u bytes, way %d:\n%s", task->op.status, spec->len,
			 spec->way, log_text());
	assert_int_equal(task->op.consumed, source_len(spec));
	assert_in_range(task->op.produced, 0, spec->room);
	if (spec->way == DEFLATE) {
		assert_inflates_to(output, task->op.produced, spec->plain, spec->len);
	} else {
		assert_int_equal(task->op.produced, spec->len);
		assert_true(memcmp(output, spec->plain, spec->len) == 0);
	}
	if (spec->way == COPY)
		assert_blank(output + spec->len, spec->room - spec->len);
	if (spec->sum != RTE_COMP_CHECKSUM_NONE)
		assert_int_equal(task->op.output_chksum, zlib_checksum(spec));
}

void
task_check_failed(const struct task *task, int status)
{
	const uint8_t *output = task_output(task);

	assert_int_equal(task->op.status, status);
	assert_int_equal(task->op.consumed, 0);
	assert_int_equal(task->op.produced, 0);
	if (status == STATUS(INVALID_ARGS))
		assert_blank(output, task->spec.room);
}

struct task *
task_run(struct task *task)
{
	tasks_run(&task, 1);
	return task;
}

struct task **
tasks_new(struct compressor *dev, unsigned int count, struct xform_spec spec)
{
	struct task **tasks = scratch_alloc(count * sizeof(void *));

	if (spec.xform == NULL)
		spec.xform = xform_new(dev, spec_xform(spec));
	for (unsigned int i = 0; i < count; i++)
		tasks[i] = task_new(dev, spec);
	return tasks;
}

void
tasks_pump(struct task **tasks, unsigned int count)
{
	assert_true(pump(compressor_queue(tasks[0]->dev, 0), tasks, count, 0));
}

void
tasks_check_but(struct task **tasks, unsigned int count, const struct task *odd, int status)
{
	for (unsigned int i = 0; i < count; i++) {
		if (odd != NULL && tasks[i] == odd)
			task_check_failed(odd, status);
		else
			task_check(tasks[i]);
	}
}

void
tasks_run(struct task **tasks, unsigned int count)
{
	tasks_pump(tasks, count);
	tasks_check_but(tasks, count, NULL, 0);
}
