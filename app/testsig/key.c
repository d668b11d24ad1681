/* SPDX-License-Identifier: BSD-3-Clause */

#include "key.h"

#include <ctype.h>
#include <string.h>

#include "report.h"

#define AES_128_XTS_BYTES 32
#define AES_256_XTS_BYTES 64
#define WRAPPING_BYTES 16 /* The key tag, and RFC 3394's check value. */

static bool
is_key_size(size_t len, bool wrapped)
{
	len -= wrapped ? WRAPPING_BYTES : 0;
	return len == AES_128_XTS_BYTES || len == AES_256_XTS_BYTES;
}

static bool
looks_like_hex(const struct key *key)
{
	size_t digits = 0;

	for (size_t i = 0; i < key->len; i++) {
		const int c = key->bytes[i];

		if (isxdigit(c))
			digits++;
		else if (!isspace(c) && c != 'x' && c != ':' && c != ',')
			return false;
	}
	return digits >= AES_128_XTS_BYTES;
}

static bool
is_key_and_line_end(const struct key *key, bool wrapped)
{
	return key->len > 2 && key->bytes[key->len - 1] == '\n' &&
	       (is_key_size(key->len - 1, wrapped) ||
		(key->bytes[key->len - 2] == '\r' && is_key_size(key->len - 2, wrapped)));
}

int
key_read(struct key *key, struct file *file)
{
	const ssize_t len = input_read(file, key->bytes, sizeof(key->bytes));

	if (len < 0)
		return -1;
	key->name = file->name;
	key->len = len;
	return 0;
}

int
key_check(const struct key *key, bool wrapped)
{
	const char *advice = "";

	if (is_key_size(key->len, wrapped)) {
		if (looks_like_hex(key))
			report_warning(
				"key file %s looks like hex text, but its %zu bytes are used as they are; if it is hex, convert it with xxd -r -p",
				key->name, key->len);
		return 0;
	}
	if (looks_like_hex(key))
		advice = "; it looks like hex text: convert it with xxd -r -p";
	else if (is_key_and_line_end(key, wrapped))
		advice = "; remove the newline at its end";
	else if (is_key_size(key->len, !wrapped))
		advice =
			wrapped ?
				"; wrap the key first" :
				"; a wrapped key needs an adapter in that mode (--devargs keys=wrapped)";
	return FAIL("key file %s has %zu%s bytes, but the adapter takes %s bytes%s", key->name,
		    key->len, key->len == sizeof(key->bytes) ? " or more" : "",
		    wrapped ? "wrapped keys of 48 or 80" : "plain keys of 32 or 64", advice);
}

enum cipher
key_cipher(const struct key *key)
{
	if (key->name == NULL)
		return CIPHER_NONE;
	return key->len < AES_256_XTS_BYTES ? CIPHER_AES_128_XTS : CIPHER_AES_256_XTS;
}

void
key_wipe(struct key *key)
{
	explicit_bzero(key->bytes, sizeof(key->bytes));
}
