// SPDX-License-Identifier: MIT
/*
 * A compilation unit of -gsplit-dwarf. Its functions are described in a .dwo file, while their
 * addresses stay in the program, with a skeleton of the unit.
 *
 * libdw would join the two, but only by opening whatever path the skeleton names. So it is given
 * the .dwo as a file of its own, and the addresses are looked up here.
 */
#ifndef SYMBOLS_USER_SPLIT_UNIT_H
#define SYMBOLS_USER_SPLIT_UNIT_H

#include "symbols/user/elf_file.h"

struct split_unit {
	bool big_endian;
	uint8_t version;
	uint8_t address_size;
	uint8_t offset_size;
	uint64_t base;         /* from which a list of ranges counts at first */
	struct span addresses; /* the unit's part of .debug_addr */
	struct span lists;     /* where the unit's offsets of range lists count from */
	struct span dies;
};

/* Where the skeleton's .dwo file may be. Returns false once `attempt` is past the last place. */
bool split_unit_path(Dwarf_Die *skeleton, const char *program, unsigned int attempt,
		     char path[PATH_MAX]);
/*
 * Finds the skeleton's unit in `dwo`, which libdw reads as `dwarf`. Returns 1 with `unit` and its
 * top DIE set, 0 if the file is of another build, or -1.
 */
MUST_CHECK int split_unit_join(struct context *ctx, const struct elf_file *program,
			       Dwarf_Die *skeleton, const struct elf_file *dwo, Dwarf *dwarf,
			       struct split_unit *unit, Dwarf_Die *top);
/* As dwarf_ranges(), but damage ends the ranges. */
ptrdiff_t split_unit_ranges(const struct split_unit *unit, Dwarf_Die *die, ptrdiff_t at,
			    Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end);

#endif
