/* SPDX-License-Identifier: BSD-3-Clause */

/* An MPI program that sums arrays over its ranks, and checks each element of the result. */

#include <stdint.h>
#include <stdio.h>

#include <mpi.h>

#define MOST (1 << 17)

static uint64_t
element(int rank, int count, int index)
{
	return (rank + 1) * UINT64_C(0x9e3779b97f4a7c15) * (count + index);
}

/* Returns how many elements are wrong. */
static int
sum_and_check(int rank, int ranks, int count)
{
	static uint64_t own[MOST], sums[MOST];
	int wrong = 0;

	for (int i = 0; i < count; i++)
		own[i] = element(rank, count, i);
	MPI_Allreduce(own, sums, count, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
	for (int i = 0; i < count; i++) {
		uint64_t expected = 0;

		for (int other = 0; other < ranks; other++)
			expected += element(other, count, i);
		wrong += sums[i] != expected;
	}
	return wrong;
}

int
main(int argc, char **argv)
{
	/* UCX sends these inline, by a copy, from the buffer itself, and by rendezvous. */
	static const int counts[] = { 1, 100, 1000, MOST };
	int rank, ranks, wrong = 0;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	for (size_t i = 0; i < sizeof(counts) / sizeof(counts[0]); i++)
		wrong += sum_and_check(rank, ranks, counts[i]);
	printf("rank %d of %d: %d wrong\n", rank, ranks, wrong);
	MPI_Finalize();
	return wrong != 0;
}
