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
recipe_xform(struct recipe recipe)
{
	const uint8_t window = recipe.window != 0 ? recipe.window : MAX_WBITS;

	if (recipe.way == INFLATE)
		return (struct rte_comp_xform){
			.type = RTE_COMP_DECOMPRESS,
			.decompress = { RTE_COMP_ALGO_DEFLATE, recipe.sum, window },
		};
	return (struct rte_comp_xform){
		.type = RTE_COMP_COMPRESS,
		.compress = {
			.algo = recipe.way == COPY ? RTE_COMP_ALGO_NULL : RTE_COMP_ALGO_DEFLATE,
			.deflate.huffman = recipe.huffman,
			.level = recipe.level != 0 ? recipe.level : RTE_COMP_LEVEL_PMD_DEFAULT,
			.window_size = recipe.way == COPY ? 0 : window,
			.chksum = recipe.sum,
		},
	};
}

static void
complete(struct compressor *dev, struct recipe *recipe)
{
	const uint32_t stored_len = recipe->len + recipe->len / 100 + 16;

	if (recipe->xform == NULL)
		recipe->xform = xform_new(dev, recipe_xform(*recipe));
	if (recipe->plain == NULL)
		recipe->plain = prose(recipe->len);
	if (recipe->room == 0)
		recipe->room = recipe->way == DEFLATE ? stored_len : RTE_MAX(recipe->len, 1u);
	if (recipe->way == INFLATE && recipe->stream == NULL) {
		uint8_t *stream = scratch_alloc(stored_len);

		recipe->stream = stream;
		recipe->stream_len = zlib_deflate(
			recipe->plain, recipe->len, recipe->level != 0 ? recipe->level : 1,
			recipe_xform(*recipe).decompress.window_size, stream, stored_len);
	}
}

static uint32_t
source_len(const struct recipe *recipe)
{
	return recipe->way == INFLATE ? recipe->stream_len : recipe->len;
}

struct task *
task_new(struct compressor *dev, struct recipe recipe)
{
	struct task *task = scratch_alloc(sizeof(*task));
	uint32_t length, dst_len;
	uint8_t *image;

	complete(dev, &recipe);
	length = source_len(&recipe);
	dst_len = recipe.dst_offset + recipe.room;
	image = filled(BLANK, recipe.src_offset + length);
	memcpy(image + recipe.src_offset, recipe.way == INFLATE ? recipe.stream : recipe.plain,
	       length);
	task->recipe = recipe;
	task->dev = dev;
	task->src_image = image;
	task->src = chain_new(image, recipe.src_offset + length, recipe.src_cuts);
	task->dst = chain_new(filled(BLANK, dst_len), dst_len, recipe.dst_cuts);
	task->op = (struct rte_comp_op){
		.private_xform = recipe.xform,
		.m_src = task->src,
		.m_dst = task->dst,
		.src = { recipe.src_offset, length },
		.dst.offset = recipe.dst_offset,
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
	const struct recipe *recipe = &task->recipe;
	const size_t src_len = recipe->src_offset + source_len(recipe);
	uint8_t *bytes = chain_bytes(task->dst, recipe->dst_offset + recipe->room);

	assert_true(memcmp(chain_bytes(task->src, src_len), task->src_image, src_len) == 0);
	assert_blank(bytes, recipe->dst_offset);
	return bytes + recipe->dst_offset;
}

static uint64_t
zlib_checksum(const struct recipe *recipe)
{
	const uint64_t crc = crc32(0, recipe->plain, recipe->len);
	const uint64_t adler = adler32(1, recipe->plain, recipe->len);

	if (recipe->sum == BOTH_SUMS)
		return adler << 32 | crc;
	return recipe->sum == RTE_COMP_CHECKSUM_CRC32 ? crc : adler;
}

void
task_check(const struct task *task)
{
	const struct recipe *recipe = &task->recipe;
	const uint8_t *output = task_output(task);

	if (task->op.status != STATUS(SUCCESS))
		fail_msg("status %u for %u bytes, way %d:\n%s", task->op.status, recipe->len,
			 recipe->way, log_text());
	assert_int_equal(task->op.consumed, source_len(recipe));
	assert_in_range(task->op.produced, 0, recipe->room);
	if (recipe->way == DEFLATE) {
		assert_inflates_to(output, task->op.produced, recipe->plain, recipe->len);
	} else {
		assert_int_equal(task->op.produced, recipe->len);
		assert_true(memcmp(output, recipe->plain, recipe->len) == 0);
	}
	if (recipe->way == COPY)
		assert_blank(output + recipe->len, recipe->room - recipe->len);
	if (recipe->sum != RTE_COMP_CHECKSUM_NONE)
		assert_int_equal(task->op.output_chksum, zlib_checksum(recipe));
}

void
task_check_failed(const struct task *task, int status)
{
	const uint8_t *output = task_output(task);

	assert_int_equal(task->op.status, status);
	assert_int_equal(task->op.consumed, 0);
	assert_int_equal(task->op.produced, 0);
	if (status == STATUS(INVALID_ARGS))
		assert_blank(output, task->recipe.room);
}

struct task *
task_run(struct task *task)
{
	tasks_run(&task, 1);
	return task;
}

struct task **
tasks_new(struct compressor *dev, unsigned int count, struct recipe recipe)
{
	struct task **tasks = scratch_alloc(count * sizeof(void *));

	if (recipe.xform == NULL)
		recipe.xform = xform_new(dev, recipe_xform(recipe));
	for (unsigned int i = 0; i < count; i++)
		tasks[i] = task_new(dev, recipe);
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
