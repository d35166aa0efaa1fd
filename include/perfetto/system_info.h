// SPDX-License-Identifier: MIT
/* The packet that describes the recorded machine. */
#ifndef PERFETTO_SYSTEM_INFO_H
#define PERFETTO_SYSTEM_INFO_H

#include "perfetto/packets.h"

/* The release decides how prev_state is read, and the architecture the names of system calls. */
MUST_CHECK int system_info_write(struct packets *packets);

#endif
