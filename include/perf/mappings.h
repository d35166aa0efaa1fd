// SPDX-License-Identifier: MIT
/* The records that say what lay where in memory: MMAP, MMAP2, KSYMBOL and BUILD_ID. */
#ifndef PERF_MAPPINGS_H
#define PERF_MAPPINGS_H

#include "perf/recording.h"

/* Takes in an MMAP or MMAP2 record. */
MUST_CHECK int mappings_read_map(struct recording *rec, const struct record *record);
MUST_CHECK int mappings_read_ksymbol(struct recording *rec, const struct record *record);
/* Takes one entry, with its record header, off `entries`. */
void mappings_take_build_id(struct recording *rec, struct cursor *entries);

#endif
