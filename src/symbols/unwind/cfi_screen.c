// SPDX-License-Identifier: MIT
#include "symbols/unwind/cfi_screen.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "base/memory.h"
#include "symbols/user/leb128.h"

#define LONGEST_AUGMENTATION 8
#define LOW_BITS 0x3f

struct screen {
	const unsigned char *ident;
	Elf_Data *data;
	bool is_eh_frame;
	uint8_t *is_harmless; /* a bit for each offset at which a harmless entry starts */
	bool has_harm;

	/* These are of the CIE that was read last. */
	Dwarf_Off cie;
	size_t pointer_size;
	bool has_augmentation_data;
};

/* r: a register that gets a rule; n: a number; b: a block; p: a pointer; digits: so many bytes. */
static const char *const operands_of[LOW_BITS + 1] = {
	[DW_CFA_set_loc] = "p",
	[DW_CFA_advance_loc1] = "1",
	[DW_CFA_advance_loc2] = "2",
	[DW_CFA_advance_loc4] = "4",
	[DW_CFA_offset_extended] = "rn",
	[DW_CFA_restore_extended] = "r",
	[DW_CFA_undefined] = "r",
	[DW_CFA_same_value] = "r",
	[DW_CFA_register] = "rn",
	[DW_CFA_def_cfa] = "nn",
	[DW_CFA_def_cfa_register] = "n",
	[DW_CFA_def_cfa_offset] = "n",
	[DW_CFA_def_cfa_expression] = "b",
	[DW_CFA_expression] = "rb",
	[DW_CFA_offset_extended_sf] = "rn",
	[DW_CFA_def_cfa_sf] = "nn",
	[DW_CFA_def_cfa_offset_sf] = "n",
	[DW_CFA_val_offset] = "rn",
	[DW_CFA_val_offset_sf] = "rn",
	[DW_CFA_val_expression] = "rb",
	[DW_CFA_MIPS_advance_loc8] = "8",
	[DW_CFA_GNU_args_size] = "n",
	[DW_CFA_GNU_negative_offset_extended] = "rn",
};

static struct cursor cursor_between(const uint8_t *start, const uint8_t *end)
{
	struct cursor cursor = cursor_over((struct span){ start, 0 }, false);

	cursor.overrun = start > end;
	cursor.rest.size = cursor.overrun ? 0 : (size_t)(end - start);
	return cursor;
}

static bool take_operands(const struct screen *screen, struct cursor *code, const char *operands)
{
	for (; operands && *operands; operands++) {
		uint64_t number = *operands > '9' && *operands != 'p' ? take_leb128(code) : 0;

		if (*operands == 'r' && number >= MOST_CFI_REGISTERS)
			return false;
		if (*operands == 'b')
			cursor_take(code, number);
		else if (*operands == 'p')
			cursor_take(code, screen->pointer_size);
		else if (*operands <= '9')
			cursor_take(code, (uint64_t)(*operands - '0'));
	}
	return true;
}

static bool are_harmless(const struct screen *screen, struct cursor code)
{
	unsigned int states = 0;

	while (code.rest.size && !code.overrun) {
		uint64_t opcode = cursor_number(&code, 1);

		if (opcode > LOW_BITS) {
			if ((opcode & ~(uint64_t)LOW_BITS) == DW_CFA_offset)
				take_leb128(&code);
			continue;
		}
		states += opcode == DW_CFA_remember_state;
		states -= opcode == DW_CFA_restore_state && states;
		if (states > MOST_CFI_STATES || !take_operands(screen, &code, operands_of[opcode]))
			return false;
	}
	return !code.overrun;
}

/* Returns 0 for the forms that have no fixed size, which no compiler uses here. */
static size_t size_of_pointer(const struct screen *screen, uint64_t encoding)
{
	if ((encoding & 0x70) == DW_EH_PE_aligned)
		return 0;
	switch (encoding & 0x0f) {
	case DW_EH_PE_absptr:
		return screen->ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
	case DW_EH_PE_udata2:
	case DW_EH_PE_sdata2:
		return 2;
	case DW_EH_PE_udata4:
	case DW_EH_PE_sdata4:
		return 4;
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return 8;
	default:
		return 0;
	}
}

/* Finds where the instructions of this CIE's FDEs start. */
static bool read_augmentation(struct screen *screen, const Dwarf_CIE *cie)
{
	struct cursor data = cursor_over(
		(struct span){ cie->augmentation_data, cie->augmentation_data_size }, false);
	const char *letter = cie->augmentation;

	screen->has_augmentation_data = *letter == 'z';
	screen->pointer_size = size_of_pointer(screen, DW_EH_PE_absptr);
	if (strnlen(letter, LONGEST_AUGMENTATION) == LONGEST_AUGMENTATION)
		return false;
	if (!screen->has_augmentation_data)
		return !strpbrk(letter, "zLPR");
	for (; *letter; letter++) {
		uint64_t encoding = strchr("LPR", *letter) ? cursor_number(&data, 1) : 0;
		size_t size = size_of_pointer(screen, encoding);

		if (*letter == 'P')
			cursor_take(&data, size ? size : UINT64_MAX);
		else if (*letter == 'R')
			screen->pointer_size = encoding & DW_EH_PE_indirect ? 0 : size;
	}
	return !data.overrun && screen->pointer_size;
}

static bool starts_harmless_entry(const struct screen *screen, uint64_t offset)
{
	return offset < screen->data->d_size && screen->is_harmless[offset / 8] >> offset % 8 & 1;
}

static int read_entry(const struct screen *screen, Dwarf_Off offset, Dwarf_Off *next,
		      Dwarf_CFI_Entry *entry)
{
	return dwarf_next_cfi(screen->ident, screen->data, screen->is_eh_frame, offset, next,
			      entry);
}

static bool is_harmless_fde(struct screen *screen, const Dwarf_FDE *fde)
{
	struct cursor code = cursor_between(fde->start, fde->end);
	Dwarf_CFI_Entry cie;
	Dwarf_Off next;

	if (!starts_harmless_entry(screen, fde->CIE_pointer))
		return false;
	if (fde->CIE_pointer != screen->cie) {
		if (read_entry(screen, fde->CIE_pointer, &next, &cie) != 0 ||
		    !dwarf_cfi_cie_p(&cie))
			return false;
		screen->cie = fde->CIE_pointer;
		read_augmentation(screen, &cie.cie);
	}
	cursor_take(&code, 2 * screen->pointer_size);
	if (screen->has_augmentation_data)
		cursor_take(&code, take_leb128(&code));
	return are_harmless(screen, code);
}

static bool is_harmless_entry(struct screen *screen, Dwarf_Off offset, const Dwarf_CFI_Entry *entry)
{
	const Dwarf_CIE *cie = &entry->cie;

	if (!dwarf_cfi_cie_p(entry))
		return is_harmless_fde(screen, &entry->fde);
	screen->cie = offset;
	return read_augmentation(screen, cie) &&
	       are_harmless(screen, cursor_between(cie->initial_instructions,
						   cie->initial_instructions_end));
}

/* The caller frees `is_harmless`. */
static int screen_entries(struct context *ctx, struct screen *screen)
{
	screen->is_harmless = allocate(ctx, screen->data->d_size / 8 + 1, 1);
	if (!screen->is_harmless)
		return -1;
	for (Dwarf_Off at = 0, next = 0; at < screen->data->d_size; at = next) {
		Dwarf_CFI_Entry entry;
		int status = read_entry(screen, at, &next, &entry);

		/* Some linkers leave an end mark between the entries of two objects. */
		if (status > 0)
			next = at + 4;
		else if (status == 0 && is_harmless_entry(screen, at, &entry))
			screen->is_harmless[at / 8] |= (uint8_t)(1U << at % 8);
		else if (status == 0)
			screen->has_harm = true;
		if (next <= at)
			break;
	}
	return 0;
}

/*
 * .eh_frame_hdr as all linkers write it: a version and three encodings; s32 eh_frame, from this
 * field; u32 count; { s32 start, fde }[count], from the header's start. Returns the offset of
 * .eh_frame from there, and leaves the pairs in `pairs`.
 */
static uint64_t read_index(const struct screen *screen, const Elf_Data *index, struct cursor *pairs)
{
	static const uint8_t usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					 DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	struct cursor header = cursor_over((struct span){ index->d_buf, index->d_size },
					   screen->ident[EI_DATA] == ELFDATA2MSB);
	bool is_usual = span_starts_with(cursor_take(&header, 4), usual, sizeof(usual));
	uint64_t start = 4 + (uint64_t)(int32_t)cursor_u32(&header);

	*pairs = cursor_over(cursor_take_array(&header, cursor_u32(&header), 8), header.big_endian);
	pairs->overrun = header.overrun || !is_usual;
	return start;
}

/* The index could point into the middle of an entry. */
static bool is_harmless_index(const struct screen *screen, const Elf_Data *index)
{
	struct cursor pairs;
	uint64_t start = read_index(screen, index, &pairs);

	while (pairs.rest.size && !pairs.overrun) {
		cursor_u32(&pairs);
		if (!starts_harmless_entry(screen, (uint64_t)(int32_t)cursor_u32(&pairs) - start))
			return false;
	}
	return !pairs.overrun;
}

static Elf_Data *with_content(Elf_Data *data)
{
	return data && data->d_buf ? data : NULL;
}

/* Nothing tells where the entries end, so libdw takes all the rest of the file. */
static Elf_Data *find_by_segment(Elf *elf, struct screen *screen)
{
	struct cursor pairs;
	GElf_Phdr segment;
	Elf_Data *index;
	uint64_t start;
	size_t size;
	int i = 0;

	do {
		if (!gelf_getphdr(elf, i++, &segment))
			return NULL;
	} while (segment.p_type != PT_GNU_EH_FRAME);
	index = with_content(elf_getdata_rawchunk(elf, (int64_t)segment.p_offset,
						  (size_t)segment.p_filesz, ELF_T_BYTE));
	if (!index || !elf_rawfile(elf, &size))
		return NULL;
	start = segment.p_offset + read_index(screen, index, &pairs);
	if (pairs.rest.size && start < size)
		screen->data = with_content(elf_getdata_rawchunk(elf, (int64_t)start,
								 size - (size_t)start, ELF_T_BYTE));
	return index;
}

/* A linker that cannot sort the entries says so, and libdw then reads them in turn. */
static bool lists_entries(const Elf_Data *index)
{
	return index && index->d_size >= 4 && ((const uint8_t *)index->d_buf)[2] != DW_EH_PE_omit;
}

int screen_eh_frame(struct context *ctx, Elf *elf, Elf_Scn *section, Elf_Scn *index)
{
	struct screen screen = { .ident = (unsigned char *)elf_getident(elf, NULL),
				 .data = with_content(elf_rawdata(section, NULL)),
				 .is_eh_frame = true };
	const Elf_Data *pointers =
		section ? with_content(elf_rawdata(index, NULL)) : find_by_segment(elf, &screen);
	bool is_harmless;

	if (!screen.data)
		return 0;
	if (screen_entries(ctx, &screen) < 0)
		return -1;
	is_harmless =
		(!section || !screen.has_harm) &&
		(!lists_entries(pointers) ? section != NULL : is_harmless_index(&screen, pointers));
	free(screen.is_harmless);
	return is_harmless;
}

int screen_debug_frame(struct context *ctx, Elf *elf, Elf_Scn *section)
{
	struct screen screen = { .ident = (unsigned char *)elf_getident(elf, NULL),
				 .data = with_content(elf_getdata(section, NULL)) };

	if (!screen.data)
		return 0;
	if (screen_entries(ctx, &screen) < 0)
		return -1;
	free(screen.is_harmless);
	return !screen.has_harm;
}
