/* SPDX-License-Identifier: BSD-3-Clause */

/* The one set of compiler macros for code that is free of DPDK. MIN() and MAX() come with it. */

#ifndef MLX5SIG_UTIL_COMPILER_H
#define MLX5SIG_UTIL_COMPILER_H

#include <sys/param.h>

#define ARRAY_DIM(array) (sizeof(array) / sizeof((array)[0]))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define UNUSED __attribute__((unused))
#define COLD __attribute__((cold))
/* The format is that argument, counted from 1, and its values follow it. */
#define COLD_PRINTF(at) __attribute__((cold, format(printf, at, (at) + 1)))
#define ALWAYS_INLINE inline __attribute__((always_inline, unused))

/*
 * For code that is copied for each set of constant arguments. A sanitizer's compiler would take
 * minutes over the copies, and without optimization each copy has stack space of its own, so there
 * it is an ordinary function.
 */
#if defined(MLX5SIG_SMALL_CODE) || !defined(__OPTIMIZE__)
#define SPECIALIZED inline
#else
#define SPECIALIZED ALWAYS_INLINE
#endif

#endif
