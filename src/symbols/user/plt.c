// SPDX-License-Identifier: MIT
/*
 * A stub jumps through a slot of the GOT, and the relocation that fills that slot names its target.
 * Linkers differ in the size and order of stubs, so each is decoded to find its slot.
 */
#include "symbols/user/plt.h"

#include <stdlib.h>

#define MOST_STUBS (1U << 17)
#define MOST_TARGET_BYTES KIB(4)

#define X86_STUB_ALIGNMENT 8
#define X86_LONGEST_STUB 16

#define ARM64_ALIGNMENT 4
#define ARM64_BTI_C 0xd503245f
#define ARM64_ADRP_X16 0x90000010
#define ARM64_ADRP_MASK 0x9f00001f
#define ARM64_LDR_X17_X16 0xf9400211
#define ARM64_LDR_MASK 0xffc003ff
#define ARM64_BR_X17 0xd61f0220
#define ARM64_LONGEST_STUB 24

struct stub {
	uint64_t start;
	uint64_t end;
	uint64_t slot;
};

struct plt_reader {
	struct context *ctx;
	const struct elf_file *program;
	const struct ranges *resolvers;
	const char *names;
	struct functions *named;
	ARRAY(struct stub) stubs;
	struct table stub_of_slot;
};

/*
 * [endbr64] [mov $index, %r11d] [bnd] jmp *slot(%rip), as the first instructions. What follows them
 * is the stub's too, up to the next one.
 */
static bool decode_x86_64(struct span code, struct stub *stub)
{
	struct cursor at = cursor_over(code, false);
	uint64_t displacement;

	text_take_prefix(&at.rest, "\xf3\x0f\x1e\xfa");
	if (text_take_prefix(&at.rest, "\x41\xbb"))
		cursor_take(&at, 4);
	text_take_prefix(&at.rest, "\xf2");
	if (!text_take_prefix(&at.rest, "\xff\x25"))
		return false;
	displacement = (uint64_t)(int32_t)cursor_u32(&at);
	stub->slot = stub->start + (code.size - at.rest.size) + displacement;
	stub->end = stub->start + MIN(code.size, X86_LONGEST_STUB);
	return !at.overrun;
}

/* [bti c] adrp x16, page; ldr x17, [x16, offset]; add; [autia1716] br x17. Always little-endian. */
static bool decode_arm64(struct span code, struct stub *stub)
{
	struct cursor at =
		cursor_over((struct span){ code.data, MIN(code.size, ARM64_LONGEST_STUB) }, false);
	uint32_t adrp = cursor_u32(&at), ldr;
	uint64_t pc = stub->start, pages;

	if (adrp == ARM64_BTI_C) {
		adrp = cursor_u32(&at);
		pc += 4;
	}
	ldr = cursor_u32(&at);
	if ((adrp & ARM64_ADRP_MASK) != ARM64_ADRP_X16 ||
	    (ldr & ARM64_LDR_MASK) != ARM64_LDR_X17_X16)
		return false;
	/* The count of pages has 21 bits, of which the highest is its sign. */
	pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
	pages -= pages >> 20 << 21;
	stub->slot = (((pc >> 12) + pages) << 12) + 8 * (uint64_t)(ldr >> 10 & 0xfff);
	while (!at.overrun && cursor_u32(&at) != ARM64_BR_X17)
		continue;
	stub->end = stub->start + (uint64_t)(at.rest.data - code.data);
	return !at.overrun;
}

/* Whatever else decodes as a stub, such as the PLT's header, has a slot that nothing names. */
static int find_stubs(struct plt_reader *reader, const char *section_name)
{
	bool is_x86 = reader->program->header.e_machine == EM_X86_64;
	size_t step = is_x86 ? X86_STUB_ALIGNMENT : ARM64_ALIGNMENT;
	GElf_Shdr header;
	struct span code;

	if (!gelf_getshdr(elf_file_section(reader->program, section_name), &header))
		return 0;
	if (elf_file_read_named(reader->ctx, reader->program, section_name, &code) < 0)
		return -1;
	for (uint64_t at = header.sh_addr; code.size >= step && reader->stubs.count < MOST_STUBS;
	     at += step, span_advance(&code, step)) {
		struct stub stub = { .start = at };

		/* The second instruction of a stub may pass for the first. */
		if (!(is_x86 ? decode_x86_64 : decode_arm64)(code, &stub) ||
		    table_get(&reader->stub_of_slot, stub.slot) != NO_INDEX)
			continue;
		if (table_set(reader->ctx, &reader->stub_of_slot, stub.slot, reader->stubs.count) <
			    0 ||
		    array_push(reader->ctx, &reader->stubs, stub) < 0)
			return -1;
	}
	return 0;
}

/* A relocation without a symbol has the address of an IFUNC's resolver. Returns 0 or -1. */
static int find_target(const struct plt_reader *reader, const GElf_Rela *relocation,
		       Elf_Scn *symbol_table, struct span *name)
{
	const struct range *resolver;
	Elf_Data *symbols, *strings;
	GElf_Shdr header;
	GElf_Sym symbol;
	int found;

	if (!GELF_R_SYM(relocation->r_info)) {
		resolver = ranges_find(reader->resolvers, (uint64_t)relocation->r_addend);
		if (resolver)
			*name = (struct span){ (const uint8_t *)reader->names + resolver->value,
					       MOST_TARGET_BYTES };
		return 0;
	}
	found = elf_file_read(reader->ctx, symbol_table, &symbols);
	if (found <= 0 || !gelf_getshdr(symbol_table, &header) ||
	    !gelf_getsym(symbols, (int)GELF_R_SYM(relocation->r_info), &symbol))
		return MIN(found, 0);
	found = elf_file_read(reader->ctx, elf_getscn(reader->program->elf, header.sh_link),
			      &strings);
	if (found > 0 && symbol.st_name < strings->d_size)
		*name = (struct span){ (const uint8_t *)strings->d_buf + symbol.st_name,
				       MIN(strings->d_size - symbol.st_name, MOST_TARGET_BYTES) };
	return MIN(found, 0);
}

static int name_stubs(struct plt_reader *reader, const char *section_name)
{
	Elf_Scn *section = elf_file_section(reader->program, section_name);
	GElf_Rela relocation;
	GElf_Shdr header;
	Elf_Data *data;
	int found = elf_file_read(reader->ctx, section, &data);

	if (found <= 0 || !gelf_getshdr(section, &header))
		return MIN(found, 0);
	for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
		uint32_t index = table_get(&reader->stub_of_slot, relocation.r_offset);
		struct stub *stub = index == NO_INDEX ? NULL : &reader->stubs.items[index];
		struct span name = span_of("");

		if (!stub || stub->start == stub->end)
			continue;
		if (find_target(reader, &relocation,
				elf_getscn(reader->program->elf, header.sh_link), &name) < 0)
			return -1;
		name.size = strnlen((const char *)name.data, name.size);
		if (functions_add(reader->ctx, reader->named, stub->start, stub->end - stub->start,
				  name) < 0)
			return -1;
		/* It is named once, however often a damaged file fills its slot. */
		stub->end = stub->start;
	}
	return 0;
}

int plt_read(struct context *ctx, const struct elf_file *program, const struct ranges *resolvers,
	     const char *names, struct functions *stubs)
{
	static const char *const code[] = { ".plt.sec", ".plt", ".plt.got", ".iplt" };
	static const char *const relocations[] = { ".rela.plt", ".rela.iplt", ".rela.dyn" };
	struct plt_reader reader = { .ctx = ctx,
				     .program = program,
				     .resolvers = resolvers,
				     .names = names,
				     .named = stubs };
	int status = 0;

	if (program->header.e_machine != EM_X86_64 && program->header.e_machine != EM_AARCH64)
		return 0;
	stubs->demangler.suffix = "@plt";
	for (size_t i = 0; status == 0 && i < ARRAY_SIZE(code); i++)
		status = find_stubs(&reader, code[i]);
	for (size_t i = 0; status == 0 && reader.stubs.count && i < ARRAY_SIZE(relocations); i++)
		status = name_stubs(&reader, relocations[i]);
	free(reader.stubs.items);
	table_free(&reader.stub_of_slot);
	return status;
}
