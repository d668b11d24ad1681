/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef TESTSIG_KEY_H
#define TESTSIG_KEY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "file.h"
#include "options.h"

/* An AES-XTS key as the user gave it. All zeros is no key. */
struct key {
	const char *name;
	size_t len;
	uint8_t bytes[1024]; /* Room to recognise a key that was saved as text. */
};

int key_read(struct key *key, struct file *file);

/* Whether the key's size suits an adapter that takes wrapped, or plain, keys. */
int key_check(const struct key *key, bool wrapped);

enum cipher key_cipher(const struct key *key);
void key_wipe(struct key *key);

#endif
