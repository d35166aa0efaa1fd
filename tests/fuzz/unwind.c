// SPDX-License-Identifier: MIT
/*
 * Fuzz target: registers and a stack dump, unwound through the fixtures' programs. It runs from
 * the top of the tree. The input is a machine, flags, and the register mask's complement; then
 * come the registers and the stack, as words in the form of take_word().
 */
#include "symbols/unwind/unwind.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>

#include "../harness/harness.h"
#include "inputs.h"

#define PROGRAM "/opt/demo/convoy"
#define BASE 0x400000
#define VDSO 0x500000
#define STACK 0x7f000000
#define PAGE 4096
#define CAPACITY 64
#define MOST_BYTES KIB(16)

enum {
	OTHER_ABI = 1,
	NO_REGISTERS = 2
};

static struct machine {
	const char *root;
	const char *kernel;
	size_t word_size;
	bool big_endian;

	struct dso_options options;
	struct map code;
	struct maps *maps;
	struct unwinder *unwinder;
} machines[] = {
	{ .root = "fixtures/programs/x86_64-6.1/root", .kernel = "x86_64", .word_size = 8 },
	{ .root = "fixtures/programs/arm64-6.12/root", .kernel = "aarch64", .word_size = 8 },
	{ .root = "fixtures/programs/armhf-6.1/root", .kernel = "", .word_size = 4 },
	{ .root = "fixtures/programs/s390x-6.1/root",
	  .kernel = "s390x",
	  .word_size = 8,
	  .big_endian = true },
};

static struct map code_of(struct context *ctx, const char *root)
{
	char path[PATH_MAX];
	GElf_Phdr segment;
	Elf *elf;
	int fd, index = 0;

	REQUIRE(make_path(ctx, path, "%s%s", root, PROGRAM) == 0);
	elf_version(EV_CURRENT);
	fd = open(path, O_RDONLY);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	do
		REQUIRE(gelf_getphdr(elf, index++, &segment));
	while (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X));
	elf_end(elf);
	close_quietly(&fd);
	return (struct map){ .start = BASE + segment.p_vaddr / PAGE * PAGE,
			     .end = BASE + ROUND_UP(segment.p_vaddr + segment.p_memsz, PAGE),
			     .file_offset = segment.p_offset / PAGE * PAGE };
}

static void set_up(struct machine *machine)
{
	static const struct dso_origin origin = {
		.host = "", .release = "", .architecture = "", .clock = "perf"
	};
	static const struct dso_id id;
	static struct context ctx;
	struct map vdso = { .start = VDSO, .end = VDSO + PAGE };
	struct dsos *dsos;

	hide_build_id_cache();
	machine->options.symfs = machine->root;
	machine->code = code_of(&ctx, machine->root);
	machine->maps = maps_new(&ctx);
	dsos = dsos_new(&ctx, &machine->options);
	REQUIRE(dsos && machine->maps);
	dsos_set_origin(dsos, &origin);
	REQUIRE(dsos_add(dsos, PROGRAM, &id, 0, &machine->code.dso) == 0);
	REQUIRE(dsos_add(dsos, "[vdso]", &id, 0, &vdso.dso) == 0);
	REQUIRE(maps_add(machine->maps, 1, &machine->code) == 0);
	REQUIRE(maps_add(machine->maps, 1, &vdso) == 0);
	maps_seal(machine->maps);
	machine->unwinder =
		unwinder_new(&ctx, machine->maps, dsos, NULL, machine->kernel, machine->big_endian);
	REQUIRE(machine->unwinder);
}

/* A kind and a number. Most kinds point somewhere, which random words would never do. */
static uint64_t take_word(const struct machine *machine, struct cursor *input)
{
	switch (cursor_number(input, 1) % WORD_KINDS) {
	case WORD_ZERO:
		return 0;
	case WORD_ANY:
		return cursor_u64(input);
	case WORD_IN_VDSO:
		return VDSO + cursor_number(input, 1);
	case WORD_IN_STACK:
	case WORD_IN_STACK + 1:
		return STACK + 8 * cursor_number(input, 1);
	default:
		return machine->code.start +
		       cursor_number(input, 2) % (machine->code.end - machine->code.start);
	}
}

/* The caller frees the result's data. */
static struct span take_words(const struct machine *machine, struct cursor *input, size_t count,
			      size_t each)
{
	uint8_t bytes[MOST_BYTES];
	struct span words = { bytes, 0 };

	for (; count-- && input->rest.size && !input->overrun; words.size += each)
		store_number(bytes + words.size, take_word(machine, input), each,
			     machine->big_endian);
	words.data = exact_copy(words);
	return words;
}

static void check(const struct machine *machine, const struct user_state *state)
{
	uint64_t addresses[CAPACITY], caller;
	bool is_exact[CAPACITY];
	struct unwound result = { addresses, is_exact, CAPACITY, 0, CUT_NONE };
	struct map map;

	REQUIRE(unwind_stack(machine->unwinder, state, &result) == 0 && result.depth <= CAPACITY);
	if (!result.depth)
		return;
	REQUIRE(is_exact[0]);
	/* A trampoline is exact, yet was looked up as a return address. */
	for (size_t i = 1; i < result.depth; i++)
		REQUIRE(maps_find(machine->maps, state->view, addresses[i] - 1, &map) == 1 ||
			(is_exact[i] &&
			 maps_find(machine->maps, state->view, addresses[i], &map) == 1));
	REQUIRE(unwind_leaf_caller(machine->unwinder, state, addresses[0], &caller) >= 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor input = cursor_over((struct span){ data, size }, false);
	struct machine *machine = &machines[cursor_number(&input, 1) % ARRAY_SIZE(machines)];
	uint64_t flags = cursor_number(&input, 1);
	struct user_state state = {
		.process = 1,
		.is_32_bit = (machine->word_size == 4) != !!(flags & OTHER_ABI),
		.register_mask = ~cursor_u64(&input) & ((UINT64_C(1) << 34) - 1),
	};
	size_t count = flags & NO_REGISTERS ? 0 : (size_t)__builtin_popcountll(state.register_mask);

	if (!machine->unwinder)
		set_up(machine);
	REQUIRE(maps_view(machine->maps, 1, 0, &state.view) == 0);
	state.registers = take_words(machine, &input, count, 8);
	state.stack = take_words(machine, &input, MOST_BYTES / 8, machine->word_size);
	check(machine, &state);
	free((void *)state.registers.data);
	free((void *)state.stack.data);
	return 0;
}
