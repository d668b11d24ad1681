/* SPDX-License-Identifier: BSD-3-Clause */

/* The parsers and the builders against what Linux's siw put on the wire, as tshark reads it. */

#include <net/ethernet.h>
#include <netinet/ip.h>
#include <netinet/tcp.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

#include "iwarp/fpdu.h"
#include "iwarp/mpa.h"

#define PCAP_HEADER_SIZE 24
#define SERVER_PORT 7174
#define PING "rdma-ping-0: ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_`abcdefghijklmnopqr"

/* The client's bytes, and the server's. */
static struct stream {
	uint8_t bytes[1024];
	size_t size;
} streams[2];

static int
read_capture(void **state UNUSED)
{
	FILE *file = fopen("siw_rping.pcap", "r");
	uint8_t packet[ETH_FRAME_LEN];
	uint32_t record[4];

	assert_non_null(file);
	fseek(file, PCAP_HEADER_SIZE, SEEK_SET);
	while (fread(record, sizeof(record), 1, file) == 1) {
		const uint8_t *start = packet + ETH_HLEN;
		struct stream *stream;
		struct tcphdr tcp;
		struct iphdr ip;
		size_t headers;

		assert_int_equal(fread(packet, record[2], 1, file), 1);
		memcpy(&ip, start, sizeof(ip));
		memcpy(&tcp, start + sizeof(ip), sizeof(tcp));
		headers = sizeof(ip) + tcp.doff * sizeof(uint32_t);
		stream = &streams[be16toh(tcp.source) == SERVER_PORT];
		memcpy(stream->bytes + stream->size, start + headers,
		       be16toh(ip.tot_len) - headers);
		stream->size += be16toh(ip.tot_len) - headers;
	}
	return fclose(file);
}

static void
the_request_and_the_reply_are_read_and_rebuilt(void **state UNUSED)
{
	for (int is_reply = 0; is_reply <= 1; is_reply++) {
		const uint8_t *bytes = streams[is_reply].bytes;
		const struct shiw_frame frame = shiw_frame_parse(bytes);
		uint8_t rebuilt[SHIW_MAX_FRAME_SIZE];

		assert_null(shiw_frame_check(bytes, is_reply));
		assert_non_null(shiw_frame_check(bytes, !is_reply));
		assert_true(frame.revision == 2 && frame.is_enhanced && frame.ird == 1 &&
			    frame.ord == 1 && frame.private_size == 0);
		assert_false(frame.wants_crc || frame.wants_markers || frame.rejects ||
			     frame.is_peer_to_peer);
		assert_int_equal(shiw_frame_build(&frame, rebuilt), 24);
		assert_memory_equal(rebuilt, bytes, 24);
	}
}

static void
assert_segments(struct stream *stream, const struct shiw_segment *wanted, size_t count)
{
	uint8_t *fpdu = stream->bytes + shiw_frame_size(stream->bytes);

	for (; count > 0; count--, wanted++, fpdu += shiw_fpdu_size(fpdu)) {
		struct shiw_segment found;
		uint8_t rebuilt[128];

		assert_int_equal(shiw_fpdu_parse(&found, fpdu, true), SHIW_MPA_BAD_CRC);
		assert_int_equal(shiw_fpdu_parse(&found, fpdu, false), SHIW_NO_ERROR);
		assert_true(found.is_last && found.opcode == wanted->opcode &&
			    found.stag == wanted->stag && found.msn == wanted->msn &&
			    found.offset == wanted->offset && found.length == wanted->length);
		assert_true(found.read.sink_stag == wanted->read.sink_stag &&
			    found.read.sink_offset == wanted->read.sink_offset &&
			    found.read.length == wanted->read.length &&
			    found.read.source_stag == wanted->read.source_stag &&
			    found.read.source_offset == wanted->read.source_offset);
		if (found.length == sizeof(PING))
			assert_memory_equal(found.payload, PING, sizeof(PING));
		memcpy(shiw_fpdu_begin(&found, rebuilt), found.payload, found.length);
		assert_int_equal(shiw_fpdu_seal(rebuilt, false), shiw_fpdu_size(fpdu));
		assert_memory_equal(rebuilt, fpdu, shiw_fpdu_size(fpdu));
	}
	assert_ptr_equal(fpdu, stream->bytes + stream->size);
}

static void
every_fpdu_is_read_and_rebuilt(void **state UNUSED)
{
	static const struct shiw_segment of_client[] = {
		{ SHIW_SEND, .msn = 1, .length = 16 },
		{ SHIW_READ_RESPONSE, .stag = 0x2932cb00, .offset = 0x55c8ec639550, .length = 64 },
		{ SHIW_SEND, .msn = 2, .length = 16 },
	};
	static const struct shiw_segment of_server[] = {
		{ SHIW_READ_REQUEST, .msn = 1,
		  .read = { 0x2932cb00, 0x55c8ec639550, 64, 0xaae2cc00, 0x560a82d52370 } },
		{ SHIW_SEND, .msn = 1, .length = 16 },
		{ SHIW_WRITE, .stag = 0xe2e87800, .offset = 0x560a82d52550, .length = 64 },
		{ SHIW_SEND, .msn = 2, .length = 16 },
	};

	assert_segments(&streams[0], of_client, ARRAY_DIM(of_client));
	assert_segments(&streams[1], of_server, ARRAY_DIM(of_server));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_request_and_the_reply_are_read_and_rebuilt),
		cmocka_unit_test(every_fpdu_is_read_and_rebuilt),
	};

	return cmocka_run_group_tests(tests, read_capture, NULL) != 0;
}
