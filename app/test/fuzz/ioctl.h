/* SPDX-License-Identifier: BSD-3-Clause */

/* Builds one uverbs ioctl after another. The input may spoil, shorten or drop each attribute. */

#ifndef IOCTL_H
#define IOCTL_H

#include "input.h"
#include "uverbs/device.h"

#define RECENT 2

extern void *context;
extern uint64_t handles[SHUV_WQ + 1][RECENT];
extern bool is_gentle; /* nothing is spoiled, and every call must succeed */

void add(unsigned int id, uint16_t len, uint64_t data);
void add_input(unsigned int id, const void *value, size_t len);
#define INPUT(id, type, ...) add_input(id, &(struct type){ __VA_ARGS__ }, sizeof(struct type))
void number(unsigned int id, uint64_t value);
void output(unsigned int id);
void outputs(unsigned int first, unsigned int last);
/* Mostly of the newest object of the type. */
uint64_t handle(enum shuv_type type);
void use(unsigned int id, enum shuv_type type);
/* Gives what the call left in its first attribute, which is the handle of what it has made. */
uint64_t call(unsigned int object, unsigned int method, enum shuv_type made);

#endif
