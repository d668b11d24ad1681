/* SPDX-License-Identifier: BSD-3-Clause */

/* A pcap file of IP packets. Each is one appending write, so several processes can share it. */

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "roce/netdev.h"

#define PCAP_NANOSECOND_MAGIC 0xa1b23c4d
#define PCAP_RAW_IP 101

/* For us alone, whoever could read it before: it will hold the program's data and remote keys. */
static bool
make_private_and_empty(int fd)
{
	struct stat status;

	if (fstat(fd, &status) != 0)
		return false;
	if (!S_ISREG(status.st_mode))
		return true;
	return (status.st_uid == geteuid() || fchown(fd, geteuid(), (gid_t)-1) == 0) &&
	       fchmod(fd, S_IRUSR | S_IWUSR) == 0 && ftruncate(fd, 0) == 0;
}

int
softhca_capture_create(const char *path)
{
	static const struct {
		uint32_t magic;
		uint16_t major, minor;
		uint32_t unused[2], longest_packet, link_type;
	} header = { PCAP_NANOSECOND_MAGIC, 2, 4, { 0 }, 2 * UINT16_MAX, PCAP_RAW_IP };
	const int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
	int error = 0;

	if (fd < 0)
		return errno;
	errno = ENOSPC; /* which a short write does not set */
	if (!make_private_and_empty(fd) || write(fd, &header, sizeof(header)) != sizeof(header))
		error = errno;
	if (close(fd) != 0 && error == 0)
		error = errno;
	return error;
}

void
shca_capture(struct shca_netdev *netdev, const struct shca_route *route, uint8_t *packet,
	     size_t size)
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
	written = writev(netdev->capture, parts, ARRAY_DIM(parts));
	if (written == (ssize_t)(sizeof(record) + record.size))
		return;
	shca_log(netdev->hca, "to capture more packets: %s",
		 strerror(written < 0 ? errno : ENOSPC));
	close(netdev->capture);
	netdev->capture = -1;
}
