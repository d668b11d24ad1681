/* SPDX-License-Identifier: BSD-3-Clause */

/* The executor: sound WQEs and receives, some of them spoiled, on QPs of every kind. */

#include "world.h"

int
LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t len)
{
	static void (*const moves[])(struct peer * peer) = { move_post,	   move_post,	move_post,
							     move_post,	   move_ring,	move_ring,
							     move_receive, move_disturb };

	input_start(bytes, len);
	world_open();
	world_connect(world.ends[0]);
	world_connect(world.ends[1]);
	while (input_left() > 0) {
		void (*const move)(struct peer * peer) = moves[below(RTE_DIM(moves))];

		move(world.ends[(move == move_receive) ^ rarely()]);
	}
	move_ring(world.ends[0]);
	world_check_memory();
	world_close();
	return 0;
}
