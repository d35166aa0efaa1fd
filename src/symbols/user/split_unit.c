// SPDX-License-Identifier: MIT
/* There are two forms: DWARF 5's, and the GNU extension of DWARF 4 that it grew from. */
#include "symbols/user/split_unit.h"

#include <dwarf.h>
#include <stdio.h>

#include "symbols/user/leb128.h"

/* After its length, .debug_rnglists has a version, two sizes and a count of offsets. */
#define LISTS_HEADER_SIZE 8

static const char *text_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

bool split_unit_path(Dwarf_Die *skeleton, const char *program, unsigned int attempt,
		     char path[PATH_MAX])
{
	const char *name = text_of(skeleton, DW_AT_dwo_name);
	const char *folder = text_of(skeleton, DW_AT_comp_dir);
	int beside = (int)(base_name(program) - program);

	if (!name)
		name = text_of(skeleton, DW_AT_GNU_dwo_name);
	if (!name || attempt > 2)
		return false;
	/* Where it was built, then by its path from the program's folder, then in that folder. */
	if (attempt == 2)
		name = base_name(name);
	if (attempt || !folder || *name == '/')
		folder = "";
	if (*name == '/' || *folder == '/')
		beside = 0;
	return snprintf(path, PATH_MAX, "%.*s%s%s%s", beside, program, folder, *folder ? "/" : "",
			name) >= 0;
}

static struct cursor cursor_at(const struct split_unit *unit, struct span section, uint64_t offset)
{
	struct cursor cursor = cursor_over(section, unit->big_endian);

	cursor_take(&cursor, offset);
	return cursor;
}

/* libdw would check an offset against a section that is in the other file. 0 if there is none. */
static uint64_t offset_in(const struct split_unit *unit, struct span dies, Dwarf_Die *die,
			  unsigned int name)
{
	Dwarf_Attribute attribute;
	struct cursor value;

	if (!dwarf_attr(die, name, &attribute))
		return 0;
	value = cursor_at(unit, dies, (uintptr_t)attribute.valp - (uintptr_t)dies.data);
	return cursor_number(&value, unit->offset_size);
}

static int find_tables(struct context *ctx, const struct elf_file *program, Dwarf_Die *skeleton,
		       const struct elf_file *dwo, struct split_unit *unit)
{
	bool is_gnu = unit->version < 5;
	uint64_t addresses, lists;
	struct span dies;

	if (elf_file_read_named(ctx, program, ".debug_info", &dies) < 0 ||
	    elf_file_read_named(ctx, program, ".debug_addr", &unit->addresses) < 0 ||
	    elf_file_read_named(ctx, dwo, ".debug_info.dwo", &unit->dies) < 0 ||
	    elf_file_read_named(ctx, is_gnu ? program : dwo,
				is_gnu ? ".debug_ranges" : ".debug_rnglists.dwo", &unit->lists) < 0)
		return -1;
	addresses = offset_in(unit, dies, skeleton, is_gnu ? DW_AT_GNU_addr_base : DW_AT_addr_base);
	lists = is_gnu ? offset_in(unit, dies, skeleton, DW_AT_GNU_ranges_base)
		       : (unit->offset_size == 8 ? 12U : 4U) + LISTS_HEADER_SIZE;
	unit->addresses = cursor_at(unit, unit->addresses, addresses).rest;
	unit->lists = cursor_at(unit, unit->lists, lists).rest;
	if (dwarf_lowpc(skeleton, &unit->base) != 0)
		unit->base = 0;
	return 1;
}

int split_unit_join(struct context *ctx, const struct elf_file *program, Dwarf_Die *skeleton,
		    const struct elf_file *dwo, Dwarf *dwarf, struct split_unit *unit,
		    Dwarf_Die *top)
{
	Dwarf_Half version;
	uint64_t wanted, id;
	uint8_t type;

	if (dwarf_cu_info(skeleton->cu, &version, NULL, NULL, NULL, &wanted, &unit->address_size,
			  &unit->offset_size) != 0)
		return 0;
	unit->version = (uint8_t)version;
	unit->big_endian = program->header.e_ident[EI_DATA] == ELFDATA2MSB;
	for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, &type, top, NULL) == 0;)
		if (type == DW_UT_split_compile &&
		    dwarf_cu_info(cu, NULL, NULL, NULL, NULL, &id, NULL, NULL) == 0 && id == wanted)
			return find_tables(ctx, program, skeleton, dwo, unit);
	return 0;
}

/* 0 if there is none, which is also what a linker gives to the code that it discards. */
static uint64_t address_numbered(const struct split_unit *unit, uint64_t index)
{
	struct cursor table = cursor_at(unit, unit->addresses, 0);

	cursor_take_array(&table, index, unit->address_size);
	return cursor_number(&table, unit->address_size);
}

/* A DIE has the number of its first address, and then its size. */
static bool find_single_range(const struct split_unit *unit, Dwarf_Die *die, Dwarf_Addr *start,
			      Dwarf_Addr *end)
{
	Dwarf_Attribute attribute;
	Dwarf_Word index, size;

	if (dwarf_formudata(dwarf_attr(die, DW_AT_low_pc, &attribute), &index) != 0 ||
	    dwarf_formudata(dwarf_attr(die, DW_AT_high_pc, &attribute), &size) != 0)
		return false;
	*start = address_numbered(unit, index);
	*end = *start + size;
	return true;
}

/* DWARF 5 numbers a unit's lists, and has their offsets ahead of them. */
static bool find_list(const struct split_unit *unit, Dwarf_Die *die, uint64_t *offset)
{
	struct cursor offsets = cursor_at(unit, unit->lists, 0);
	Dwarf_Attribute attribute;
	Dwarf_Word index;

	if (!dwarf_attr(die, DW_AT_ranges, &attribute))
		return false;
	if (unit->version < 5) {
		*offset = offset_in(unit, unit->dies, die, DW_AT_ranges);
		return true;
	}
	if (attribute.form != DW_FORM_rnglistx || dwarf_formudata(&attribute, &index) != 0)
		return false;
	cursor_take_array(&offsets, index, unit->offset_size);
	*offset = cursor_number(&offsets, unit->offset_size);
	return !offsets.overrun;
}

/* Pairs of offsets, up to two zeros. One that starts with all ones sets the base. */
static bool take_gnu_entry(const struct split_unit *unit, struct cursor *list, Dwarf_Addr *base,
			   Dwarf_Addr *start, Dwarf_Addr *end)
{
	uint64_t first = cursor_number(list, unit->address_size);
	uint64_t second = cursor_number(list, unit->address_size);

	if (first == (unit->address_size == 8 ? UINT64_MAX : UINT32_MAX)) {
		*base = second;
	} else {
		*start = *base + first;
		*end = *base + second;
	}
	return first || second;
}

/* A .dwo file is not relocated, so none of its entries holds an address itself. */
static bool take_entry(const struct split_unit *unit, struct cursor *list, Dwarf_Addr *base,
		       Dwarf_Addr *start, Dwarf_Addr *end)
{
	switch (cursor_number(list, 1)) {
	case DW_RLE_base_addressx:
		*base = address_numbered(unit, take_leb128(list));
		return true;
	case DW_RLE_startx_endx:
		*start = address_numbered(unit, take_leb128(list));
		*end = address_numbered(unit, take_leb128(list));
		return true;
	case DW_RLE_startx_length:
		*start = address_numbered(unit, take_leb128(list));
		*end = *start + take_leb128(list);
		return true;
	case DW_RLE_offset_pair:
		*start = *base + take_leb128(list);
		*end = *base + take_leb128(list);
		return true;
	default:
		return false;
	}
}

/* `at` is 0 at first, 1 after a single range, and else 2 more than the offset of the next entry. */
ptrdiff_t split_unit_ranges(const struct split_unit *unit, Dwarf_Die *die, ptrdiff_t at,
			    Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end)
{
	uint64_t offset = (uint64_t)at - 2;
	struct cursor list;

	if (!at) {
		if (find_single_range(unit, die, start, end))
			return 1;
		*base = unit->base;
	}
	if (at == 1 || (!at && !find_list(unit, die, &offset)))
		return 0;
	list = cursor_at(unit, unit->lists, offset);
	/* An entry that sets the base gives an empty range. */
	*start = *end = 0;
	if (!(unit->version < 5 ? take_gnu_entry : take_entry)(unit, &list, base, start, end) ||
	    list.overrun)
		return 0;
	return (ptrdiff_t)(unit->lists.size - list.rest.size) + 2;
}
