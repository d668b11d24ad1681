/* SPDX-License-Identifier: BSD-3-Clause */

/* Each engine test runs once for each code path: portable, AES-NI, AVX2 and AVX-512. */

#ifndef TEST_PATHS_H
#define TEST_PATHS_H

#include "engines/engines.h"
#include "fenced.h"
#include "reference.h"
#include "testing.h"

/* A context on the path under test. */
extern struct shca_engines *engines;

/*
 * Sets engines to the path that the program's argument names, and names it in the output.
 * Exits with the status of a skipped test if this CPU cannot run it.
 */
void open_path(int argc, char **argv);

#endif
