// SPDX-License-Identifier: MIT
/* The forms of the report of waits. */
#ifndef WAITS_FORMS_H
#define WAITS_FORMS_H

#include "waits/findings.h"

/* In the form that the ending of `path` chooses. */
void waits_put(struct buffer *out, const struct findings *findings, const char *path);

#endif
