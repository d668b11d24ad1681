/* SPDX-License-Identifier: BSD-3-Clause */

/* The command that makes a UAR. */

#include "cmd/command.h"
#include "exec/doorbell.h"
#include "prm/prm_cqe.h"

static void
release_uar(struct softhca *hca, struct shca_object *object)
{
	shca_watch_stop(&hca->poller, &((struct shca_uar *)object)->watch);
}

void
shca_alloc_uar(struct shca_command *command)
{
	uint8_t *page = (uint8_t *)(uintptr_t)PRM_GET(prm_alloc_uar, command->in, address);
	struct shca_uar *uar;

	SHCA_REQUIRE(command, (uintptr_t)page % PRM_UAR_SIZE == 0, "%p is not the start of a page",
		     page);
	uar = shca_command_new(command, SHCA_UAR, sizeof(*uar));
	if (uar == NULL)
		return;
	uar->hca = command->hca;
	uar->doorbell = &uar->own_doorbell;
	if (page != NULL) {
		uar->arm = (_Atomic uint64_t *)(page + PRM_UAR_ARM_OFFSET);
		uar->doorbell = (_Atomic uint64_t *)(page + PRM_UAR_DOORBELL_OFFSET);
	}
	uar->object.release = release_uar;
	shca_watch_start(&uar->hca->poller.uars, &uar->watch, &uar->object, shca_uar_poll);
	shca_command_created(command, &uar->object);
}
