/* SPDX-License-Identifier: BSD-3-Clause */

/* The port's addresses. */

#include "core/hca.h"
#include "rdma/ip_header.h"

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
shca_grh_build(const struct softhca *hca, const struct prm_datagram *to, uint32_t payload,
	       uint8_t *grh)
{
	struct shca_route route = { .flow_label = to->flow_label,
				    .traffic_class = to->traffic_class,
				    .hop_limit = to->hop_limit };

	if (to->gid_index < SHCA_GIDS)
		memcpy(&route.source, hca->gids[to->gid_index].gid, PRM_GID_SIZE);
	memcpy(&route.destination, to->remote_gid, PRM_GID_SIZE);
	shca_route_grh(&route, payload, grh);
}
