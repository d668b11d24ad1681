/* SPDX-License-Identifier: BSD-3-Clause */

/* Answers the RDMA netlink queries about the device, its port and its nodes. */

#include "uverbs/preload/netlink.h"

#include <errno.h>
#include <linux/netlink.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/sysmacros.h>

#include <infiniband/verbs.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/mlx5-abi.h>
#include <rdma/rdma_netlink.h>
#include <rdma/rdma_user_cm.h>

#include "util/compiler.h"
#include "uverbs/identity.h"
#include "uverbs/network.h"
#include "uverbs/preload/sysfs.h"

/* Our longest answer has a quarter of this. */
#define MESSAGE_SIZE 1024
#define NLDEV(command) RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_##command)

struct message {
	struct nlmsghdr header;
	uint8_t body[MESSAGE_SIZE];
};

static void
append(struct message *message, const void *bytes, size_t size)
{
	memcpy(message->body + message->header.nlmsg_len - NLMSG_HDRLEN, bytes, size);
	message->header.nlmsg_len += NLMSG_ALIGN(size);
}

static void
put(struct message *message, uint16_t type, const void *value, size_t size)
{
	append(message, &(struct nlattr){ NLA_HDRLEN + size, type }, NLA_HDRLEN);
	append(message, value, size);
}

#define PUT(message, name, type, value) \
	put(message, RDMA_NLDEV_##name, &(type){ value }, sizeof(type))
#define PUT_TEXT(message, name, text) put(message, RDMA_NLDEV_##name, text, strlen(text) + 1)

/* The request's value for an attribute, or NULL. */
static const void *
find(const struct message *request, uint16_t type, size_t least_size)
{
	const size_t size = request->header.nlmsg_len - NLMSG_HDRLEN;
	struct nlattr attribute;

	for (size_t at = 0; at + NLA_HDRLEN <= size; at += NLA_ALIGN(attribute.nla_len)) {
		memcpy(&attribute, request->body + at, sizeof(attribute));
		if (attribute.nla_len < NLA_HDRLEN || attribute.nla_len > size - at)
			break;
		if ((attribute.nla_type & NLA_TYPE_MASK) == type &&
		    attribute.nla_len >= NLA_HDRLEN + least_size)
			return request->body + at + NLA_HDRLEN;
	}
	return NULL;
}

static bool
has_value(const struct message *request, uint16_t type, const void *value, size_t size)
{
	const void *given = find(request, type, size);

	return given != NULL && memcmp(given, value, size) == 0;
}

static bool
has_number(const struct message *request, uint16_t type, uint32_t number)
{
	return has_value(request, type, &number, sizeof(number));
}

static bool
is_dump(const struct message *request)
{
	return (request->header.nlmsg_flags & NLM_F_DUMP) != 0;
}

static int
refuse(int error, const struct message *request, const char *reason)
{
	fprintf(stderr, "softhca refuses command %u of RDMA netlink: %s\n",
		RDMA_NL_GET_OP(request->header.nlmsg_type), reason);
	return error;
}

static int
check_device(const struct message *request)
{
	return has_number(request, RDMA_NLDEV_ATTR_DEV_INDEX, SHUV_DEVICE_INDEX) ?
		       0 :
		       refuse(EINVAL, request, "give the index of " SHUV_DEVICE ", which is 0");
}

static void
put_names(struct message *answer)
{
	PUT(answer, ATTR_DEV_INDEX, uint32_t, SHUV_DEVICE_INDEX);
	PUT_TEXT(answer, ATTR_DEV_NAME, SHUV_DEVICE);
	/* For a device this is the number of its ports. */
	PUT(answer, ATTR_PORT_INDEX, uint32_t, SHUV_PORT);
}

static int
get_device(const struct message *request, struct message *answer)
{
	const bool is_iwarp = shuv_transport()->is_iwarp;

	put_names(answer);
	PUT_TEXT(answer, ATTR_FW_VERSION, SHUV_FIRMWARE);
	PUT(answer, ATTR_NODE_GUID, uint64_t, SHUV_GUID);
	PUT(answer, ATTR_SYS_IMAGE_GUID, uint64_t, SHUV_GUID);
	PUT(answer, ATTR_DEV_NODE_TYPE, uint8_t, is_iwarp ? IBV_NODE_RNIC : IBV_NODE_CA);
	PUT_TEXT(answer, ATTR_DEV_PROTOCOL, is_iwarp ? "iw" : "roce");
	return is_dump(request) ? 0 : check_device(request);
}

static int
get_port(const struct message *request, struct message *answer)
{
	char name[IF_NAMESIZE];
	const unsigned int index = shuv_sysfs_net_device(name);
	const bool is_down = shuv_sysfs_port_is_down();

	if (!is_dump(request) && !has_number(request, RDMA_NLDEV_ATTR_PORT_INDEX, SHUV_PORT))
		return refuse(EINVAL, request, "give port 1, the only one");
	put_names(answer);
	PUT(answer, ATTR_PORT_STATE, uint8_t, is_down ? IBV_PORT_DOWN : IBV_PORT_ACTIVE);
	PUT(answer, ATTR_PORT_PHYS_STATE, uint8_t, is_down ? SHUV_LINK_DISABLED : SHUV_LINK_UP);
	if (index != 0) {
		PUT(answer, ATTR_NDEV_INDEX, uint32_t, index);
		PUT_TEXT(answer, ATTR_NDEV_NAME, name);
	}
	return check_device(request);
}

static int
get_node(const struct message *request, struct message *answer)
{
	if (has_value(request, RDMA_NLDEV_ATTR_CHARDEV_TYPE, SHUV_CM_NODE, sizeof(SHUV_CM_NODE))) {
		PUT(answer, ATTR_CHARDEV, uint64_t, makedev(SHUV_CM_MAJOR, SHUV_CM_MINOR));
		PUT(answer, ATTR_CHARDEV_ABI, uint64_t, RDMA_USER_CM_ABI_VERSION);
		PUT_TEXT(answer, ATTR_CHARDEV_NAME, SHUV_CM_NODE);
		return 0;
	}
	if (!has_value(request, RDMA_NLDEV_ATTR_CHARDEV_TYPE, "uverbs", sizeof("uverbs")))
		return refuse(ENOENT, request, "its nodes are of the types uverbs and rdma_cm");
	PUT(answer, ATTR_CHARDEV, uint64_t, makedev(SHUV_MAJOR, SHUV_MINOR));
	PUT(answer, ATTR_CHARDEV_ABI, uint64_t, MLX5_IB_UVERBS_ABI_VERSION);
	PUT_TEXT(answer, ATTR_CHARDEV_NAME, SHUV_NODE);
	PUT(answer, ATTR_UVERBS_DRIVER_ID, uint32_t, RDMA_DRIVER_MLX5);
	return check_device(request);
}

/* Returns 0 or an errno. */
static int
run(const struct message *request, struct message *answer)
{
	switch (request->header.nlmsg_type) {
	case NLDEV(GET):
		return get_device(request, answer);
	case NLDEV(PORT_GET):
		return get_port(request, answer);
	case NLDEV(GET_CHARDEV):
		return get_node(request, answer);
	case NLDEV(SYS_GET):
		/* Every namespace sees the device. Nothing is pinned, so fork() needs no care. */
		PUT(answer, SYS_ATTR_NETNS_MODE, uint8_t, 1);
		PUT(answer, SYS_ATTR_COPY_ON_FORK, uint8_t, 1);
		return 0;
	default:
		return refuse(
			EOPNOTSUPP, request,
			"it only shows what \"rdma dev\", \"rdma link\" and \"rdma system\" do");
	}
}

static void
deliver(int fd, const struct sockaddr_nl *own, const struct message *message)
{
	sendto(fd, message, message->header.nlmsg_len, MSG_DONTWAIT, (const struct sockaddr *)own,
	       sizeof(*own));
}

/* A dump ends with NLMSG_DONE. Anything else is acknowledged if it fails or asks to be. */
static void
answer_one(int fd, const struct sockaddr_nl *own, const struct message *request)
{
	struct message answer = { { .nlmsg_len = NLMSG_HDRLEN,
				    .nlmsg_type = request->header.nlmsg_type,
				    .nlmsg_flags = is_dump(request) ? NLM_F_MULTI : 0,
				    .nlmsg_seq = request->header.nlmsg_seq,
				    .nlmsg_pid = own->nl_pid } };
	struct message end = answer;
	const int error = run(request, &answer);

	if (error == 0)
		deliver(fd, own, &answer);
	if (error == 0 && is_dump(request)) {
		end.header.nlmsg_type = NLMSG_DONE;
		append(&end, &error, sizeof(error));
	} else if (error != 0 || (request->header.nlmsg_flags & NLM_F_ACK) != 0) {
		end.header.nlmsg_type = NLMSG_ERROR;
		end.header.nlmsg_flags = NLM_F_CAPPED;
		append(&end, &(struct nlmsgerr){ -error, request->header },
		       sizeof(struct nlmsgerr));
	} else {
		return;
	}
	deliver(fd, own, &end);
}

void
shuv_netlink_answer(int fd, const void *requests, size_t size)
{
	const uint8_t *bytes = requests;
	struct sockaddr_nl own = { 0 };
	struct message request;

	if (getsockname(fd, (struct sockaddr *)&own, &(socklen_t){ sizeof(own) }) != 0)
		return;
	own.nl_groups = 0;
	for (size_t at = 0; at + NLMSG_HDRLEN <= size;
	     at += NLMSG_ALIGN(request.header.nlmsg_len)) {
		memcpy(&request.header, bytes + at, NLMSG_HDRLEN);
		if (request.header.nlmsg_len < NLMSG_HDRLEN ||
		    request.header.nlmsg_len > MIN(size - at, sizeof(request)))
			return;
		memcpy(&request, bytes + at, request.header.nlmsg_len);
		answer_one(fd, &own, &request);
	}
}
