/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Barriers between the CPU and an adapter that reads and writes rings by DMA. They equal DPDK's
 * rte_io_wmb() and rte_io_rmb(), for code that is free of DPDK. softhca is only another thread, and
 * is served by the release stores and acquire loads beside them.
 */

#ifndef MLX5SIG_WQE_BARRIER_H
#define MLX5SIG_WQE_BARRIER_H

#include "util/compiler.h"

/* The adapter sees earlier stores, such as WQEs, before later ones, such as a doorbell record. */
static ALWAYS_INLINE void
mlx5sig_to_device_barrier(void)
{
#if defined(__x86_64__) || defined(__i386__)
	__asm__ volatile("" ::: "memory");
#elif defined(__aarch64__)
	__asm__ volatile("dmb oshst" ::: "memory");
#else
	__sync_synchronize();
#endif
}

/* Earlier loads, such as a CQE's owner bit, are done before later ones, such as its body. */
static ALWAYS_INLINE void
mlx5sig_from_device_barrier(void)
{
#if defined(__x86_64__) || defined(__i386__)
	__asm__ volatile("" ::: "memory");
#elif defined(__aarch64__)
	__asm__ volatile("dmb oshld" ::: "memory");
#else
	__sync_synchronize();
#endif
}

#endif
