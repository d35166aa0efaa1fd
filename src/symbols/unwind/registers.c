// SPDX-License-Identifier: MIT
/* perf's numbers are those of the kernel's asm/perf_regs.h, and DWARF's those of each psABI. */
#include "symbols/unwind/registers.h"

#include <elf.h>

#include "base/text.h"

#ifndef EM_LOONGARCH
#define EM_LOONGARCH 258
#endif

/* rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, rip */
static const uint8_t x86_64_numbers[] = {
	0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8
};
/* eax, ecx, edx, ebx, esp, ebp, esi, edi, eip */
static const uint8_t i386_numbers[] = { 0, 2, 3, 1, 7, 6, 4, 5, 8 };
/* r0 to r15, then the floating-point registers, in which leaf functions save the others */
static const uint8_t s390_numbers[] = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
					11, 12, 13, 14, 15, 16, 18, 20, 22, 17, 19,
					21, 23, 24, 26, 28, 30, 25, 27, 29, 31 };

/* Bit 0 of a code pointer selects Thumb. */
#define ARM                                                                    \
	.elf_arch = EM_ARM, .word_size = 4, .column_end = 15, .sp_column = 13, \
	.return_column = 14, .plt_header_size = 32, .not_address = 1
#define POWERPC                                                                          \
	.kernels = "ppc powerpc", .column_end = 32, .sp_column = 1, .return_column = 65, \
	.perf_pc = 32, .perf_far_link = 36
/* Here and on LoongArch, perf has the program counter in place of the register that is zero. */
#define RISCV                                                                          \
	.kernels = "riscv", .elf_arch = EM_RISCV, .first_column = 1, .column_end = 32, \
	.sp_column = 2, .return_column = 1, .perf_pc = 0, .plt_header_size = 32

static const struct architecture architectures[] = {
	{
		.kernels = "x86 amd64",
		.elf_arch = EM_X86_64,
		.word_size = 8,
		.column_end = ARRAY_SIZE(x86_64_numbers),
		.sp_column = 7,
		.return_column = 16,
		.fp_column = 6,
		.call_pushes = true,
		.perf_numbers = x86_64_numbers,
		.perf_pc = 8,
		.plt_header_size = 16,
	},
	{
		.kernels = "x86 amd64 i386 i486 i586 i686",
		.elf_arch = EM_386,
		.word_size = 4,
		.column_end = ARRAY_SIZE(i386_numbers),
		.sp_column = 4,
		.return_column = 8,
		.fp_column = 5,
		.call_pushes = true,
		.perf_numbers = i386_numbers,
		.perf_pc = 8,
		.plt_header_size = 16,
	},
	{
		.kernels = "aarch64 arm64",
		.elf_arch = EM_AARCH64,
		.word_size = 8,
		.column_end = 32,
		.sp_column = 31,
		.return_column = 30,
		.fp_column = ARM64_FP_COLUMN,
		.perf_pc = 32,
		.plt_header_size = 32,
		.not_address = UINT64_MAX << 48, /* pointer authentication */
	},
	/* A 32-bit perf asks this kernel for the registers of 32-bit Arm. */
	{ ARM, .kernels = "aarch64 arm64", .perf_pc = 32, .perf_other_pc = 15 },
	{ ARM, .kernels = "arm", .perf_pc = 15 },
	{
		.kernels = "s390",
		.elf_arch = EM_S390,
		.word_size = 8,
		.column_end = ARRAY_SIZE(s390_numbers),
		.sp_column = 15,
		.return_column = 14,
		.cfa_bias = 160,
		.perf_numbers = s390_numbers,
		.perf_pc = 33,
		.plt_header_size = 32,
	},
	{ POWERPC, .elf_arch = EM_PPC64, .word_size = 8 },
	{ POWERPC, .elf_arch = EM_PPC, .word_size = 4 },
	{ RISCV, .word_size = 8 },
	{ RISCV, .word_size = 4 },
	{
		.kernels = "loongarch",
		.elf_arch = EM_LOONGARCH,
		.word_size = 8,
		.first_column = 1,
		.column_end = 32,
		.sp_column = 3,
		.return_column = 1,
		.perf_pc = 0,
		.plt_header_size = 32,
	},
};

const struct architecture *architecture_next(const struct architecture *previous)
{
	const struct architecture *next = previous ? previous + 1 : architectures;

	return next < architectures + ARRAY_SIZE(architectures) ? next : NULL;
}

static bool runs_under(const struct architecture *arch, const char *kernel)
{
	for (struct span rest = span_of(arch->kernels); rest.size;) {
		struct span prefix = text_take_word(&rest);

		if (span_starts_with(span_of(kernel), prefix.data, prefix.size))
			return true;
	}
	return false;
}

const struct architecture *architecture_of_process(const char *kernel, bool is_32_bit)
{
	for (const struct architecture *arch = architectures; arch; arch = architecture_next(arch))
		if ((arch->word_size == 4) == is_32_bit && runs_under(arch, kernel))
			return arch;
	return NULL;
}

const struct architecture *architecture_of_file(unsigned int elf_arch, bool is_32_bit)
{
	for (const struct architecture *arch = architectures; arch; arch = architecture_next(arch))
		if ((arch->word_size == 4) == is_32_bit && arch->elf_arch == elf_arch)
			return arch;
	return NULL;
}

static bool find_position(uint64_t mask, uint8_t number, uint8_t *position)
{
	uint64_t bit = UINT64_C(1) << number;

	if (mask & bit)
		*position = (uint8_t)__builtin_popcountll(mask & (bit - 1));
	return mask & bit;
}

static void place(struct register_layout *layout, uint8_t slot, uint8_t number)
{
	if (find_position(layout->mask, number, &layout->positions[slot]))
		layout->known |= UINT64_C(1) << slot;
}

void register_layout_init(struct register_layout *layout, const struct architecture *arch,
			  uint64_t mask)
{
	*layout = (struct register_layout){ .arch = arch,
					    .mask = mask,
					    .count = (uint8_t)__builtin_popcountll(mask) };
	for (uint8_t column = arch->first_column; column < arch->column_end; column++)
		place(layout, column, arch->perf_numbers ? arch->perf_numbers[column] : column);
	if (arch->perf_far_link)
		place(layout, FAR_LINK_SLOT, arch->perf_far_link);
	layout->has_pc = find_position(mask, arch->perf_pc, &layout->pc_position);
	if (!layout->has_pc && arch->perf_other_pc)
		layout->has_pc = find_position(mask, arch->perf_other_pc, &layout->pc_position);
}

bool registers_load(struct registers *registers, const struct register_layout *layout,
		    struct span sampled, bool big_endian, uint64_t *pc)
{
	uint64_t mask = word_mask(layout->arch->word_size);

	registers->known = 0;
	if (sampled.size / 8 < layout->count)
		return false;
	registers->known = layout->known;
	for (uint64_t rest = layout->known; rest; rest &= rest - 1) {
		int slot = __builtin_ctzll(rest);

		registers->values[slot] =
			load64(sampled.data + 8 * (size_t)layout->positions[slot], big_endian) &
			mask;
	}
	if (layout->has_pc)
		*pc = load64(sampled.data + 8 * (size_t)layout->pc_position, big_endian) & mask;
	return layout->has_pc;
}
