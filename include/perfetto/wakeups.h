// SPDX-License-Identifier: MIT
/* Wake-ups beside added switches, where typed_plan_all() sees no switches to go with them. */
#ifndef PERFETTO_WAKEUPS_H
#define PERFETTO_WAKEUPS_H

#include "perfetto/typed.h"

/* Does what typed_plan_all() does, for a trace that is given switches. */
MUST_CHECK int wakeups_plan_all(const struct writer_setup *setup, struct typed_plan *plans);

#endif
