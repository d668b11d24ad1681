/* SPDX-License-Identifier: BSD-3-Clause */

/* A queue pair's slots, and the data in their chains of mbufs. */

#ifndef TESTSIG_SHELL_SLOTS_H
#define TESTSIG_SHELL_SLOTS_H

#include "shell/workload.h"

STAILQ_HEAD(slot_list, slot);

/* Adds the configuration's queue depth of slots to the list. Their plain chains are full of text.
 */
int queue_pair_open(struct queue_pair *qp, struct slot_list *slots);

/* Safe after a failed queue_pair_open(). */
void queue_pair_close(struct queue_pair *qp);

/* Writes the trip's number all over the plain data, so that no stale copy can pass for it. */
void slot_stamp(struct slot *slot);

bool slot_came_back_same(const struct slot *slot);

void slot_flip_sealed(struct slot *slot, uint32_t bit);

#endif
