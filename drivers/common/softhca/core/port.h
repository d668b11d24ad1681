/* SPDX-License-Identifier: BSD-3-Clause */

/* The port's table of GIDs. */

#ifndef SHCA_CORE_PORT_H
#define SHCA_CORE_PORT_H

#include "core/hca.h"

bool shca_is_own_gid(const struct softhca *hca, const uint8_t *gid);

#endif
