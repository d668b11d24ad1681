/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef DECODE_JSON_H
#define DECODE_JSON_H

#include <jansson.h>
#include <prm_decode.h>

/* Adds the item to the array, and gives the number of its problems. */
unsigned int decode_to_json(json_t *items, const struct prm_item *item, size_t line,
			    unsigned int flags);

#endif
