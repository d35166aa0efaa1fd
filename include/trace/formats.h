// SPDX-License-Identifier: MIT
/* The event formats of a trace. A zeroed set is empty. */
#ifndef TRACE_FORMATS_H
#define TRACE_FORMATS_H

#include "base/table.h"
#include "trace/format.h"

struct formats {
	ARRAY(struct format *) all;
	struct table by_id;
	uint32_t next_free_id;
};

/* Takes over `format`, also on failure. Its id must be new. */
MUST_CHECK int formats_add(struct context *ctx, struct formats *formats, struct format *format);
struct format *formats_by_id(const struct formats *formats, uint64_t id);
/* NULL unless that event was recorded and is selected. */
struct format *formats_selected(const struct formats *formats, const char *system,
				const char *name);
uint64_t formats_written(const struct formats *formats, enum format_origin origin);
/* An id for a format of our own. Call it once all recorded formats are in. */
MUST_CHECK int formats_pick_id(struct context *ctx, struct formats *formats, uint16_t *id);
void formats_free(struct formats *formats);

#endif
