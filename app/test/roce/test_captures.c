/* SPDX-License-Identifier: BSD-3-Clause */

/* The parser, the builder and the ICRC against what Linux Soft-RoCE put on the wire. */

#include <glob.h>
#include <net/ethernet.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

#include "prm/prm_cmd.h"
#include "roce/icrc.h"
#include "roce/packet.h"

#define PCAP_HEADER_SIZE 24
/* As tshark counts them. */
#define PACKETS 140

struct sample {
	char file[64];
	struct shca_route route;
	size_t size;
	uint8_t bytes[SHCA_MAX_PACKET];
};

static struct sample samples[PACKETS + 1];
static size_t sample_count;

#define FOR_EACH_SAMPLE(sample) \
	for (struct sample *sample = samples; sample < samples + sample_count; sample++)

/* Returns the size of the IP header, or 0 if no UDP follows. */
static size_t
read_ip(const uint8_t *frame, struct shca_route *route)
{
	struct ether_header ethernet;
	struct ip6_hdr v6;
	struct iphdr v4;

	memcpy(&ethernet, frame, sizeof(ethernet));
	memcpy(&v4, frame + sizeof(ethernet), sizeof(v4));
	memcpy(&v6, frame + sizeof(ethernet), sizeof(v6));
	*route = (struct shca_route){ v6.ip6_src, v6.ip6_dst };
	if (ethernet.ether_type == htons(ETHERTYPE_IPV6))
		return v6.ip6_nxt == IPPROTO_UDP ? sizeof(v6) : 0;
	*route = (struct shca_route){ { .s6_addr32 = { 0, 0, htonl(UINT16_MAX), v4.saddr } },
				      { .s6_addr32 = { 0, 0, htonl(UINT16_MAX), v4.daddr } },
				      .ip_id = ntohs(v4.id) };
	return ethernet.ether_type == htons(ETHERTYPE_IP) && v4.protocol == IPPROTO_UDP ?
		       sizeof(v4) :
		       0;
}

static void
read_capture(const char *path)
{
	static uint8_t frame[UINT16_MAX];
	FILE *file = fopen(path, "r");
	struct {
		uint32_t time[2], kept, size;
	} record;

	assert_non_null(file);
	fseek(file, PCAP_HEADER_SIZE, SEEK_SET);
	while (fread(&record, sizeof(record), 1, file) == 1) {
		struct sample *sample = &samples[sample_count];
		const uint8_t *at = frame + sizeof(struct ether_header);
		struct udphdr udp;
		size_t ip_size;

		assert_in_range(sample_count, 0, PACKETS);
		assert_int_equal(fread(frame, record.kept, 1, file), 1);
		ip_size = read_ip(frame, &sample->route);
		memcpy(&udp, at + ip_size, sizeof(udp));
		if (ip_size == 0 || udp.dest != htons(SHCA_ROCE_PORT))
			continue;
		snprintf(sample->file, sizeof(sample->file), "%s", basename(path));
		sample->route.source_port = ntohs(udp.source);
		sample->size = ntohs(udp.len) - sizeof(udp);
		memcpy(sample->bytes, at + ip_size + sizeof(udp), sample->size);
		sample_count++;
	}
	fclose(file);
}

static int
read_captures(void **state __attribute__((unused)))
{
	glob_t found;

	assert_int_equal(glob("captures/*.pcap", 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++)
		read_capture(found.gl_pathv[i]);
	globfree(&found);
	assert_int_equal(sample_count, PACKETS);
	return 0;
}

static struct shca_packet
parsed(struct sample *sample)
{
	struct shca_packet packet;

	assert_int_equal(shca_packet_parse(&packet, sample->bytes, sample->size), SHCA_PARSED);
	return packet;
}

static void
every_icrc_is_accepted_and_gives_the_ip_id(void **state __attribute__((unused)))
{
	FOR_EACH_SAMPLE(sample)
	{
		struct shca_route route = sample->route;

		if (shca_route_is_ipv4(&route))
			route.ip_id = 0xdead;
		assert_true(shca_icrc_check(&route, sample->bytes, sample->size));
		assert_int_equal(route.ip_id, sample->route.ip_id);
	}
}

static void
every_packet_is_built_again_to_the_byte(void **state __attribute__((unused)))
{
	FOR_EACH_SAMPLE(sample)
	{
		const struct shca_packet packet = parsed(sample);
		uint8_t built[SHCA_MAX_PACKET];

		assert_int_equal(shca_packet_size(&packet), sample->size);
		memcpy(shca_packet_build(&packet, built), packet.payload, packet.length);
		shca_icrc_seal(&sample->route, built, sample->size);
		assert_memory_equal(built, sample->bytes, sample->size);
	}
}

/* With the id unknown, one error in 65536 passes. */
static void
flipped_bits_are_caught(void **state __attribute__((unused)))
{
	unsigned int tried = 0, missed = 0;

	FOR_EACH_SAMPLE(sample)
	{
		for (size_t at = 0; at < sample->size; at++, tried++) {
			struct shca_route route = sample->route;

			sample->bytes[at] ^= 1 << at % 8;
			if (at != PRM_OFFSET(prm_bth, congestion))
				missed += shca_icrc_check(&route, sample->bytes, sample->size);
			sample->bytes[at] ^= 1 << at % 8;
		}
	}
	assert_in_range(tried, 50000, 65536);
	assert_in_range(missed, 0, 8);
}

static struct shca_packet
first_with(const char *file, unsigned int traits)
{
	FOR_EACH_SAMPLE(sample)
	if (strcmp(sample->file, file) == 0 && parsed(sample).traits == traits)
		return parsed(sample);
	fail_msg("%s has no such packet", file);
	return parsed(samples);
}

static void
fields_have_the_values_that_the_programs_gave(void **state __attribute__((unused)))
{
	struct shca_packet packet = first_with("rc_send.pcap", SHCA_IS_SEND | SHCA_ONLY);

	assert_int_equal(packet.psn, 0x100);
	assert_int_equal(packet.length, 61);
	assert_int_equal(packet.payload[60], 60);
	packet = first_with("rc_write_imm.pcap", SHCA_IS_WRITE | SHCA_ONLY | SHCA_WITH_IMMEDIATE);
	assert_int_equal(packet.reth.address, 0x100000);
	assert_int_equal(packet.reth.length, 32);
	assert_int_equal(packet.operand, 0x11223344);
	assert_int_equal(first_with("rc_write.pcap", SHCA_IS_WRITE | SHCA_STARTS).reth.length,
			 3502);
	assert_int_equal(first_with("rc_read.pcap", SHCA_IS_READ_RESPONSE).length, 1024);
	packet = first_with("rc_rnr_nak.pcap", SHCA_IS_ACK | SHCA_ONLY);
	assert_int_equal(packet.aeth.kind, SHCA_RNR_NAK);
	assert_int_equal(packet.aeth.code, 26);
	packet = first_with("rc_access_nak.pcap", SHCA_IS_ACK | SHCA_ONLY);
	assert_int_equal(packet.aeth.kind, SHCA_NAK);
	assert_int_equal(packet.aeth.code, SHCA_NAK_ACCESS);
	packet = first_with("cm_rping.pcap", SHCA_IS_SEND | SHCA_ONLY);
	assert_int_equal(packet.service, PRM_SERVICE_UD);
	assert_int_equal(packet.qpn, 1);
	assert_int_equal(packet.deth.qkey, 0x80010000);
	assert_int_equal(packet.length, 256);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_icrc_is_accepted_and_gives_the_ip_id),
		cmocka_unit_test(every_packet_is_built_again_to_the_byte),
		cmocka_unit_test(flipped_bits_are_caught),
		cmocka_unit_test(fields_have_the_values_that_the_programs_gave),
	};

	return cmocka_run_group_tests(tests, read_captures, NULL) != 0;
}
