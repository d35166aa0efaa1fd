// SPDX-License-Identifier: MIT
/* A frame's registers under DWARF's numbers, and what unwinding must know of each architecture. */
#ifndef SYMBOLS_UNWIND_REGISTERS_H
#define SYMBOLS_UNWIND_REGISTERS_H

#include "base/bytes.h"

/* A register's slot is its DWARF column. PowerPC's link register has a far one, so it goes last. */
#define FAR_LINK_SLOT 32
#define REGISTER_SLOTS 33
#define NO_SLOT 63

#define X86_64_RCX_COLUMN 2
#define ARM64_FP_COLUMN 29

struct architecture {
	const char *kernels; /* what uname's name for the kernel may start with, between blanks */
	uint16_t elf_arch;   /* ELF's e_machine */
	uint8_t word_size;

	/* The columns from `first_column` up to, but not including, `column_end` are tracked. */
	uint8_t first_column;
	uint8_t column_end;
	uint8_t sp_column;
	uint8_t return_column;
	/* Points at the caller's own value, which the return address follows; 0 if none does. */
	uint8_t fp_column;
	bool call_pushes; /* the return address; otherwise that column is a link register */
	uint8_t cfa_bias; /* how far the CFA lies above the caller's stack pointer */

	const uint8_t *perf_numbers; /* by column; NULL if they equal DWARF's */
	uint8_t perf_pc;
	uint8_t perf_other_pc; /* for a sample that lacks that one, or 0 */
	uint8_t perf_far_link;

	uint8_t plt_header_size; /* 0 if the PLT holds no stubs */
	uint64_t not_address;    /* bits of a code pointer that are no part of its address */
};

struct registers {
	uint64_t known; /* a bit for each slot */
	uint64_t values[REGISTER_SLOTS];
};

/* Where the registers lie in the samples of one attr, counted in registers. */
struct register_layout {
	const struct architecture *arch;
	uint64_t mask; /* perf's */
	uint8_t count;
	uint64_t known;
	uint8_t positions[REGISTER_SLOTS];
	bool has_pc;
	uint8_t pc_position;
};

/* The top of a thread's stack: all of its memory that is known. */
struct stack_dump {
	struct span bytes;
	uint64_t start;
	uint8_t word_size;
	bool big_endian;
};

/* Goes through all architectures, from NULL to NULL. */
const struct architecture *architecture_next(const struct architecture *previous);
/* That of a process under the kernel that uname calls `kernel`, or NULL. */
const struct architecture *architecture_of_process(const char *kernel, bool is_32_bit);
/* That of an ELF file, or NULL. Its perf numbers may be another kernel's. */
const struct architecture *architecture_of_file(unsigned int elf_arch, bool is_32_bit);

/* NO_SLOT for a column that is not tracked. */
static inline uint8_t slot_of(const struct architecture *arch, uint64_t column)
{
	if (column >= arch->first_column && column < arch->column_end)
		return (uint8_t)column;
	return column == arch->return_column ? FAR_LINK_SLOT : NO_SLOT;
}

void register_layout_init(struct register_layout *layout, const struct architecture *arch,
			  uint64_t mask);
/* Takes a sample's registers. Returns whether `pc` is among them. */
bool registers_load(struct registers *registers, const struct register_layout *layout,
		    struct span sampled, bool big_endian, uint64_t *pc);

static inline bool register_get(const struct registers *registers, uint8_t slot, uint64_t *value)
{
	if (!(registers->known >> slot & 1))
		return false;
	*value = registers->values[slot];
	return true;
}

static inline void register_set(struct registers *registers, uint8_t slot, uint64_t value)
{
	registers->values[slot] = value;
	registers->known |= UINT64_C(1) << slot;
}

static inline void register_forget(struct registers *registers, uint8_t slot)
{
	registers->known &= ~(UINT64_C(1) << slot);
}

static inline uint64_t word_mask(uint8_t word_size)
{
	return word_size == 8 ? UINT64_MAX : UINT32_MAX;
}

/* `size` is 1, 2, 4 or 8. */
static inline bool stack_read(const struct stack_dump *stack, uint64_t address, size_t size,
			      uint64_t *value)
{
	uint64_t offset = address - stack->start;

	if (offset > stack->bytes.size || size > stack->bytes.size - offset)
		return false;
	*value = load_number(stack->bytes.data + offset, size, stack->big_endian);
	return true;
}

#endif
