/* SPDX-License-Identifier: BSD-3-Clause */

/* Tells the port's own GIDs from those of other adapters. */

#include "core/port.h"
#include "core/hca.h"

static const uint8_t no_gid[PRM_GID_SIZE];

bool
shca_is_own_gid(const struct softhca *hca, const uint8_t *gid)
{
	for (size_t i = 0; i < SHCA_GIDS; i++)
		if (memcmp(hca->gids[i].gid, gid, PRM_GID_SIZE) == 0)
			return memcmp(gid, no_gid, PRM_GID_SIZE) != 0;
	return false;
}
