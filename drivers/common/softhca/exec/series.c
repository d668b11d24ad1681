/* SPDX-License-Identifier: BSD-3-Clause */

#include "exec/series.h"

#include "mem/batch.h"
#include "mem/transform.h"

#ifdef MLX5SIG_SMALL_CODE
#define FLAT
#else
#define FLAT __attribute__((flatten, hot))
#endif
/* At the usual odds, gcc takes the loop for cold and makes it small. */
#define SURELY(condition) __builtin_expect_with_probability(!!(condition), 1, 0.999)

/* Where things are in a group: the UMR has room for four entries, of which the first is used. */
#define UMR_CTRL_AT prm_ctrl_size
#define MKC_AT (prm_ctrl_size + prm_umr_ctrl_size)
#define KLM_AT PRM_UMR_HEADER_SIZE
#define BSF_AT (KLM_AT + PRM_WQEBB_SIZE)
#define UMR_MASK (PRM_UMR_LENGTH | PRM_UMR_FREE | PRM_UMR_SIGERR_COUNT)

/* Copies bytes, and tells whether they equal others but for some free bits, in vectors of a size.
 */
#define DEFINE_COPY_AND_COMPARE(name, width) \
	static SPECIALIZED bool name(uint8_t *copy, const uint8_t *bytes, const uint8_t *others, \
				     const uint8_t *free_bits, size_t size) \
	{ \
		typedef uint64_t vector \
			__attribute__((vector_size(width), aligned(1), may_alias)); \
		vector differences = { 0 }; \
		uint64_t any = 0; \
\
		_Pragma("GCC unroll 32") for (size_t i = 0; i < size / (width); i++) \
		{ \
			const vector part = ((const vector *)bytes)[i]; \
\
			((vector *)copy)[i] = part; \
			differences |= (part ^ ((const vector *)others)[i]) & \
				       ~((const vector *)free_bits)[i]; \
		} \
		_Pragma("GCC unroll 8") for (size_t i = 0; i < (width) / sizeof(any); i++) any |= \
			differences[i]; \
		return any == 0; \
	}

DEFINE_COPY_AND_COMPARE(copy_and_compare, 16)
DEFINE_COPY_AND_COMPARE(copy_and_compare_wide, 64)

/* Where in a direct mkey a side of the job may start. */
struct window {
	uint32_t key;
	uint32_t right;
	uint32_t length;
	uint64_t start;
	uint64_t spread;
	uint8_t *memory;
};

/* What the groups of a series look like. The members are constants in the loop. */
struct shape {
	bool is_wide; /* the CPU has registers as large as a WQEBB */
	bool has_cipher;
	bool signs_memory;
	bool signs_wire;
};

struct series {
	/* The bits that may differ from the first group's. */
	_Alignas(SHCA_CACHE_LINE) uint8_t free_bits[SHCA_MAX_GROUP_WQEBBS * PRM_WQEBB_SIZE];
	const uint8_t *first;
	struct shca_block_job job;
	struct shca_check check;
	uint32_t changed_flags;
	struct window source;
	struct window destination;
	const struct shca_dek *dek;
	struct shca_mkey mkey; /* as the first UMR has left its own */
};

static SPECIALIZED size_t
bsf_count(struct shape shape)
{
	return (size_t)shape.has_cipher + (shape.signs_memory || shape.signs_wire);
}

static SPECIALIZED size_t
psv_count(struct shape shape)
{
	return (size_t)shape.signs_memory + shape.signs_wire;
}

static SPECIALIZED size_t
cipher_at(struct shape shape)
{
	return BSF_AT + (bsf_count(shape) - 1) * PRM_BSF_SIZE;
}

/* The nth WQE after the UMR: the SET_PSVs, with the memory domain's first, and then the write. */
static SPECIALIZED size_t
wqe_at(struct shape shape, size_t nth)
{
	return BSF_AT + bsf_count(shape) * PRM_BSF_SIZE + nth * PRM_WQEBB_SIZE;
}

static SPECIALIZED size_t
write_at(struct shape shape)
{
	return wqe_at(shape, psv_count(shape));
}

static SPECIALIZED size_t
group_wqebbs(struct shape shape)
{
	return write_at(shape) / PRM_WQEBB_SIZE + 1;
}

static __attribute__((noinline)) bool
open_window(struct shca_qp *qp, struct window *window, uint32_t key)
{
	const struct shca_access access = {
		.qp = qp, .owner = qp, .right = window->right, .pd = qp->context.pd
	};
	const struct shca_mkey *mkey = shca_mkey_check(&access, key);

	if (mkey == NULL || mkey->kind != SHCA_MKEY_DIRECT || shca_mkey_transforms(mkey) ||
	    mkey->length < window->length)
		return false;
	window->key = key;
	window->start = mkey->start;
	window->spread = mkey->length - window->length;
	window->memory = mkey->memory;
	return true;
}

/* NULL unless the window's length of bytes at the address are in a direct mkey. */
static SPECIALIZED uint8_t *
resolve(struct shca_qp *qp, struct window *window, uint32_t key, uint64_t address)
{
	if (UNLIKELY(key != window->key) && !open_window(qp, window, key))
		return NULL;
	return address - window->start <= window->spread ?
		       window->memory + (address - window->start) :
		       NULL;
}

/* Whether that side of the job is exactly the bytes that an entry names. */
static __attribute__((noinline)) bool
is_whole_side(struct shca_qp *qp, struct window *window, const struct shca_blocks *side,
	      uint32_t blocks, const struct prm_klm *entry)
{
	window->length = entry->byte_count;
	return (uint64_t)blocks * side->data_stride == entry->byte_count && side->data != NULL &&
	       side->fields + shca_sig_field_size(side->sig.kind) ==
		       side->data + side->data_stride &&
	       open_window(qp, window, entry->mkey) &&
	       resolve(qp, window, entry->mkey, entry->address) == side->data;
}

static SPECIALIZED void
free_the_varying_bits(uint8_t *bits, struct shape shape)
{
	uint8_t *const write = bits + write_at(shape);

#pragma GCC unroll 8
	for (size_t at = 0; at < wqe_at(shape, 0); at += PRM_WQEBB_SIZE)
		memset(bits + at, 0, PRM_WQEBB_SIZE);
	PRM_STORE(prm_ctrl, bits, .wqe_index = ~0u, .operand = ~0u);
	PRM_SET(prm_mkc, bits + MKC_AT, expected_sigerr_count, 1);
	PRM_STORE(prm_klm, bits + KLM_AT, .mkey = ~0u, .address = UINT64_MAX);
	if (psv_count(shape) != 0) {
		PRM_STORE(prm_sig_bsf, bits + BSF_AT, .wire_psv = shape.signs_wire ? ~0u : 0,
			  .mem_psv = shape.signs_memory ? ~0u : 0);
		PRM_STORE(prm_dif, bits + BSF_AT + PRM_BSF_WIRE_SECTION, .app_tag = ~0u,
			  .ref_tag = ~0u);
		PRM_STORE(prm_dif, bits + BSF_AT + PRM_BSF_MEM_SECTION, .app_tag = ~0u,
			  .ref_tag = ~0u);
	}
	if (shape.has_cipher) {
		PRM_SET(prm_crypto_bsf, bits + cipher_at(shape), dek, ~0u);
		memset(bits + cipher_at(shape) + PRM_OFFSET(prm_crypto_bsf, tweak), UINT8_MAX,
		       PRM_AES_BLOCK);
	}
	/* These WQEs end before their WQEBB does. */
	memset(bits + wqe_at(shape, 0), UINT8_MAX, (psv_count(shape) + 1) * PRM_WQEBB_SIZE);
	for (size_t i = 0; i < psv_count(shape); i++) {
		PRM_STORE(prm_ctrl, bits + wqe_at(shape, i), .wqe_index = ~0u);
		PRM_STORE(prm_set_psv, bits + wqe_at(shape, i) + PRM_DS_SIZE, .psv = ~0u,
			  .value = UINT64_MAX);
	}
	PRM_STORE(prm_ctrl, write, .wqe_index = ~0u, .cqe_mode = ~0u);
	PRM_STORE(prm_raddr, write + PRM_DS_SIZE, .rkey = ~0u);
	PRM_STORE(prm_data, write + 2 * (size_t)PRM_DS_SIZE, .lkey = ~0u, .address = UINT64_MAX);
}

/* Whether the group is laid out as the shape says, and its UMR leaves nothing to earlier ones. */
static SPECIALIZED bool
has_shape(const struct shca_group *group, struct shape shape)
{
	const struct prm_umr_ctrl umr = prm_umr_ctrl_load(group->bytes + UMR_CTRL_AT);
	const struct prm_ctrl write = prm_ctrl_load(group->bytes + write_at(shape));
	bool fits = group->wqebbs == group_wqebbs(shape);

	if (!fits)
		return false;
	for (size_t i = 0; i < psv_count(shape); i++)
		fits &= PRM_GET(prm_ctrl, group->bytes + wqe_at(shape, i), cqe_mode) <
				PRM_CQE_ALWAYS &&
			PRM_GET(prm_ctrl, group->bytes + wqe_at(shape, i), opcode) ==
				PRM_OPCODE_SET_PSV;
	return fits && PRM_GET(prm_ctrl, group->bytes, cqe_mode) < PRM_CQE_ALWAYS &&
	       umr.is_inline && !umr.has_offset && umr.free_check == PRM_FREE_CHECK_NONE &&
	       (umr.mask & ~UMR_MASK) == 0 && (umr.mask & PRM_UMR_LENGTH) &&
	       umr.translation_octowords == PRM_ENTRY_ALIGN &&
	       umr.bsf_octowords == bsf_count(shape) * PRM_BSF_DS && write.ds_count == 3 &&
	       write.fence != PRM_FENCE_NONE && write.fence != PRM_FENCE_READS &&
	       PRM_GET(prm_raddr, group->bytes + write_at(shape) + PRM_DS_SIZE, rkey) ==
		       PRM_GET(prm_ctrl, group->bytes, operand);
}

/* False unless the group that has just run can be the first of a series. */
static SPECIALIZED bool
begin(struct shca_qp *qp, struct series *series, const struct shca_group *group, struct shape shape)
{
	const uint8_t *const write = group->bytes + write_at(shape);
	const struct prm_klm memory = prm_klm_load(group->bytes + KLM_AT);
	const struct shca_mkey *mkey;
	struct prm_klm wire;

	if (!has_shape(group, shape))
		return false;
	mkey = shca_find(qp->hca, SHCA_MKEY,
			 PRM_GET(prm_ctrl, group->bytes, operand) >> PRM_KEY_TAG_BITS);
	/* A data segment is laid out as a KLM is. */
	wire = prm_klm_load(write + 2 * (size_t)PRM_DS_SIZE);
	series->job = qp->ws.batch.jobs[qp->ws.batch.job_count - 1];
	series->check = qp->ws.batch.checks[qp->ws.batch.job_count - 1];
	series->source.right = PRM_UMR_LOCAL_READ;
	series->destination.right = PRM_UMR_LOCAL_WRITE;
	if (mkey == NULL || mkey->is_window ||
	    PRM_GET(prm_raddr, write + PRM_DS_SIZE, address) != mkey->start ||
	    !is_whole_side(qp, &series->source, &series->job.src, series->job.blocks, &wire) ||
	    !is_whole_side(qp, &series->destination, &series->job.dst, series->job.blocks, &memory))
		return false;
	series->first = group->bytes;
	series->mkey = *mkey;
	series->changed_flags = PRM_GET(prm_umr_ctrl, group->bytes + UMR_CTRL_AT, mask) &
				(PRM_UMR_FREE | PRM_UMR_SIGERR_COUNT);
	series->dek = NULL;
	free_the_varying_bits(series->free_bits, shape);
	return true;
}

/* Copies the next group out of the ring, as the executor does with a WQE. */
static SPECIALIZED bool
fetch_if_alike(const struct shca_qp *qp, const struct series *series, struct shape shape,
	       uint8_t *copy)
{
	const size_t slot = qp->sq.consumer & (qp->sq.ring_wqebbs - 1);
	const uint8_t *const ring = qp->sq.ring + slot * PRM_WQEBB_SIZE;
	const size_t size = group_wqebbs(shape) * PRM_WQEBB_SIZE;
	bool is_alike;

	if (slot + group_wqebbs(shape) > qp->sq.ring_wqebbs)
		return false;
	is_alike =
		shape.is_wide ?
			copy_and_compare_wide(copy, ring, series->first, series->free_bits, size) :
			copy_and_compare(copy, ring, series->first, series->free_bits, size);
	/* From here on only the copy is read. */
	atomic_signal_fence(memory_order_acq_rel);
	return is_alike;
}

static SPECIALIZED bool
is_numbered_in_turn(const struct shca_qp *qp, struct shape shape, const uint8_t *group)
{
	uint16_t wrong = PRM_GET(prm_ctrl, group, wqe_index) ^ qp->sq.consumer;

#pragma GCC unroll 4
	for (size_t i = 0; i <= psv_count(shape); i++)
		wrong |= PRM_GET(prm_ctrl, group + wqe_at(shape, i), wqe_index) ^
			 (qp->sq.consumer + wqe_at(shape, i) / PRM_WQEBB_SIZE);
	return wrong == 0;
}

/* The group's mkey, if the UMR will leave it as the first one left its own. */
static SPECIALIZED struct shca_mkey *
find_like_mkey(const struct shca_qp *qp, const struct series *series, struct shape shape,
	       const uint8_t *group)
{
	const uint32_t key = PRM_GET(prm_ctrl, group, operand);
	struct shca_mkey *mkey = shca_find(qp->hca, SHCA_MKEY, key >> PRM_KEY_TAG_BITS);
	const struct shca_mkey *first = &series->mkey;

	if (UNLIKELY(mkey == NULL || mkey->key != key || mkey->change.awaited ||
		     PRM_GET(prm_raddr, group + write_at(shape) + PRM_DS_SIZE, rkey) != key ||
		     ((mkey->flags ^ first->flags) & ~series->changed_flags) != 0 ||
		     mkey->pd != first->pd || mkey->qpn != first->qpn ||
		     mkey->start != first->start || mkey->entry_capacity != first->entry_capacity ||
		     mkey->kind != first->kind || mkey->is_window ||
		     mkey->bsf_capacity != first->bsf_capacity ||
		     mkey->umr_enabled != first->umr_enabled ||
		     mkey->crypto_enabled != first->crypto_enabled))
		return NULL;
	return mkey;
}

/* The PSV that the nth SET_PSV names, if the BSF names it too. */
static SPECIALIZED struct shca_psv *
find_psv(const struct shca_qp *qp, struct shape shape, const uint8_t *group, size_t nth,
	 uint32_t index)
{
	struct shca_psv *psv = shca_find(qp->hca, SHCA_PSV, index);

	if (UNLIKELY(psv == NULL || psv->pd != qp->context.pd || psv->change.awaited ||
		     PRM_GET(prm_set_psv, group + wqe_at(shape, nth) + PRM_DS_SIZE, psv) != index))
		return NULL;
	return psv;
}

static SPECIALIZED bool
find_dek(struct shca_qp *qp, struct series *series, const uint8_t *bsf)
{
	const uint32_t id = PRM_GET(prm_crypto_bsf, bsf, dek);

	if (series->dek != NULL && series->dek->object.number == id)
		return true;
	series->dek = shca_dek_check(qp, qp->context.pd, id, PRM_PURPOSE_XTS);
	return series->dek != NULL && (!series->dek->has_keytag ||
				       series->dek->keytag == PRM_GET(prm_crypto_bsf, bsf, keytag));
}

/* What a group names, once all of it has been found. */
struct objects {
	struct shca_mkey *mkey;
	struct shca_psv *psvs[2]; /* in the order of the SET_PSVs */
	uint8_t *source;
	uint8_t *destination;
};

static SPECIALIZED bool
find_objects(struct shca_qp *qp, struct series *series, struct shape shape, const uint8_t *group,
	     struct objects *objects)
{
	const struct prm_data wire =
		prm_data_load(group + write_at(shape) + 2 * (size_t)PRM_DS_SIZE);
	const struct prm_klm memory = prm_klm_load(group + KLM_AT);
	const size_t wire_psv = shape.signs_memory;

	if (shape.signs_memory &&
	    (objects->psvs[0] = find_psv(qp, shape, group, 0,
					 PRM_GET(prm_sig_bsf, group + BSF_AT, mem_psv))) == NULL)
		return false;
	if (shape.signs_wire && (objects->psvs[wire_psv] = find_psv(
					 qp, shape, group, wire_psv,
					 PRM_GET(prm_sig_bsf, group + BSF_AT, wire_psv))) == NULL)
		return false;
	if (shape.has_cipher) {
		struct shca_block_job job;

		shca_read_tweak(qp->hca, group + cipher_at(shape), &job);
		if (UNLIKELY(shca_tweak_carries(&job, series->job.blocks)))
			return false;
	}
	/* Such a key would make the entry the header of a strided block. */
	if (UNLIKELY(memory.mkey == PRM_STRIDED_MARKER))
		return false;
	return (!shape.has_cipher || find_dek(qp, series, group + cipher_at(shape))) &&
	       (objects->mkey = find_like_mkey(qp, series, shape, group)) != NULL &&
	       (objects->source = resolve(qp, &series->source, wire.lkey, wire.address)) != NULL &&
	       (objects->destination =
			resolve(qp, &series->destination, memory.mkey, memory.address)) != NULL;
}

/* The UMR and the SET_PSVs. */
static SPECIALIZED void
change_objects(struct shca_qp *qp, const struct series *series, struct shape shape,
	       const uint8_t *group, const struct objects *objects)
{
	const uint32_t error_count =
		PRM_GET(prm_mkc, group + MKC_AT, expected_sigerr_count) * PRM_UMR_SIGERR_COUNT;
	struct shca_mkey *mkey = objects->mkey;
	const uint64_t serial = qp->sq.serial + 1;

	mkey->change = (struct shca_change){ serial, qp->object.number, shape.signs_wire };
	mkey->flags =
		(mkey->flags & ~series->changed_flags) | (error_count & series->changed_flags);
	mkey->length = series->mkey.length;
	mkey->entry_count = PRM_ENTRY_ALIGN;
	mkey->bsf_octowords = bsf_count(shape) * PRM_BSF_DS;
	memcpy(mkey->entries, group + KLM_AT, PRM_WQEBB_SIZE);
	memcpy(mkey->bsf, group + BSF_AT, bsf_count(shape) * PRM_BSF_SIZE);
	for (size_t i = 0; i < psv_count(shape); i++) {
		struct shca_psv *psv = objects->psvs[i];

		psv->change = (struct shca_change){ serial + 1 + i, qp->object.number,
						    shape.signs_wire && i + 1 == psv_count(shape) };
		psv->syndrome = 0;
		psv->value = PRM_GET(prm_set_psv, group + wqe_at(shape, i) + PRM_DS_SIZE, value);
	}
	/* The write's fence. */
	qp->sq.fenced_upto = serial + psv_count(shape);
	qp->sq.serial = qp->sq.fenced_upto + 1;
}

static SPECIALIZED void
place_side(struct shca_blocks *side, uint8_t *data, uint32_t block_size, bool is_signed,
	   const uint8_t *section)
{
	side->data = data;
	side->fields = data + block_size;
	if (!is_signed)
		return;
	side->sig.app_tag = PRM_GET(prm_dif, section, app_tag);
	side->sig.ref_tag = PRM_GET(prm_dif, section, ref_tag);
}

/* The write. */
static SPECIALIZED void
queue_job(struct shca_qp *qp, const struct series *series, struct shape shape, const uint8_t *group,
	  const struct objects *objects)
{
	struct shca_check *check = &qp->ws.batch.checks[qp->ws.batch.job_count];
	struct shca_block_job *job = &qp->ws.batch.jobs[qp->ws.batch.job_count];

	*job = series->job;
	place_side(&job->src, objects->source, series->job.block_size, shape.signs_wire,
		   group + BSF_AT + PRM_BSF_WIRE_SECTION);
	place_side(&job->dst, objects->destination, series->job.block_size, shape.signs_memory,
		   group + BSF_AT + PRM_BSF_MEM_SECTION);
	if (shape.has_cipher) {
		job->key = series->dek->key;
		shca_read_tweak(qp->hca, group + cipher_at(shape), job);
	}
	shca_job_probe(job);
	qp->ws.batch.job_count++;
	check->psv = NULL;
	if (!shape.signs_wire)
		return;
	*check = series->check;
	check->psv = objects->psvs[shape.signs_memory];
	check->mkey = objects->mkey;
}

static SPECIALIZED void
run_shaped(struct shca_qp *qp, const struct shca_group *first, uint16_t producer,
	   struct shape shape)
{
	_Alignas(SHCA_CACHE_LINE) uint8_t group[sizeof(first->bytes)];
	struct objects objects;
	struct series series;

	if (!SURELY(begin(qp, &series, first, shape)))
		return;
	/* The executor runs a batch when it is full, so the last place is left to it. */
	while (SURELY((uint16_t)(producer - qp->sq.consumer) >= group_wqebbs(shape)) &&
	       SURELY(qp->ws.batch.job_count < SHCA_BATCH_JOBS - 1) &&
	       SURELY(fetch_if_alike(qp, &series, shape, group)) &&
	       SURELY(is_numbered_in_turn(qp, shape, group)) &&
	       SURELY(find_objects(qp, &series, shape, group, &objects))) {
		queue_job(qp, &series, shape, group, &objects);
		change_objects(qp, &series, shape, group, &objects);
		qp->sq.consumer += group_wqebbs(shape);
		if (SURELY(PRM_GET(prm_ctrl, group + write_at(shape), cqe_mode) < PRM_CQE_ALWAYS))
			continue;
		qp->sq.signalled = qp->sq.serial;
		qp->sq.consumer--;
		shca_complete(qp, PRM_OPCODE_RDMA_WRITE);
		qp->sq.consumer++;
		return;
	}
}

static SPECIALIZED void
run_signed(struct shca_qp *qp, const struct shca_group *first, uint16_t producer, bool is_wide,
	   bool has_cipher)
{
	const struct shca_block_job *job = &qp->ws.batch.jobs[qp->ws.batch.job_count - 1];

	if (job->src.sig.kind == SHCA_SIG_NONE)
		run_shaped(qp, first, producer,
			   (struct shape){ is_wide, has_cipher, .signs_memory = true });
	else if (job->dst.sig.kind == SHCA_SIG_NONE)
		run_shaped(qp, first, producer,
			   (struct shape){ is_wide, has_cipher, .signs_wire = true });
	else
		run_shaped(qp, first, producer, (struct shape){ is_wide, has_cipher, true, true });
}

static SPECIALIZED void
run_any(struct shca_qp *qp, const struct shca_group *first, uint16_t producer, bool is_wide)
{
	const struct shca_block_job *job = &qp->ws.batch.jobs[qp->ws.batch.job_count - 1];
	const bool is_signed =
		job->src.sig.kind != SHCA_SIG_NONE || job->dst.sig.kind != SHCA_SIG_NONE;

	if (job->cipher == SHCA_CIPHER_NONE && is_signed)
		run_signed(qp, first, producer, is_wide, false);
	else if (is_signed)
		run_signed(qp, first, producer, is_wide, true);
	else if (job->cipher != SHCA_CIPHER_NONE)
		run_shaped(qp, first, producer, (struct shape){ is_wide, .has_cipher = true });
}

#ifdef __x86_64__
__attribute__((target("avx512f,bmi2,movbe")))
#endif
static FLAT void
run_wide(struct shca_qp *qp, const struct shca_group *first, uint16_t producer)
{
	run_any(qp, first, producer, true);
}

FLAT void
shca_series_run(struct shca_qp *qp, const struct shca_group *group, uint16_t producer)
{
	if (qp->ws.batch.job_count == 0 ||
	    (uint16_t)(producer - qp->sq.consumer) > qp->sq.ring_wqebbs ||
	    atomic_load_explicit(&qp->state, memory_order_relaxed) != PRM_QP_RTS ||
	    atomic_load_explicit(&qp->hca->armed_faults, memory_order_relaxed) != 0)
		return;
	if (qp->hca->path == SHCA_PATH_AVX512)
		run_wide(qp, group, producer);
	else
		run_any(qp, group, producer, false);
}
