/* SPDX-License-Identifier: BSD-3-Clause */

/* Running the program, so that to whoever started us we seem to be the program. */

#ifndef SUPERVISE_H
#define SUPERVISE_H

/* From here on a signal waits for the program. */
void hold_signals(void);
/* Passes signals on until the program has ended, and then ends as it did. */
_Noreturn void supervise(char *const arguments[]);

#endif
