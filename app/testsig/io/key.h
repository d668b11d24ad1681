/* SPDX-License-Identifier: BSD-3-Clause */

/* Key files: an AES-XTS key, plain or wrapped, as raw bytes or as hex text. */

#ifndef TESTSIG_IO_KEY_H
#define TESTSIG_IO_KEY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cli/options.h"
#include "io/file.h"

enum key_use {
	KEY_UNCHECKED, /* Any 32 or 64 bytes are a key: bare blocks may have been stored under it.
			*/
	KEY_CHECKED, /* A header says whether it is the right one. */
	KEY_PROTECTS, /* Data is about to depend on it, so a weak or ambiguous one is refused. */
};

enum key_form {
	KEY_RAW,
	KEY_HEX,
	KEY_HEX_AS_BYTES, /* Hex digits whose number is itself the size of a key. */
	KEY_OTHER_TEXT,
};

/* All zeros is no key. */
struct key {
	enum key_use use; /* Set before key_read(). */
	enum key_form form;
	const char *name;
	size_t len;
	uint8_t bytes[1024]; /* Room for a key that was saved as text. */
};

int key_read(struct key *key, struct file *file);

/* Whether the key suits its use, and an adapter that takes wrapped, or plain, keys. */
int key_check(const struct key *key, bool wrapped);

enum cipher key_cipher(const struct key *key);
void key_wipe(struct key *key);

#endif
