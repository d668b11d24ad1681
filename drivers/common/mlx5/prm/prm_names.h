/* SPDX-License-Identifier: BSD-3-Clause */

/* The adapter's numbers in words. Unknown ones give prm_unknown. */

#ifndef PRM_NAMES_H
#define PRM_NAMES_H

#include "prm/prm_cqe.h"

extern const char prm_unknown[];

const char *prm_opcode_name(unsigned int opcode);
const char *prm_syndrome_name(unsigned int syndrome);
/* The syndrome, or what a codec says of its data. */
const char *prm_error_name(const struct prm_error_cqe *cqe);
const char *prm_command_name(unsigned int opcode);
const char *prm_status_name(unsigned int status);
const char *prm_qp_state_name(unsigned int state);
const char *prm_service_name(unsigned int service);
const char *prm_event_name(unsigned int event);

#endif
