/* SPDX-License-Identifier: BSD-3-Clause */

/* A pcap file of IP packets. Each is one appending write, so several processes can share it. */

#include "rdma/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/stat.h>
#include <unistd.h>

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

int
shca_capture_open(const struct softhca *hca, const struct softhca_binding *binding)
{
	int fd;

	if (binding->capture == NULL)
		return -1;
	fd = open(binding->capture, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (fd < 0)
		shca_log(hca, "to capture into %s: %s", binding->capture, strerror(errno));
	return fd;
}

void
shca_capture(const struct softhca *hca, int *fd, const struct shca_route *route,
	     unsigned int protocol, struct iovec header, struct iovec payload)
{
	uint8_t headers[SHCA_MAX_IP_SIZE + sizeof(struct tcphdr)];
	struct {
		uint32_t seconds, nanoseconds, kept, size;
	} record;
	const size_t ip_size =
		shca_route_header(route, protocol, header.iov_len + payload.iov_len, headers);
	const size_t headers_size = ip_size + header.iov_len;
	const struct iovec parts[] = { { &record, sizeof(record) },
				       { headers, headers_size },
				       payload };
	struct timespec now;
	ssize_t written;

	memcpy(headers + ip_size, header.iov_base, header.iov_len);
	shca_route_sum(route, protocol, headers, headers_size, payload.iov_base, payload.iov_len);
	clock_gettime(CLOCK_REALTIME, &now);
	record.seconds = now.tv_sec;
	record.nanoseconds = now.tv_nsec;
	record.kept = record.size = headers_size + payload.iov_len;
	written = writev(*fd, parts, ARRAY_DIM(parts));
	if (written == (ssize_t)(sizeof(record) + record.size))
		return;
	shca_log(hca, "to capture more packets: %s", strerror(written < 0 ? errno : ENOSPC));
	close(*fd);
	*fd = -1;
}
