/* SPDX-License-Identifier: BSD-3-Clause */

/* The port's table of GIDs, and its link. */

#ifndef SHCA_CORE_PORT_H
#define SHCA_CORE_PORT_H

#include "core/hca.h"

bool shca_is_own_gid(const struct softhca *hca, const uint8_t *gid);
/* Raises the port's event if that is a change. */
void shca_port_set_down(struct softhca *hca, bool is_down);

/* Whether a QP can be forced into loopback. */
static inline bool
shca_port_can_loop(const struct softhca *hca)
{
	return hca->config.quirk != SOFTHCA_QUIRK_NO_LOOPBACK;
}

static inline bool
shca_port_is_down(const struct softhca *hca)
{
	return UNLIKELY(atomic_load_explicit(&hca->port_is_down, memory_order_relaxed));
}

#endif
