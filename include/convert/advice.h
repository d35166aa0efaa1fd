// SPDX-License-Identifier: MIT
/* Says what the user can do about a trace that is empty, or that lacks names. */
#ifndef CONVERT_ADVICE_H
#define CONVERT_ADVICE_H

#include "convert/options.h"
#include "convert/result.h"

/* After a pass that kept nothing: fails, and says which filter is to blame and what there is. */
int fail_all_filtered(const struct pipeline *pipeline);
/* Once the trace is written. A writer adds what concerns its own viewer. */
void give_advice(const struct conversion_options *options, const struct pipeline *pipeline,
		 const struct conversion_result *result);

#endif
