/* SPDX-License-Identifier: BSD-3-Clause */

/* A pcap file of IP packets. Each is one appending write, so several processes can share it. */

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "wire.h"

#define PCAP_NANOSECOND_MAGIC 0xa1b23c4d
#define PCAP_RAW_IP 101

int
softhca_capture_create(const char *path)
{
	static const struct {
		uint32_t magic;
		uint16_t major, minor;
		uint32_t unused[2], longest_packet, link_type;
	} header = { PCAP_NANOSECOND_MAGIC, 2, 4, { 0 }, 2 * UINT16_MAX, PCAP_RAW_IP };
	/* For its owner alone: it will hold the program's data and remote keys. */
	const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
	int error;

	if (fd < 0)
		return errno;
	error = write(fd, &header, sizeof(header)) < 0 ? errno : 0;
	close(fd);
	return error;
}

void
shca_capture(struct shca_wire *wire, const struct shca_route *route, uint8_t *packet, size_t size)
{
	uint8_t headers[SHCA_MAX_ROUTE_SIZE];
	struct {
		uint32_t seconds, nanoseconds, kept, size;
	} record;
	const size_t headers_size = shca_route_summed_headers(route, packet, size, headers);
	const struct iovec parts[] = { { &record, sizeof(record) },
				       { headers, headers_size },
				       { packet, size } };
	struct timespec now;
	ssize_t written;

	clock_gettime(CLOCK_REALTIME, &now);
	record.seconds = now.tv_sec;
	record.nanoseconds = now.tv_nsec;
	record.kept = record.size = headers_size + size;
	written = writev(wire->capture, parts, SHCA_DIM(parts));
	if (written == (ssize_t)(sizeof(record) + record.size))
		return;
	shca_explain(wire->hca, "to capture more packets: %s",
		     strerror(written < 0 ? errno : ENOSPC));
	close(wire->capture);
	wire->capture = -1;
}
