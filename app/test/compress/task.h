/* SPDX-License-Identifier: BSD-3-Clause */

/* An op with its buffers, and what zlib says must come of it. All is in scratch memory. */

#ifndef TEST_TASK_H
#define TEST_TASK_H

#include "compressor.h"
#include "samples.h"

#define FIXED RTE_COMP_HUFFMAN_FIXED
#define DYNAMIC RTE_COMP_HUFFMAN_DYNAMIC
#define BOTH_SUMS RTE_COMP_CHECKSUM_CRC32_ADLER32

enum way {
	DEFLATE,
	INFLATE,
	COPY,
};

extern const enum way every_way[3];
/* Whether the model in these device arguments has the engine. */
bool adapter_can(const char *args, enum way way);

/* What is left zero gets a default. */
struct xform_spec {
	enum way way;
	uint32_t len; /* uncompressed */
	const uint8_t *plain; /* prose */
	const uint8_t *stream; /* to inflate: zlib's */
	uint32_t stream_len;
	uint32_t room; /* len, and for Deflate what stored blocks add */
	uint32_t src_offset;
	uint32_t dst_offset;
	const uint32_t *src_cuts;
	const uint32_t *dst_cuts;
	int level;
	uint8_t window;
	enum rte_comp_huffman huffman;
	enum rte_comp_checksum_type sum;
	void *xform; /* a new one */
};

struct task {
	struct rte_comp_op op;
	struct xform_spec spec;
	struct compressor *dev;
	struct rte_mbuf *src;
	struct rte_mbuf *dst;
	const uint8_t *src_image;
};

uint8_t *prose(size_t len);
struct rte_comp_xform spec_xform(struct xform_spec spec);
#define XFORM(...) spec_xform((struct xform_spec){ __VA_ARGS__ })

struct task *task_new(struct compressor *dev, struct xform_spec spec);
#define TASK(dev, ...) task_new(dev, (struct xform_spec){ __VA_ARGS__ })
/* Passes it through queue 0, and returns its status. */
int task_pump(struct task *task);
/* The room, as one buffer. */
uint8_t *task_output(const struct task *task);
/* It has succeeded, with the right bytes, counts and checksum. */
void task_check(const struct task *task);
/* It claims no bytes and has written none outside the room; none at all if it was invalid. */
void task_check_failed(const struct task *task, int status);
/* Pumps and checks it. */
struct task *task_run(struct task *task);
#define RUN_TASK(dev, ...) task_run(TASK(dev, __VA_ARGS__))

/* A task starts with its op, so an array of tasks is a burst. */
struct task **tasks_new(struct compressor *dev, unsigned int count, struct xform_spec spec);
#define TASKS(dev, count, ...) tasks_new(dev, count, (struct xform_spec){ __VA_ARGS__ })
void tasks_pump(struct task **tasks, unsigned int count);
/* All have succeeded but the odd one, which may be NULL. */
void tasks_check_but(struct task **tasks, unsigned int count, const struct task *odd, int status);
void tasks_run(struct task **tasks, unsigned int count);

#endif
