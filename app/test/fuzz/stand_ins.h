/* SPDX-License-Identifier: BSD-3-Clause */

/* The targets have no thread, socket, real clock or chance, so an input always does the same. */

#ifndef STAND_INS_H
#define STAND_INS_H

#include <stdint.h>

extern uint64_t fuzz_clock_ns;

void stand_ins_reset(void);

#endif
