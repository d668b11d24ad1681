/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The decoder. After three bytes of options, the input is either text for the decode command, with
 * its readers of hex and of dumps, or the bytes of one item.
 */

#include <sys/mman.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/report.h"
#include "decode/prm_decode.h"
#include "input.h"
#include "prm/prm_cmd.h"

#define OPTION_BYTES 3

static void
decode_text(struct options *options, const uint8_t *text, size_t len)
{
	const int fd = memfd_create("text", 0);
	char path[32];

	FUZZ_REQUIRE(write(fd, text, len) == (ssize_t)len);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	options->files[0] = path;
	command_decode(options);
	options->files[0] = NULL;
	close(fd);
}

static void
decode_item(struct prm_item item, unsigned int flags)
{
	uint8_t *command = NULL;

	if (item.kind == PRM_KIND_REPLY && item.len >= PRM_HEADER_SIZE) {
		item.command = command = exact_copy(item.bytes, PRM_HEADER_SIZE);
		item.command_len = PRM_HEADER_SIZE;
		item.bytes += PRM_HEADER_SIZE;
		item.len -= PRM_HEADER_SIZE;
	}
	prm_guess_kind(item.bytes, item.len);
	prm_item_size(&item);
	prm_is_plausible(&item);
	prm_print(stdout, &item, flags);
	free(command);
}

int
LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t len)
{
	static FILE *nowhere;
	unsigned int flags, transport;

	if (nowhere == NULL) {
		nowhere = freopen("/dev/null", "w", stdout);
		report_init();
	}
	if (len < OPTION_BYTES)
		return 0;
	flags = bytes[0];
	transport = bytes[2] % (PRM_TRANSPORT_IPOIB + 1);
	if (flags & 4)
		decode_item((struct prm_item){ bytes[1] % (PRM_KIND_SYNDROME + 1),
					       bytes + OPTION_BYTES, len - OPTION_BYTES,
					       transport },
			    (flags & 3) | (flags & 8 ? PRM_DECODE_HIDE_ALL : 0));
	else
		decode_text(&(struct options){ .decode.hide_secrets = flags & 1,
					       .json = flags & 2,
					       .decode.kind = bytes[1] % (DECODE_GCM_METADATA + 1),
					       .decode.transport = transport },
			    bytes + OPTION_BYTES, len - OPTION_BYTES);
	return 0;
}
