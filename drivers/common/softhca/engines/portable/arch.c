/* SPDX-License-Identifier: BSD-3-Clause */

/* The table for an architecture that has no kernels of its own. */

#include "engines/arch.h"

const struct shca_arch shca_arch = { 0 };
