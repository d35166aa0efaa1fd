// SPDX-License-Identifier: MIT
/* A file's call-frame information, turned into rules that can be applied without libdw. */
#ifndef SYMBOLS_UNWIND_CFI_H
#define SYMBOLS_UNWIND_CFI_H

#include <elfutils/libdw.h>

#include "symbols/unwind/registers.h"
#include "symbols/user/dso.h"

enum location_kind {
	LOCATION_UNKNOWN,
	LOCATION_AT_CFA,   /* in memory, at the CFA plus `offset` */
	LOCATION_CFA,      /* the value is the CFA plus `offset` */
	LOCATION_REGISTER, /* the value is that of the slot `base` plus `offset` */
	LOCATION_AT_EXPRESSION,
	LOCATION_EXPRESSION,
};

/* Where a value of the caller's is. It has no padding, so that rules can be compared as bytes. */
struct location {
	uint8_t kind;
	uint8_t slot; /* that the value belongs in */
	uint8_t base;
	uint8_t unused;
	uint32_t op_count;
	union {
		uint64_t offset;
		const Dwarf_Op *ops; /* valid until cfi_close() */
	};
};

enum rule_kind {
	RULE_UNMAPPED, /* the address is not code */
	RULE_NONE,     /* no table covers it */
	RULE_OUTERMOST,
	RULE_CALL,
	RULE_SIGNAL,
};

/* How to get from the frame at one address to its caller's. Other registers keep their values. */
struct rule {
	uint8_t kind;
	bool is_in_vdso;
	uint16_t saved_count;
	uint16_t machine;
	/* If not 0, all of `saved` lie whole within so many bytes below the CFA. */
	uint16_t save_area;
	uint64_t saved_slots; /* a bit for each */
	struct location cfa;
	struct location sp;
	struct location return_address;
	struct location saved[REGISTER_SLOTS];
};

/* One DSO's tables. Zeroed, they are not yet open. */
struct cfi {
	bool is_open;
	bool has_tried_dwarf;
	const struct architecture *arch; /* NULL if the file cannot be used */
	Dwarf_CFI *eh_frame;
	Dwarf *dwarf[2]; /* of the program and of its debug file, if they have a .debug_frame */
	uint64_t stubs_start;
	uint64_t stubs_size;
	uint64_t init; /* where these two sections start, or 0 */
	uint64_t fini;
};

/* The bytes of a rule that are in use. */
static inline size_t rule_size(const struct rule *rule)
{
	return offsetof(struct rule, saved) + rule->saved_count * sizeof(*rule->saved);
}

/* Tables that are missing or damaged give RULE_NONE, and are no error. */
MUST_CHECK int cfi_find_rule(struct context *ctx, struct cfi *cfi, const struct dso_code *code,
			     struct rule *rule);
void cfi_close(struct cfi *cfi);

#endif
