/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef TESTSIG_SHELL_SLOTS_H
#define TESTSIG_SHELL_SLOTS_H

/* A lane's slots, and the data in their chains of mbufs. */

#include "shell/workload.h"

STAILQ_HEAD(slot_list, slot);

/* Adds the plan's queue depth of slots to the list. Their plain chains are full of text. */
int lane_open(struct lane *lane, struct slot_list *slots);

/* Also after lane_open() failed. */
void lane_close(struct lane *lane);

/* Writes the trip's number all over the plain data, so that no stale copy can pass for it. */
void slot_stamp(struct slot *slot);

bool slot_came_back_same(const struct slot *slot);

void slot_flip_sealed(struct slot *slot, uint32_t bit);

#endif
