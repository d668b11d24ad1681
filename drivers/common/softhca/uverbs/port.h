/* SPDX-License-Identifier: BSD-3-Clause */

/* The one port, which is Ethernet and always up, and the addresses that it has and reaches. */

#ifndef SHCA_PORT_H
#define SHCA_PORT_H

#include "uverbs/call.h"

/* Gives the port its address. */
void shuv_port_start(struct shuv_call *call);
/* Returns whether the slot has an address. */
bool shuv_read_gid(struct shuv_call *call, uint64_t index, struct ib_uverbs_gid_entry *entry);
/* What Linux demands of an address vector. */
void shuv_check_route(struct shuv_call *call, unsigned int port, bool is_global,
		      unsigned int gid_index);

#endif
