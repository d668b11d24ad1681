/* SPDX-License-Identifier: BSD-3-Clause */

/* Reads a key file, tells raw bytes from hex text, and refuses keys that are unsafe to use. */

#include "io/key.h"

#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "util/text.h"

#include "cli/report.h"

#define AES_128_XTS_BYTES 32
#define AES_256_XTS_BYTES 64
#define WRAPPING_BYTES 16 /* The key tag, and RFC 3394's check value. */
#define FIRST_LATIN_1_SIGN 0xa0
#define HOW_TO_MAKE \
	"make a key with: head -c 64 /dev/urandom > FILE, or openssl rand -hex 64 > FILE"

static bool
is_key_size(size_t len, bool wrapped)
{
	len -= wrapped ? WRAPPING_BYTES : 0;
	return len == AES_128_XTS_BYTES || len == AES_256_XTS_BYTES;
}

/*
 * Whether it is a phrase; 32 random bytes pass for one less than once in 10^8 times. Zeros are
 * passed over, since they are what padding and UTF-16 add. Instead of UTF-8 it may have a few high
 * bytes: the accents of an 8-bit encoding, or UTF-16's byte order mark.
 */
static bool
is_text(const struct key *key)
{
	const char *const end = (const char *)key->bytes + key->len;
	const char *text = (const char *)key->bytes;
	size_t letters = 0, high_bytes = 0;
	bool has_utf8 = false;

	while (text < end) {
		wchar_t wide;
		const size_t len = mbrtowc(&wide, text, end - text, &(mbstate_t){ 0 });

		if (len > (size_t)(end - text)) {
			if ((uint8_t)*text++ < FIRST_LATIN_1_SIGN)
				return false;
			high_bytes++;
			continue;
		}
		if (len > 0 && !iswprint(wide) && !iswspace(wide))
			return false;
		has_utf8 |= len > 1;
		letters += len > 0;
		text += len > 0 ? len : 1;
	}
	return letters > 0 && high_bytes <= (has_utf8 ? 0 : key->len / 8);
}

int
key_read(struct key *key, struct file *file)
{
	const ssize_t len = input_read(file, key->bytes, sizeof(key->bytes));
	uint8_t spelled[sizeof(key->bytes) / 2];
	size_t count;

	if (len < 0)
		return -1;
	if (len == sizeof(key->bytes))
		return FAIL("key file %s has %zd or more bytes, too many for a key; " HOW_TO_MAKE,
			    file->name, len);
	key->name = file->name;
	key->len = len;
	if (mlx5sig_text_hex((const char *)key->bytes, len, spelled, &count) != key->len ||
	    count == 0) {
		key->form = is_text(key) ? KEY_OTHER_TEXT : KEY_RAW;
	} else if (is_key_size(len, false) && key->use != KEY_CHECKED) {
		key->form = KEY_HEX_AS_BYTES;
	} else {
		key_wipe(key);
		memcpy(key->bytes, spelled, count);
		key->len = count;
		key->form = KEY_HEX;
	}
	explicit_bzero(spelled, sizeof(spelled));
	return 0;
}

static bool
is_key_and_line_end(const struct key *key, bool wrapped)
{
	return key->len > 2 && key->bytes[key->len - 1] == '\n' &&
	       (is_key_size(key->len - 1, wrapped) ||
		(key->bytes[key->len - 2] == '\r' && is_key_size(key->len - 2, wrapped)));
}

static int
refuse_size(const struct key *key, bool wrapped)
{
	const char *advice = HOW_TO_MAKE;

	if (key->form == KEY_RAW && is_key_and_line_end(key, wrapped))
		advice = "remove the newline at its end";
	else if (wrapped)
		advice = "wrap the key first";
	else if (is_key_size(key->len, true))
		advice = "a wrapped key needs an adapter in that mode (--devargs keys=wrapped)";
	return FAIL("key file %s has %zu bytes%s, but the adapter takes %s bytes; %s", key->name,
		    key->len, key->form == KEY_HEX ? " as hex text" : "",
		    wrapped ? "wrapped keys of 48 or 80" : "plain keys of 32 or 64", advice);
}

static bool
is_one_value(const uint8_t *bytes, size_t len)
{
	return memcmp(bytes, bytes + 1, len - 1) == 0;
}

/* XTS has two keys, one for the data and one for the tweak. Its proof needs them to differ. */
static int
refuse_weak(const struct key *key)
{
	const size_t half = key->len / 2;

	if (key->bytes[0] == 0 && is_one_value(key->bytes, key->len))
		return FAIL("key file %s is all zeros; " HOW_TO_MAKE, key->name);
	if (memcmp(key->bytes, key->bytes + half, half) == 0)
		return FAIL("key file %s has two equal halves, which AES-XTS forbids; " HOW_TO_MAKE,
			    key->name);
	return 0;
}

int
key_check(const struct key *key, bool wrapped)
{
	const bool fits = is_key_size(key->len, wrapped);

	if (key->form == KEY_OTHER_TEXT && (!fits || key->use == KEY_PROTECTS))
		return FAIL(
			"key file %s is text, but not pairs of hex digits in ASCII; " HOW_TO_MAKE,
			key->name);
	if (!fits)
		return refuse_size(key, wrapped);
	if (key->form == KEY_HEX_AS_BYTES && key->use == KEY_PROTECTS)
		return FAIL(
			"key file %s is ambiguous: it is hex text, but its %zu bytes are also the size of a raw key; end it with a newline to mean hex, or " HOW_TO_MAKE,
			key->name, key->len);
	if (key->form == KEY_HEX_AS_BYTES)
		report_warning(
			"key file %s looks like hex text, but its %zu bytes are used as they are; end it with a newline to mean hex",
			key->name, key->len);
	return key->use == KEY_PROTECTS ? refuse_weak(key) : 0;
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
