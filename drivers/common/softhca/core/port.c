/* SPDX-License-Identifier: BSD-3-Clause */

/* The port: which GIDs are its own, and whether its link is up. */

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

void
shca_port_set_down(struct softhca *hca, bool is_down)
{
	uint8_t eqe[PRM_EQE_SIZE];

	if (atomic_exchange(&hca->port_is_down, is_down) == is_down || hca->config.event == NULL)
		return;
	PRM_STORE(prm_port_eqe, eqe, .event = PRM_EVENT_PORT_CHANGE,
		  .change = is_down ? PRM_PORT_DOWN : PRM_PORT_ACTIVE, .port = 1);
	hca->config.event(hca->config.context, eqe);
}
