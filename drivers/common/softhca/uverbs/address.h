/* SPDX-License-Identifier: BSD-3-Clause */

/* The adapter's address, as softhca-run checks it and the preload library takes it. */

#ifndef SHCA_ADDRESS_H
#define SHCA_ADDRESS_H

#include <netinet/in.h>

/* Returns NULL, or what is wrong with it. An IPv4 address becomes ::ffff:a.b.c.d. */
const char *shuv_address_parse(const char *text, struct in6_addr *address);
/* What an error of softhca_bind() means. */
const char *shuv_address_problem(int error);

#endif
