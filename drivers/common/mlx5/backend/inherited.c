/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The back end of a forked child. The adapter and its objects are the parent's, so nothing reaches
 * them. It has only the calls that an open device makes outside its queues.
 */

#include <errno.h>

#include <rte_common.h>

#include "backend/backend.h"

static int
refuse_command(void *context __rte_unused, const struct mlx5sig_mailbox *mailbox __rte_unused)
{
	return -EPERM;
}

static int
refuse_create(void *context, const struct mlx5sig_mailbox *mailbox,
	      struct mlx5sig_object *object __rte_unused)
{
	return refuse_command(context, mailbox);
}

static int
leave_object(void *context __rte_unused, const struct mlx5sig_object *object __rte_unused)
{
	return 0;
}

static int
refuse_query_port(void *context __rte_unused, struct mlx5sig_port *port __rte_unused)
{
	return -EPERM;
}

const struct mlx5sig_backend mlx5sig_inherited_backend = {
	.command = refuse_command,
	.create = refuse_create,
	.destroy = leave_object,
	.query_port = refuse_query_port,
};
