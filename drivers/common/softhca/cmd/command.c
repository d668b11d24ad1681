/* SPDX-License-Identifier: BSD-3-Clause */

/* What command handlers share: rejecting a command, and finding, making and destroying objects. */

#include "cmd/command.h"

#include <stdarg.h>
#include <stdio.h>

#include "prm/prm_names.h"

void
shca_reject(struct shca_command *command, enum prm_status status, const char *format, ...)
{
	char reason[SHCA_REASON_SIZE];
	va_list values;

	if (command->status != PRM_STATUS_OK)
		return;
	command->status = status;
	va_start(values, format);
	vsnprintf(reason, sizeof(reason), format, values);
	va_end(values);
	shca_log(command->hca, "command 0x%x (%s): %s", command->opcode,
		 prm_command_name(command->opcode), reason);
}

void
shca_reject_unmapped(struct shca_command *command)
{
	shca_reject(command, PRM_STATUS_BAD_RESOURCE_STATE, "the queue's rings have been unmapped");
}

void *
shca_command_find(struct shca_command *command, enum shca_type type, uint32_t number)
{
	void *object = shca_find(command->hca, type, number);

	if (object == NULL)
		shca_reject(command, PRM_STATUS_BAD_RESOURCE, "there is no %s 0x%x",
			    shca_type_name(type), number);
	return object;
}

void *
shca_command_subject(struct shca_command *command, enum shca_type type)
{
	return shca_command_find(command, type, PRM_GET(prm_in, command->in, number));
}

void *
shca_command_new(struct shca_command *command, enum shca_type type, size_t size)
{
	void *object;

	if (command->status != PRM_STATUS_OK)
		return NULL;
	object = shca_object_new(command->hca, type, size);
	if (object == NULL)
		shca_reject(command, PRM_STATUS_NO_RESOURCES, "no room for another %s",
			    shca_type_name(type));
	return object;
}

void
shca_command_created(struct shca_command *command, struct shca_object *object)
{
	shca_object_publish(command->hca, object);
	PRM_SET(prm_out, command->out, number, object->number);
}

void
shca_command_destroy(struct shca_command *command, enum shca_type type, uint32_t number)
{
	struct shca_object *object = shca_command_find(command, type, number);

	if (object == NULL)
		return;
	if (type == SHCA_MKEY && number == command->hca->null_key_index)
		shca_reject(command, PRM_STATUS_BAD_PARAMETER, "the null key is the adapter's own");
	else if (object->users > 0)
		shca_reject(command, PRM_STATUS_RESOURCE_BUSY, "%s 0x%x still has %u users",
			    shca_type_name(type), number, object->users);
	else
		shca_object_destroy(command->hca, object);
}
