/* SPDX-License-Identifier: BSD-3-Clause */

/* Binds the adapter to its IP address, and prints the network counters at the end. */

#include "uverbs/network.h"

#include <arpa/inet.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/ip.h"
#include "uverbs/identity.h"

/* NULL if it is empty. */
static const char *
setting(const char *name)
{
	const char *value = getenv(name);

	return value != NULL && value[0] != '\0' ? value : NULL;
}

static bool
is_set_to(const char *name, const char *value)
{
	return setting(name) != NULL && strcmp(setting(name), value) == 0;
}

static struct shuv_transport chosen;

/* Once, since sysfs shows one kind of device for good, and a daemon may clear its environment. */
static void
choose_transport(void)
{
	chosen = (struct shuv_transport){
		.is_iwarp = is_set_to(SHUV_TRANSPORT_VARIABLE, SHUV_IWARP),
		.mpa_revision = is_set_to(SHUV_MPA_REVISION_VARIABLE, "1") ? 1 : 2,
		.mpa_wants_crc = !is_set_to(SHUV_MPA_CRC_VARIABLE, SHUV_MPA_CRC_OFF),
	};
}

__attribute__((constructor)) static void
choose_early(void)
{
	shuv_transport();
}

const struct shuv_transport *
shuv_transport(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, choose_transport);
	return &chosen;
}

/* A program that talks only to itself needs no socket, so it may go on without one. */
static void
join_anywhere(struct shuv_device *device)
{
	/* A program may close the device, open it again, and go on using its GID. */
	static struct in6_addr last;
	int error;

	if (IN6_IS_ADDR_UNSPECIFIED(&last))
		mlx5sig_ip_parse(SHUV_FIRST_ADDRESS, &last);
	device->binding.address = last;
	device->binding.may_move = true;
	error = softhca_bind(device->hca, &device->binding);
	if (error != 0)
		fprintf(stderr,
			"softhca: no loopback address has UDP port 4791 free (%s): this process's QPs reach only each other\n",
			strerror(error));
	last = device->binding.address;
}

int
shuv_network_join(struct shuv_device *device)
{
	char argument[INET6_ADDRSTRLEN];
	/* The device argument addr= has left its value in the binding. */
	const char *address = IN6_IS_ADDR_UNSPECIFIED(&device->binding.address) ?
				      setting(SHUV_ADDRESS_VARIABLE) :
				      mlx5sig_ip_format(&device->binding.address, argument);
	const char *problem;
	int error;

	device->binding = (struct softhca_binding){ .capture = setting(SHUV_CAPTURE_VARIABLE),
						    .mtu = PRM_MTU_4096 };
	if (shuv_transport()->is_iwarp) {
		device->binding.transport = SOFTHCA_IWARP;
		address = address != NULL ? address : SHUV_FIRST_ADDRESS;
	}
	if (address == NULL) {
		join_anywhere(device);
		return 0;
	}
	problem = mlx5sig_ip_parse(address, &device->binding.address);
	error = problem != NULL ? EINVAL : softhca_bind(device->hca, &device->binding);
	if (error != 0)
		fprintf(stderr, "softhca: --addr %s: %s\n", address,
			problem != NULL ? problem : mlx5sig_ip_bind_problem(error));
	return error;
}

void
shuv_network_report(const struct shuv_device *device)
{
	uint8_t in[PRM_HEADER_SIZE], out[PRM_HEADER_SIZE + prm_wire_counters_size];
	char address[INET6_ADDRSTRLEN];

	if (setting(SHUV_COUNTERS_VARIABLE) == NULL)
		return;
	PRM_STORE(prm_in, in, .opcode = PRM_CMD_QUERY_WIRE);
	if (softhca_command(device->hca, in, sizeof(in), out, sizeof(out)) != PRM_STATUS_OK)
		return;
	inet_ntop(AF_INET6, &device->binding.address, address, sizeof(address));
	flockfile(stderr);
	fprintf(stderr, "softhca %s:", address);
	for (const struct prm_field *field = prm_wire_counters_fields; field->name != NULL;
	     field++) {
		const uint64_t count = prm_get(out + PRM_HEADER_SIZE, field->position);

		if (count != 0 || field == prm_wire_counters_fields)
			fprintf(stderr, " %s=%" PRIu64, field->name, count);
	}
	fputc('\n', stderr);
	funlockfile(stderr);
}
