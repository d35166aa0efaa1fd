// SPDX-License-Identifier: MIT
/*
 * The layouts of signal frames are the kernel's ABI: see asm/sigcontext.h and asm/ucontext.h. A
 * stack is littered with old ones, so one counts only if it agrees with the live registers or back
 * chain.
 */
#include "symbols/unwind/vdso.h"

#include <elf.h>

#include "base/text.h"

/* The trampoline loads a number, at the most, and makes a system call. */
#define TRAMPOLINE_SIZE 8

/* Offsets in arm64's rt_sigframe, which is a siginfo and a ucontext. */
#define ARM64_ALTSTACK_START 144
#define ARM64_ALTSTACK_SIZE 160
#define ARM64_REGISTERS 312
#define ARM64_SP 560
#define ARM64_PC 568
#define ARM64_FIRST_RECORD 592
#define ARM64_FRAME_SIZE 4688
#define ARM64_FPSIMD_MAGIC 0x46508001

/* Offsets in s390x's sigframe and rt_sigframe. Each holds a _sigregs: a PSW, then r0 to r15. */
#define S390_SIGREGS_POINTER 168
#define S390_SIGREGS 176
#define S390_RT_UC_LINK 304
#define S390_RT_SIGREGS 336
#define S390_PSW_ADDRESS 8
#define S390_REGISTERS 16
/* Address translation, interrupts and problem state are on in every user's PSW. */
#define S390_PSW_USER 0x0701000000000000
#define RBP_COLUMN 6
#define RSP_COLUMN 7
/* No function of the vdso has a larger frame, or is called through more of its own. */
#define LARGEST_FRAME 512
#define MOST_FRAMES 4

static bool holds(const struct stack_dump *stack, uint64_t address, size_t size, uint64_t expected)
{
	uint64_t value;

	return stack_read(stack, address, size, &value) && value == expected;
}

static void restore(const struct stack_dump *stack, uint64_t address, uint8_t count,
		    struct registers *registers)
{
	uint64_t value;

	registers->known = 0;
	for (uint8_t slot = 0; slot < count; slot++, address += 8)
		if (stack_read(stack, address, 8, &value))
			register_set(registers, slot, value);
}

/* The handler's frame pointer is a record above the frame, at the top of the stack that it got. */
static bool step_arm64(const struct stack_dump *stack, uint64_t sp, struct registers *registers,
		       uint64_t *pc)
{
	uint64_t fp, old_sp, start, size;

	if (!holds(stack, sp + ARM64_FIRST_RECORD, 4, ARM64_FPSIMD_MAGIC) ||
	    !register_get(registers, ARM64_FP_COLUMN, &fp) || fp < sp + ARM64_FRAME_SIZE ||
	    !stack_read(stack, sp + ARM64_SP, 8, &old_sp) ||
	    !stack_read(stack, sp + ARM64_ALTSTACK_START, 8, &start) ||
	    !stack_read(stack, sp + ARM64_ALTSTACK_SIZE, 8, &size))
		return false;
	if (fp + 16 != old_sp / 16 * 16 && fp + 16 != (start + size) / 16 * 16)
		return false;
	if (!stack_read(stack, sp + ARM64_PC, 8, pc))
		return false;
	restore(stack, sp + ARM64_REGISTERS, 32, registers);
	return true;
}

/* The frame starts with a back chain, which is the interrupted stack pointer. */
static bool step_s390(const struct stack_dump *stack, uint64_t sp, struct registers *registers,
		      uint64_t *pc)
{
	uint64_t sigregs, back_chain, psw;

	if (holds(stack, sp + S390_SIGREGS_POINTER, 8, sp + S390_SIGREGS))
		sigregs = sp + S390_SIGREGS;
	else if (holds(stack, sp + S390_RT_UC_LINK, 8, 0))
		sigregs = sp + S390_RT_SIGREGS;
	else
		return false;
	if (!stack_read(stack, sp, 8, &back_chain) || !back_chain ||
	    !holds(stack, sigregs + S390_REGISTERS + 15 * sizeof(uint64_t), 8, back_chain) ||
	    !stack_read(stack, sigregs, 8, &psw) || (psw & S390_PSW_USER) != S390_PSW_USER ||
	    !stack_read(stack, sigregs + S390_PSW_ADDRESS, 8, pc))
		return false;
	restore(stack, sigregs + S390_REGISTERS, 16, registers);
	return true;
}

bool sigframe_step(const struct architecture *arch, const struct stack_dump *stack, bool is_exact,
		   struct registers *registers, uint64_t *pc)
{
	uint64_t sp, link;

	if (!register_get(registers, arch->sp_column, &sp))
		return false;
	/* A thread that is in the trampoline came there by returning from its handler. */
	if (is_exact && (!register_get(registers, slot_of(arch, arch->return_column), &link) ||
			 *pc - (link & ~arch->not_address) > TRAMPOLINE_SIZE))
		return false;
	if (arch->elf_arch == EM_AARCH64)
		return step_arm64(stack, sp, registers, pc);
	return arch->elf_arch == EM_S390 && step_s390(stack, sp, registers, pc);
}

enum place {
	PLACE_NOT_CODE,
	PLACE_VDSO,
	PLACE_WRAPPER,
	PLACE_OTHER_CODE
};

static bool is_wrapper(const char *name)
{
	static const char *const wrappers[] = { "clock_gettime", "clock_getres", "gettimeofday",
						"sched_getcpu",  "getcpu",       "getrandom" };

	name += strspn(name, "_");
	for (size_t i = 0; i < ARRAY_SIZE(wrappers); i++)
		if (strcmp(name, wrappers[i]) == 0)
			return true;
	return false;
}

/* Says where a return address leads, or returns -1. */
static int place_of(const struct process_code *code, uint64_t address)
{
	struct dso_address where;
	struct function function;
	struct map map;
	int found = maps_find(code->maps, code->view, address - 1, &map);

	if (found <= 0)
		return found;
	if (strcmp(dso_path(code->dsos, map.dso), VDSO_PATH) == 0)
		return PLACE_VDSO;
	where = address_in_map(&map, code->process, address - 1);
	if (dso_find_function(code->dsos, &where, &function) < 0)
		return -1;
	return function.name && is_wrapper(function.name) ? PLACE_WRAPPER : PLACE_OTHER_CODE;
}

int vdso_frame_step(const struct process_code *code, const struct stack_dump *stack,
		    struct registers *registers, uint64_t *pc)
{
	uint64_t sp = stack->start, fp, saved_fp = 0, address = 0;
	int place = PLACE_VDSO;

	if (!register_get(registers, RBP_COLUMN, &fp))
		return 0;
	for (int frames = 0; place == PLACE_VDSO && frames < MOST_FRAMES; frames++) {
		if (fp - sp < LARGEST_FRAME && stack_read(stack, fp, 8, &saved_fp) &&
		    stack_read(stack, fp + 8, 8, &address))
			place = place_of(code, address);
		else
			place = PLACE_NOT_CODE;
		if (place > PLACE_NOT_CODE) {
			sp = fp + 16;
			fp = saved_fp;
		} else if (place == PLACE_NOT_CODE && !frames &&
			   stack_read(stack, sp, 8, &address)) {
			/* With no frame, the function has not made its own yet, or has left it. */
			sp += address == fp ? 8 : 0;
			place = stack_read(stack, sp, 8, &address) ? place_of(code, address)
								   : PLACE_NOT_CODE;
			sp += 8;
		}
	}
	if (place != PLACE_WRAPPER)
		return MIN(place, 0);
	/* The vdso may have used any other register. */
	registers->known = 0;
	register_set(registers, RBP_COLUMN, fp);
	register_set(registers, RSP_COLUMN, sp);
	*pc = address;
	return 1;
}
