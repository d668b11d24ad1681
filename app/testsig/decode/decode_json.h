/* SPDX-License-Identifier: BSD-3-Clause */

/* A decoded item as JSON. */

#ifndef TESTSIG_DECODE_DECODE_JSON_H
#define TESTSIG_DECODE_DECODE_JSON_H

#include "decode/prm_decode.h"

/* Writes an entry of the report's "items", and gives the number of its problems, or -1. */
int decode_to_json(const struct prm_item *item, size_t line, unsigned int flags);

#endif
