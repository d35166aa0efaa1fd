// SPDX-License-Identifier: MIT
#include "symbols/unwind/unwind.h"

#include <elf.h>
#include <stdlib.h>

#include "symbols/unwind/cfi.h"
#include "symbols/unwind/dwarf_expression.h"
#include "symbols/unwind/vdso.h"

#define ARM64_FEWEST_ADDRESS_BITS 36
/* A frame that seems to end further beyond the dump comes from a register that holds none. */
#define LARGEST_FRAME MIB(1)

struct unwinder {
	const struct architecture *arch[2]; /* by `is_32_bit`; NULL if unknown */
	bool asks_files;                    /* for the architecture */
	bool big_endian;
	struct register_layout layout; /* of the last sample */
	struct rule_cache cache;
};

/* One unwind, and the frame that it has come to. */
struct unwind {
	const struct architecture *arch;
	const struct user_state *state;
	struct stack_dump stack;
	struct registers registers;
	uint64_t sampled_pc;
	uint64_t pc;
	bool is_exact;
	bool came_by_frame_pointer;
};

struct unwinder *unwinder_new(struct context *ctx, struct maps *maps, struct dsos *dsos,
			      struct jit *jit, const char *architecture, bool big_endian)
{
	struct unwinder *unwinder = allocate(ctx, 1, sizeof(*unwinder));

	if (!unwinder)
		return NULL;
	unwinder->arch[false] = architecture_of_process(architecture, false);
	unwinder->arch[true] = architecture_of_process(architecture, true);
	unwinder->asks_files = !architecture[0];
	unwinder->big_endian = big_endian;
	unwinder->cache.ctx = ctx;
	unwinder->cache.maps = maps;
	unwinder->cache.dsos = dsos;
	unwinder->cache.jit = jit;
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	if (unwinder)
		rule_cache_free(&unwinder->cache);
	free(unwinder);
}

static HOT_INLINE const struct rule *rule_at(struct unwinder *unwinder, const struct unwind *unwind,
					     uint64_t address)
{
	return rule_cache_get(&unwinder->cache, unwind->state->process, unwind->state->view,
			      address);
}

/* Returns whether the sample has a program counter. */
static bool begin_unwind(struct unwinder *unwinder, const struct architecture *arch,
			 const struct user_state *state, struct unwind *unwind)
{
	struct register_layout *layout = &unwinder->layout;
	bool has_pc;

	if (layout->arch != arch || layout->mask != state->register_mask)
		register_layout_init(layout, arch, state->register_mask);
	has_pc = registers_load(&unwind->registers, layout, state->registers, unwinder->big_endian,
				&unwind->pc);
	unwind->arch = arch;
	unwind->state = state;
	unwind->is_exact = true;
	unwind->came_by_frame_pointer = false;
	unwind->stack = (struct stack_dump){ .word_size = arch->word_size,
					     .big_endian = unwinder->big_endian };
	if (register_get(&unwind->registers, arch->sp_column, &unwind->stack.start))
		unwind->stack.bytes = state->stack;
	return has_pc;
}

/*
 * Where the recording names no architecture, takes that whose program counter points into a file
 * built for it.
 */
static int ask_files(struct unwinder *unwinder, const struct user_state *state)
{
	for (const struct architecture *arch = architecture_next(NULL); arch;
	     arch = architecture_next(arch)) {
		const struct rule *rule;
		struct unwind unwind;

		if ((arch->word_size == 4) != state->is_32_bit ||
		    !begin_unwind(unwinder, arch, state, &unwind))
			continue;
		rule = rule_at(unwinder, &unwind, unwind.pc);
		if (!rule)
			return -1;
		if (rule->elf_arch == arch->elf_arch) {
			unwinder->arch[state->is_32_bit] = arch;
			break;
		}
	}
	return 0;
}

static NO_INLINE bool evaluate(const struct unwind *unwind, const struct registers *registers,
			       const struct location *location, uint64_t cfa, uint64_t *value)
{
	struct expression_input input = { unwind->arch, registers, &unwind->stack, cfa };

	if (location->kind == LOCATION_UNKNOWN ||
	    !dwarf_expression_evaluate(location->ops, location->op_count, &input, value))
		return false;
	return location->kind == LOCATION_EXPRESSION ||
	       stack_read(&unwind->stack, *value, unwind->stack.word_size, value);
}

static HOT_INLINE bool locate(const struct unwind *unwind, const struct registers *registers,
			      const struct location *location, uint64_t cfa, uint64_t *value)
{
	uint64_t base = cfa;

	if (location->kind == LOCATION_AT_CFA)
		return stack_read(&unwind->stack, cfa + location->offset, unwind->stack.word_size,
				  value);
	if (location->kind == LOCATION_REGISTER) {
		if (!register_get(registers, location->base, &base))
			return false;
	} else if (location->kind != LOCATION_CFA) {
		return evaluate(unwind, registers, location, cfa, value);
	}
	*value = base + location->offset;
	return true;
}

/*
 * x86's compilers do not note where an epilogue pops a register. Its place is then below the stack
 * pointer, and the register has the caller's value again.
 */
static bool was_popped(const struct unwind *unwind, const struct location *saved, uint64_t cfa)
{
	return unwind->arch->call_pushes && saved->kind == LOCATION_AT_CFA &&
	       cfa + saved->offset < unwind->stack.start;
}

/* A call spoils the link register, so that is forgotten unless the rule restores it. */
static NO_INLINE void restore_each(struct unwind *unwind, const struct rule *rule, uint64_t cfa)
{
	struct registers callee = unwind->registers;

	register_forget(&unwind->registers, slot_of(unwind->arch, unwind->arch->return_column));
	for (size_t i = 0; i < rule->saved_count; i++) {
		const struct location *saved = &rule->saved[i];
		uint64_t value;

		if (locate(unwind, &callee, saved, cfa, &value))
			register_set(&unwind->registers, saved->slot, value);
		else if (!was_popped(unwind, saved, cfa))
			register_forget(&unwind->registers, saved->slot);
	}
}

/* The same, with one check of bounds in the usual case. */
static HOT_INLINE void restore_saved(struct unwind *unwind, const struct rule *rule, uint64_t cfa)
{
	const struct stack_dump stack = unwind->stack;
	uint64_t top = cfa - stack.start;

	if (unlikely(!rule->save_area || top < rule->save_area || top > stack.bytes.size)) {
		restore_each(unwind, rule, cfa);
		return;
	}
	register_forget(&unwind->registers, slot_of(unwind->arch, unwind->arch->return_column));
	unwind->registers.known |= rule->saved_slots;
	for (const struct location *saved = rule->saved, *end = saved + rule->saved_count;
	     saved < end; saved++) {
		const uint8_t *at = stack.bytes.data + (size_t)(top + saved->offset);

		unwind->registers.values[saved->slot] = stack.word_size == 8
								? load64(at, stack.big_endian)
								: load32(at, stack.big_endian);
	}
}

/*
 * A caller's stack pointer is higher, unless a signal changed stacks. It may be the same only if
 * the return address is in a register.
 */
static bool makes_progress(const struct unwind *unwind, const struct rule *rule, uint64_t sp,
			   uint64_t pc)
{
	uint64_t old_sp;

	if (!register_get(&unwind->registers, unwind->arch->sp_column, &old_sp))
		return false;
	if (sp == old_sp)
		return rule->return_address.kind == LOCATION_REGISTER && pc != unwind->pc;
	return sp > old_sp || rule->kind == RULE_SIGNAL;
}

/* Moves to the caller's frame, if the rule and the dump tell where that is. */
static HOT_INLINE bool step(struct unwind *unwind, const struct rule *rule)
{
	const struct architecture *arch = unwind->arch;
	struct registers *registers = &unwind->registers;
	uint64_t cfa, sp, pc;

	if (rule->kind < RULE_CALL || rule->elf_arch != arch->elf_arch ||
	    !locate(unwind, registers, &rule->cfa, 0, &cfa) ||
	    !locate(unwind, registers, &rule->return_address, cfa, &pc) ||
	    !locate(unwind, registers, &rule->sp, cfa, &sp) ||
	    !makes_progress(unwind, rule, sp, pc))
		return false;
	restore_saved(unwind, rule, cfa);
	register_set(registers, arch->sp_column, sp);
	unwind->pc = pc;
	unwind->is_exact = rule->kind == RULE_SIGNAL;
	return true;
}

/* Moves to the caller's frame, if the frame pointer leads up the stack and into the dump. */
static bool step_by_frame_pointer(struct unwind *unwind)
{
	const struct architecture *arch = unwind->arch;
	struct registers *registers = &unwind->registers;
	uint64_t sp, fp, saved_fp, pc;
	size_t word = arch->word_size;

	if (!arch->fp_column || !register_get(registers, arch->sp_column, &sp) ||
	    !register_get(registers, arch->fp_column, &fp) || fp < sp || fp % word ||
	    !stack_read(&unwind->stack, fp, word, &saved_fp) ||
	    !stack_read(&unwind->stack, fp + word, word, &pc) || !pc)
		return false;
	/* The code may have used any other register. */
	registers->known = 0;
	register_set(registers, arch->fp_column, saved_fp);
	register_set(registers, arch->sp_column, fp + 2 * word);
	unwind->pc = pc;
	unwind->is_exact = false;
	unwind->came_by_frame_pointer = true;
	return true;
}

/*
 * On arm64 a frame may go on above the place that its frame pointer shows, so the caller's stack
 * pointer is only known to be no lower. The caller's rule tells it, from the caller's frame
 * pointer.
 */
static bool recover_stack_pointer(struct unwind *unwind, const struct rule *rule)
{
	const struct architecture *arch = unwind->arch;
	struct registers *registers = &unwind->registers;
	uint64_t fp = registers->values[arch->fp_column];

	if (rule->cfa.kind != LOCATION_REGISTER || rule->cfa.base != arch->sp_column)
		return true;
	for (const struct location *saved = rule->saved; saved < rule->saved + rule->saved_count;
	     saved++) {
		uint64_t sp = fp - saved->offset - rule->cfa.offset;

		if (saved->slot == arch->fp_column && saved->kind == LOCATION_AT_CFA &&
		    sp >= registers->values[arch->sp_column]) {
			register_set(registers, arch->sp_column, sp);
			return true;
		}
	}
	return false;
}

/*
 * For a frame in JIT code, or in its caller. A runtime enters JIT code through stubs of its own,
 * which have a frame pointer and no tables.
 */
static NO_INLINE bool step_near_jit_code(struct unwind *unwind, const struct rule *rule)
{
	if (rule->kind == RULE_JIT || (rule->kind == RULE_NONE && rule->elf_arch))
		return step_by_frame_pointer(unwind);
	unwind->came_by_frame_pointer = false;
	return (unwind->arch->call_pushes || recover_stack_pointer(unwind, rule)) &&
	       step(unwind, rule);
}

/*
 * An arm64 kernel with fewer than 48 address bits has more of them to sign with. The recording
 * does not say how many it had, but stacks and libraries lie near the top of the address space.
 */
static NO_INLINE const struct rule *enter_narrower(struct unwinder *unwinder, struct unwind *unwind)
{
	uint64_t seen = unwind->stack.start | unwind->sampled_pc;

	if (seen >> (ARM64_FEWEST_ADDRESS_BITS - 1))
		unwind->pc &= UINT64_MAX >> __builtin_clzll(seen);
	return rule_at(unwinder, unwind, unwind->pc - !unwind->is_exact);
}

/*
 * Makes `pc` a plain address, and finds its rule. For a return address that is the rule of the byte
 * before, since a call may be the last thing in a function.
 */
static HOT_INLINE const struct rule *enter_caller(struct unwinder *unwinder, struct unwind *unwind)
{
	const struct rule *rule;

	unwind->pc &= ~unwind->arch->not_address;
	rule = rule_at(unwinder, unwind, unwind->pc - !unwind->is_exact);
	if (unlikely(rule && rule->kind == RULE_UNMAPPED) && unwind->arch->elf_arch == EM_AARCH64)
		return enter_narrower(unwinder, unwind);
	return rule;
}

/* x86-64's `syscall` leaves the address of the next instruction in rcx. */
static bool seems_in_system_call(const struct unwind *unwind)
{
	uint64_t rcx;

	return unwind->arch->elf_arch == EM_X86_64 &&
	       register_get(&unwind->registers, X86_64_RCX_COLUMN, &rcx) && rcx == unwind->pc;
}

/*
 * Finds the rule of the sampled address. A signal's trampoline ends with a system call, so a thread
 * that is in that call stands just past the trampoline's tables.
 */
static const struct rule *enter_sampled(struct unwinder *unwinder, struct unwind *unwind)
{
	const struct rule *rule = rule_at(unwinder, unwind, unwind->pc);

	if (!rule || (rule->kind > RULE_JIT && !seems_in_system_call(unwind)))
		return rule;
	rule = rule_at(unwinder, unwind, unwind->pc - 1);
	if (!rule || (rule->kind == RULE_SIGNAL && rule->return_address.kind != LOCATION_REGISTER))
		return rule;
	return rule_at(unwinder, unwind, unwind->pc);
}

/* Moves to the caller's frame by the rule, or by what else is known. Returns 1, 0 or -1. */
static HOT_INLINE int step_out(struct unwinder *unwinder, struct unwind *unwind,
			       const struct rule *rule, struct unwound *result)
{
	if (unlikely(rule->is_in_vdso) &&
	    sigframe_step(unwind->arch, &unwind->stack, unwind->is_exact, &unwind->registers,
			  &unwind->pc)) {
		result->is_exact[result->depth - 1] = unwind->is_exact = true;
		unwind->came_by_frame_pointer = false;
		return 1;
	}
	if (unlikely(rule->is_in_vdso) && rule->kind == RULE_NONE && result->depth == 1 &&
	    unwind->arch->elf_arch == EM_X86_64) {
		struct process_code code = { unwinder->cache.maps, unwinder->cache.dsos,
					     unwind->state->process, unwind->state->view };

		unwind->is_exact = false;
		return vdso_frame_step(&code, &unwind->stack, &unwind->registers, &unwind->pc);
	}
	if (unlikely(rule->kind == RULE_JIT || unwind->came_by_frame_pointer))
		return step_near_jit_code(unwind, rule);
	return step(unwind, rule);
}

static NO_INLINE enum cut why_cut(const struct unwind *unwind, const struct rule *rule)
{
	const struct architecture *arch = unwind->arch;
	uint64_t end = unwind->stack.start + unwind->stack.bytes.size, top;

	if (rule->kind == RULE_NONE && rule->elf_arch && !rule->is_in_vdso)
		return CUT_BY_TABLES;
	if (rule->kind == RULE_JIT && register_get(&unwind->registers, arch->fp_column, &top))
		top += 2 * (uint64_t)arch->word_size;
	else if (rule->kind < RULE_CALL || !locate(unwind, &unwind->registers, &rule->cfa, 0, &top))
		return CUT_OTHERWISE;
	return top > end && top - end < LARGEST_FRAME ? CUT_BY_DUMP : CUT_OTHERWISE;
}

static int list_frames(struct unwinder *unwinder, struct unwind *unwind, struct unwound *result)
{
	const struct rule *rule = enter_sampled(unwinder, unwind);

	while (rule && result->depth < result->capacity) {
		size_t frame = result->depth++;
		int status;

		result->addresses[frame] = unwind->pc;
		result->is_exact[frame] = unwind->is_exact || rule->kind == RULE_SIGNAL;
		status = step_out(unwinder, unwind, rule, result);
		if (status <= 0) {
			result->cut =
				rule->kind == RULE_OUTERMOST ? CUT_NONE : why_cut(unwind, rule);
			return status;
		}
		if (!unwind->pc) {
			/* A signal that interrupts address 0 was raised by a call to it. */
			result->cut = unwind->is_exact ? CUT_OTHERWISE : CUT_NONE;
			return 0;
		}
		rule = enter_caller(unwinder, unwind);
		if (rule && rule->kind == RULE_UNMAPPED)
			break;
	}
	result->cut = CUT_OTHERWISE;
	return rule ? 0 : -1;
}

int unwind_stack(struct unwinder *unwinder, const struct user_state *state, struct unwound *result)
{
	const struct architecture *arch;
	struct unwind unwind;

	result->depth = 0;
	result->cut = CUT_NONE;
	if (!unwinder->arch[state->is_32_bit] && unwinder->asks_files &&
	    ask_files(unwinder, state) < 0)
		return -1;
	arch = unwinder->arch[state->is_32_bit];
	if (!arch || !begin_unwind(unwinder, arch, state, &unwind)) {
		result->cut = CUT_OTHERWISE;
		return 0;
	}
	unwind.sampled_pc = unwind.pc;
	return list_frames(unwinder, &unwind, result);
}

static bool is_frameless(const struct rule *rule)
{
	return rule->kind == RULE_CALL && rule->elf_arch == EM_AARCH64 &&
	       rule->return_address.kind == LOCATION_REGISTER &&
	       !(rule->saved_slots >> ARM64_FP_COLUMN & 1);
}

int unwind_leaf_caller(struct unwinder *unwinder, const struct user_state *state, uint64_t ip,
		       uint64_t *caller)
{
	const struct architecture *arch = unwinder->arch[false];
	const struct rule *rule;
	struct unwind unwind;

	if (!arch && unwinder->asks_files)
		arch = architecture_of_file(EM_AARCH64, false);
	if (!arch || arch->elf_arch != EM_AARCH64 || state->is_32_bit || !state->registers.size)
		return 0;
	begin_unwind(unwinder, arch, state, &unwind);
	rule = rule_at(unwinder, &unwind, ip);
	if (!rule)
		return -1;
	if (!is_frameless(rule) ||
	    !register_get(&unwind.registers, rule->return_address.base, &unwind.pc))
		return 0;
	unwind.sampled_pc = ip;
	unwind.is_exact = false;
	rule = enter_caller(unwinder, &unwind);
	if (!rule)
		return -1;
	*caller = unwind.pc;
	return rule->kind != RULE_UNMAPPED;
}
