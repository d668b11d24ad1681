/* SPDX-License-Identifier: BSD-3-Clause */

/* Runs the program so that softhca-run's caller sees the program's signals and exit status. */

#ifndef SUPERVISE_H
#define SUPERVISE_H

/* Blocks signals until supervise() can forward them. */
void hold_signals(void);
/*
 * Passes signals on until the program has ended, and then ends as it did. The tree stays
 * until the last of the program's descendants has ended.
 */
_Noreturn void supervise(char *const arguments[]);

#endif
