/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * WQE builders. Each writes one whole WQE at the head of a send ring, and wraps at the ring's end.
 * The caller must have checked that there is room.
 */

#ifndef MLX5SIG_WQE_WQE_H
#define MLX5SIG_WQE_WQE_H

#include "prm/prm_bsf.h"
#include "prm/prm_mkey.h"
#include "prm/prm_mmo.h"
#include "util/compiler.h"
#include "wqe/barrier.h"

struct mlx5sig_sq {
	uint8_t *ring;
	uint8_t *last_wqe;
	uint32_t offset_mask; /* the ring's bytes, less one */
	uint32_t qpn;
	uint32_t head; /* counts WQEBBs; the adapter sees its low 16 bits */
	uint32_t origin; /* a value of head that stands for the ring's start */
};

/*
 * A view of the ring from one address on, for WQEs that are known not to wrap. To the compiler,
 * their segments then lie at constant offsets.
 */
static ALWAYS_INLINE struct mlx5sig_sq
mlx5sig_sq_view(uint8_t *place, uint32_t qpn, uint32_t head)
{
	return (struct mlx5sig_sq){
		.ring = place, .offset_mask = UINT32_MAX, .qpn = qpn, .head = head, .origin = head
	};
}

struct mlx5sig_wqe_flags {
	enum prm_fence fence;
	enum prm_cqe_mode cqe_mode;
};

#define MLX5SIG_UNFENCED ((struct mlx5sig_wqe_flags){ PRM_FENCE_NONE, PRM_CQE_ON_FIRST_ERROR })
#define MLX5SIG_FENCED ((struct mlx5sig_wqe_flags){ PRM_FENCE_SMALL, PRM_CQE_ON_FIRST_ERROR })

/* A scatter/gather entry: contiguous bytes under one mkey. */
struct mlx5sig_sge {
	uint64_t address;
	uint32_t length;
	uint32_t lkey;
};

/*
 * What an indirect mkey maps: its SGEs one after another or, with cycles, a strided block, in
 * which SGE i moves on by strides[i] bytes each cycle.
 */
struct mlx5sig_layout {
	const struct mlx5sig_sge *sges;
	const uint16_t *strides;
	uint32_t count;
	uint32_t cycles;
};

/* A segment of the WQE at the head. One that is aligned to its size, up to 64, never wraps. */
static ALWAYS_INLINE uint8_t *
mlx5sig_wqe_segment(const struct mlx5sig_sq *sq, uint32_t ds)
{
	return sq->ring +
	       (((sq->head - sq->origin) * PRM_WQEBB_SIZE + ds * PRM_DS_SIZE) & sq->offset_mask);
}

/* The address that many bytes further on in the ring, wrapping at its end. */
static ALWAYS_INLINE uint8_t *
mlx5sig_sq_after(const struct mlx5sig_sq *sq, const uint8_t *place, uint32_t bytes)
{
	return sq->ring + ((place - sq->ring + bytes) & sq->offset_mask);
}

/* Writes the control segment, and moves the head past the WQE. */
static ALWAYS_INLINE void
mlx5sig_wqe_finish(struct mlx5sig_sq *sq, struct mlx5sig_wqe_flags flags, enum prm_opcode opcode,
		   uint32_t opmod, uint32_t ds_count, uint32_t operand)
{
	uint8_t *wqe = mlx5sig_wqe_segment(sq, 0);

	PRM_STORE(prm_ctrl, wqe, .opmod = opmod, .opcode = opcode, .qpn = sq->qpn,
		  .ds_count = ds_count, .fence = flags.fence, .cqe_mode = flags.cqe_mode);
	/* Set separately, so that a loop over similar WQEs computes the other fields once. */
	PRM_SET(prm_ctrl, wqe, wqe_index, sq->head);
	PRM_SET(prm_ctrl, wqe, operand, operand);
	sq->last_wqe = wqe;
	sq->head += prm_wqebbs(ds_count);
}

/*
 * Writes a ring's head to its word of a doorbell record, after the WQEs. The release pairs with
 * softhca's acquire load of the record; a card needs the barrier.
 */
static ALWAYS_INLINE void
mlx5sig_record_head(uint32_t *word, uint32_t head)
{
	mlx5sig_to_device_barrier();
	__atomic_store_n(word, htobe32(head & UINT16_MAX), __ATOMIC_RELEASE);
}

/* Updates the QP's doorbell record. Returns what the caller must then write to the UAR. */
static ALWAYS_INLINE uint64_t
mlx5sig_sq_publish(const struct mlx5sig_sq *sq, uint32_t *record)
{
	uint64_t doorbell;

	memcpy(&doorbell, sq->last_wqe, sizeof(doorbell));
	mlx5sig_record_head(&record[PRM_QP_RECORD_SEND], sq->head);
	return doorbell;
}

static ALWAYS_INLINE void
mlx5sig_store_pointer(uint8_t *segment, const struct mlx5sig_sge *sge)
{
	PRM_STORE(prm_data, segment, .byte_count = sge->length, .lkey = sge->lkey,
		  .address = sge->address);
}

static ALWAYS_INLINE void
mlx5sig_store_klm(uint8_t *segment, const struct mlx5sig_sge *sge)
{
	PRM_STORE(prm_klm, segment, .byte_count = sge->length, .mkey = sge->lkey,
		  .address = sge->address);
}

static ALWAYS_INLINE void
mlx5sig_wqe_nop(struct mlx5sig_sq *sq, struct mlx5sig_wqe_flags flags, uint32_t ds_count)
{
	mlx5sig_wqe_finish(sq, flags, PRM_OPCODE_NOP, 0, ds_count, 0);
}

/* PRM_OPCODE_RDMA_WRITE gathers the SGEs, and PRM_OPCODE_RDMA_READ scatters to them. */
static ALWAYS_INLINE void
mlx5sig_wqe_rdma(struct mlx5sig_sq *sq, struct mlx5sig_wqe_flags flags, enum prm_opcode opcode,
		 uint32_t rkey, uint64_t remote_address, const struct mlx5sig_sge *sges,
		 uint32_t count)
{
	PRM_STORE(prm_raddr, mlx5sig_wqe_segment(sq, 1), .address = remote_address);
	PRM_SET(prm_raddr, mlx5sig_wqe_segment(sq, 1), rkey, rkey);
	for (uint32_t i = 0; i < count; i++)
		mlx5sig_store_pointer(mlx5sig_wqe_segment(sq, 2 + i), &sges[i]);
	mlx5sig_wqe_finish(sq, flags, opcode, 0, 2 + count, 0);
}

static ALWAYS_INLINE void
mlx5sig_wqe_set_psv(struct mlx5sig_sq *sq, struct mlx5sig_wqe_flags flags, uint32_t psv,
		    uint64_t value)
{
	PRM_STORE(prm_set_psv, mlx5sig_wqe_segment(sq, 1), .psv = psv, .value = value);
	mlx5sig_wqe_finish(sq, flags, PRM_OPCODE_SET_PSV, 0, 2, 0);
}

static ALWAYS_INLINE void
mlx5sig_wqe_get_psv(struct mlx5sig_sq *sq, struct mlx5sig_wqe_flags flags, uint32_t psv,
		    const struct mlx5sig_sge *result)
{
	PRM_STORE(prm_get_psv, mlx5sig_wqe_segment(sq, 1), .count = 1, .lkey = result->lkey,
		  .address = result->address, .psv0 = psv);
	mlx5sig_wqe_finish(sq, flags, PRM_OPCODE_GET_PSV, 0, 1 + prm_get_psv_size / PRM_DS_SIZE, 0);
}

/* params is the engine's 8-byte layout, such as prm_gcm_params. */
static ALWAYS_INLINE void
mlx5sig_wqe_mmo(struct mlx5sig_sq *sq, struct mlx5sig_wqe_flags flags, enum prm_mmo_engine engine,
		const uint8_t *params, const struct mlx5sig_sge *metadata,
		const struct mlx5sig_sge *source, const struct mlx5sig_sge *destination)
{
	PRM_STORE(prm_mmo, mlx5sig_wqe_segment(sq, 1),
		  .operand = prm_get(params, (struct prm_position){ 32, 32 }),
		  .metadata_lkey = metadata->lkey, .metadata_address = metadata->address);
	mlx5sig_store_pointer(mlx5sig_wqe_segment(sq, 2), source);
	mlx5sig_store_pointer(mlx5sig_wqe_segment(sq, 3), destination);
	mlx5sig_wqe_finish(sq, flags, PRM_OPCODE_MMO, engine, PRM_MMO_DS,
			   prm_get(params, (struct prm_position){ 0, 32 }));
}

/* The 16-byte translation entries that a layout takes, padding included. */
static ALWAYS_INLINE uint32_t
mlx5sig_layout_octowords(const struct mlx5sig_layout *layout)
{
	return (layout->count + (layout->cycles != 0) + PRM_ENTRY_ALIGN - 1) &
	       ~(PRM_ENTRY_ALIGN - 1u);
}

static ALWAYS_INLINE uint64_t
mlx5sig_layout_cycle_bytes(const struct mlx5sig_layout *layout)
{
	uint64_t bytes = 0;

	for (uint32_t i = 0; i < layout->count; i++)
		bytes += layout->sges[i].length;
	return bytes;
}

static ALWAYS_INLINE uint64_t
mlx5sig_layout_length(const struct mlx5sig_layout *layout)
{
	return mlx5sig_layout_cycle_bytes(layout) * (layout->cycles != 0 ? layout->cycles : 1);
}

static ALWAYS_INLINE void
mlx5sig_store_layout(const struct mlx5sig_sq *sq, const struct mlx5sig_layout *layout)
{
	const uint32_t octowords = mlx5sig_layout_octowords(layout);
	uint32_t ds = PRM_UMR_HEADER_DS;

	if (octowords == 0)
		return;
	memset(mlx5sig_wqe_segment(sq, ds + octowords - PRM_ENTRY_ALIGN), 0, PRM_WQEBB_SIZE);
	if (layout->cycles == 0) {
		for (uint32_t i = 0; i < layout->count; i++)
			mlx5sig_store_klm(mlx5sig_wqe_segment(sq, ds++), &layout->sges[i]);
		return;
	}
	PRM_STORE(prm_strided_header, mlx5sig_wqe_segment(sq, ds++),
		  .cycle_bytes = mlx5sig_layout_cycle_bytes(layout), .marker = PRM_STRIDED_MARKER,
		  .cycles = layout->cycles, .entries = layout->count);
	for (uint32_t i = 0; i < layout->count; i++)
		PRM_STORE(prm_strided_entry, mlx5sig_wqe_segment(sq, ds++),
			  .stride = layout->strides[i], .byte_count = layout->sges[i].length,
			  .mkey = layout->sges[i].lkey, .address = layout->sges[i].address);
}

struct mlx5sig_umr {
	uint32_t mkey;
	uint64_t mask; /* enum prm_umr_mask */
	struct prm_mkc context; /* the fields in the mask, but for the length */
	struct mlx5sig_layout layout; /* empty to keep the old entries */
};

static ALWAYS_INLINE void
mlx5sig_store_umr_header(const struct mlx5sig_sq *sq, const struct mlx5sig_umr *umr, bool is_inline,
			 uint32_t bsf_count)
{
	struct prm_mkc context = umr->context;

	context.length = mlx5sig_layout_length(&umr->layout);
	PRM_STORE(prm_umr_ctrl, mlx5sig_wqe_segment(sq, 1), .is_inline = is_inline,
		  .translation_octowords = mlx5sig_layout_octowords(&umr->layout),
		  .bsf_octowords = bsf_count * PRM_BSF_DS, .mask = umr->mask);
	prm_mkc_store(mlx5sig_wqe_segment(sq, PRM_DS_PER_WQEBB), &context);
}

/* A UMR with inline entries. bsfs gets the addresses of its BSFs, for the caller to fill. */
static ALWAYS_INLINE void
mlx5sig_wqe_umr(struct mlx5sig_sq *sq, struct mlx5sig_wqe_flags flags,
		const struct mlx5sig_umr *umr, uint32_t bsf_count, uint8_t *bsfs[])
{
	const uint32_t bsf_ds = PRM_UMR_HEADER_DS + mlx5sig_layout_octowords(&umr->layout);

	mlx5sig_store_umr_header(sq, umr, true, bsf_count);
	mlx5sig_store_layout(sq, &umr->layout);
	for (uint32_t i = 0; i < bsf_count; i++)
		bsfs[i] = mlx5sig_wqe_segment(sq, bsf_ds + i * PRM_BSF_DS);
	mlx5sig_wqe_finish(sq, flags, PRM_OPCODE_UMR, 0, bsf_ds + bsf_count * PRM_BSF_DS,
			   umr->mkey);
}

/* A UMR whose KLMs go to a list in registered memory, which must stay until it has completed. */
static inline void
mlx5sig_wqe_umr_by_pointer(struct mlx5sig_sq *sq, struct mlx5sig_wqe_flags flags,
			   const struct mlx5sig_umr *umr, uint8_t *list, uint32_t list_lkey)
{
	const size_t size = (size_t)mlx5sig_layout_octowords(&umr->layout) * PRM_DS_SIZE;

	memset(list + size - PRM_WQEBB_SIZE, 0, PRM_WQEBB_SIZE);
	for (size_t i = 0; i < umr->layout.count; i++)
		mlx5sig_store_klm(list + i * PRM_DS_SIZE, &umr->layout.sges[i]);
	mlx5sig_store_umr_header(sq, umr, false, 0);
	mlx5sig_store_pointer(mlx5sig_wqe_segment(sq, PRM_UMR_HEADER_DS),
			      &(struct mlx5sig_sge){ (uintptr_t)list, size, list_lkey });
	mlx5sig_wqe_finish(sq, flags, PRM_OPCODE_UMR, 0, PRM_UMR_HEADER_DS + 1, umr->mkey);
}

#endif
