// SPDX-License-Identifier: MIT
/* Each test writes a program that is nothing but tables, so any architecture runs on any host. */
#include "unit.h"

#include <dwarf.h>
#include <elf.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "symbols/unwind/cfi_screen.h"
#include "symbols/unwind/unwind.h"

/* The code is one page of functions, of which the last is the PLT. */
#define CODE 0x1000
#define FUNCTION_SIZE 0x100
#define PLT 15
#define BASE 0x40000000
#define IN(function, offset) (BASE + CODE + (function)*FUNCTION_SIZE + (offset))
#define VDSO 0x50000000
#define JIT(kind) (0x60000010 + (kind)*CODE)
#define SP 0x7f000000
#define CAPACITY 8

#define BYTES(...)                                        \
	((struct span){ (const uint8_t[]){ __VA_ARGS__ }, \
			sizeof((const uint8_t[]){ __VA_ARGS__ }) })
/* So many words below the CFA. */
#define SAVED(column, words) DW_CFA_offset_extended, column, words

#define assert_stack(cut, ...)                              \
	check_stack(cut, (const uint64_t[]){ __VA_ARGS__ }, \
		    sizeof((const uint64_t[]){ __VA_ARGS__ }) / 8)

struct target {
	const char *kernel;
	uint16_t machine;
	uint8_t word;
	bool big_endian;
	uint8_t sp_column, return_column, cfa_offset;
	uint8_t perf_sp, perf_pc, perf_link;
};

static const struct target x86_64 = { "x86_64", EM_X86_64, 8, false, 7, 16, 8, 7, 8, 0 };
static const struct target compat_i386 = { "x86_64", EM_386, 4, false, 4, 8, 4, 7, 8, 0 };
static const struct target arm64 = { "aarch64", EM_AARCH64, 8, false, 31, 30, 0, 31, 32, 30 };
static const struct target s390x = { "s390x", EM_S390, 8, true, 15, 14, 160, 15, 33, 14 };
static const struct target others[] = {
	{ "armv7l", EM_ARM, 4, false, 13, 14, 0, 13, 15, 14 },
	{ "aarch64", EM_ARM, 4, false, 13, 14, 0, 13, 32, 14 },
	{ "ppc64le", EM_PPC64, 8, false, 1, 65, 0, 1, 32, 36 },
	{ "ppc64", EM_PPC64, 8, true, 1, 65, 0, 1, 32, 36 },
	{ "ppc", EM_PPC, 4, true, 1, 65, 0, 1, 32, 36 },
	{ "riscv64", EM_RISCV, 8, false, 2, 1, 0, 2, 0, 1 },
};

static struct {
	const struct target *target;
	bool in_debug_frame;
	bool has_ibt;
	struct buffer table;
	char folder[PATH_MAX], path[PATH_MAX];
	struct dso_options options;
	struct dsos *dsos;
	struct maps *maps;
	struct unwinder *unwinder;
	uint8_t registers[64 * 8], stack[8192];
	struct user_state state;
} t;

static void put(struct buffer *buffer, uint64_t value, size_t size)
{
	buffer_put_number(buffer, value, size);
}

static void end_entry(size_t start)
{
	buffer_put_zeros(&t.table, -t.table.size % 8);
	buffer_patch_number(&t.table, start, t.table.size - start - 4, 4);
}

/* Adds a CIE and an FDE. The instructions start from the state just after a call. */
static void describe(uint64_t function, const char *augmentation, struct span instructions)
{
	const struct target *target = t.target;
	const uint8_t initial[] = { DW_CFA_def_cfa, target->sp_column, target->cfa_offset | 0x80,
				    target->cfa_offset >> 7 };
	size_t cie = t.table.size, fde;

	put(&t.table, 0, 4);
	put(&t.table, t.in_debug_frame ? UINT32_MAX : 0, 4);
	put(&t.table, 1, 1);
	buffer_put_string(&t.table, augmentation);
	put(&t.table, 1, 1);
	put(&t.table, 0x80U - target->word, 1);
	put(&t.table, target->return_column, 1);
	buffer_put_zeros(&t.table, augmentation[0] == 'z');
	buffer_put(&t.table, initial, sizeof(initial));
	if (!target->perf_link)
		buffer_put(&t.table, (uint8_t[]){ SAVED(target->return_column, 1) }, 3);
	end_entry(cie);
	fde = t.table.size;
	put(&t.table, 0, 4);
	put(&t.table, t.in_debug_frame ? cie : fde + 4 - cie, 4);
	put(&t.table, CODE + function * FUNCTION_SIZE, target->word);
	put(&t.table, FUNCTION_SIZE, target->word);
	buffer_put_zeros(&t.table, augmentation[0] == 'z');
	buffer_put(&t.table, instructions.data, instructions.size);
	end_entry(fde);
}

/* Function 0 is the outermost, and function 1 a leaf with no frame. */
static void begin(const struct target *target, bool in_debug_frame)
{
	memset(&t, 0, sizeof(t));
	t.target = target;
	t.in_debug_frame = in_debug_frame;
	t.table.big_endian = target->big_endian;
	describe(0, "", BYTES(DW_CFA_undefined, target->return_column));
	describe(1, "", BYTES(DW_CFA_nop));
}

static void put_section(struct buffer *file, uint32_t name, uint32_t type, uint64_t offset,
			uint64_t size)
{
	size_t word = t.target->word;

	put(file, name, 4);
	put(file, type, 4);
	put(file, offset == IN(PLT, 0) - BASE ? SHF_ALLOC : 0, word);
	put(file, offset, word);
	put(file, offset, word);
	put(file, size, word);
	buffer_put_zeros(file, 8 + 2 * word);
}

/* The ELF header and one segment's. Four section headers follow. */
static void put_headers(struct buffer *file)
{
	size_t word = t.target->word, own = 40 + 3 * word, segment = 8 + 6 * word;
	const uint64_t sizes[] = { own, segment, 1, 16 + 6 * word, 4, 1 };
	const uint64_t places[] = { CODE, CODE, CODE, CODE, CODE };

	buffer_put_text(file, ELFMAG);
	put(file, word == 8 ? ELFCLASS64 : ELFCLASS32, 1);
	put(file, file->big_endian ? ELFDATA2MSB : ELFDATA2LSB, 1);
	put(file, EV_CURRENT, 1);
	buffer_put_zeros(file, EI_NIDENT - file->size);
	put(file, ET_DYN, 2);
	put(file, t.target->machine, 2);
	put(file, EV_CURRENT, 4);
	put(file, 0, word);
	put(file, own, word);
	put(file, own + segment, word);
	put(file, 0, 4);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		put(file, sizes[i], 2);
	put(file, PT_LOAD, 4);
	if (word == 8)
		put(file, PF_R | PF_X, 4);
	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		put(file, places[i], word);
	if (word == 4)
		put(file, PF_R | PF_X, 4);
	put(file, CODE, word);
}

static void write_program(void)
{
	static const char names[] = "\0.plt\0.eh_frame\0.debug_frame\0.plt.sec";
	const size_t names_at = (size_t)2 * CODE, table_at = names_at + 48;
	struct buffer file = { .big_endian = t.target->big_endian };
	FILE *stream = fopen(t.path, "w");

	put_headers(&file);
	put_section(&file, 0, SHT_NULL, 0, 0);
	put_section(&file, 0, SHT_STRTAB, names_at, sizeof(names));
	put_section(&file, t.has_ibt ? 29 : 1, SHT_PROGBITS, IN(PLT, 0) - BASE, FUNCTION_SIZE);
	put_section(&file, t.in_debug_frame ? 16 : 6, SHT_PROGBITS, table_at, t.table.size);
	buffer_put_zeros(&file, names_at - file.size);
	buffer_put(&file, names, sizeof(names));
	buffer_put_zeros(&file, table_at - file.size);
	buffer_put(&file, t.table.data, t.table.size);
	assert_non_null(stream);
	assert_int_equal(fwrite(file.data, 1, file.size, stream), file.size);
	assert_ok(fclose(stream));
	buffer_free(&file);
}

static void map_file(const char *path, uint64_t start, uint64_t file_offset, uint64_t time)
{
	struct map map = { start, start + CODE, file_offset, time, 0 };

	assert_ok(dsos_add(t.dsos, path, &(struct dso_id){ 0 }, time, &map.dso));
	assert_ok(maps_add(t.maps, 1, &map));
}

/* From time 10, a file that is not at hand lies where the program was. */
static void load_under(const char *kernel)
{
	static const struct dso_origin origin = {
		.host = "", .release = "", .architecture = "", .clock = "perf"
	};
	struct context *ctx = fresh_context();

	assert_ok(make_path(ctx, t.folder, "%s/unwind-XXXXXX", ctx->scratch_folder));
	assert_non_null(mkdtemp(t.folder));
	assert_ok(make_path(ctx, t.path, "%s/program", t.folder));
	write_program();
	t.options.symfs = t.folder;
	t.dsos = dsos_new(ctx, &t.options);
	t.maps = maps_new(ctx);
	dsos_set_origin(t.dsos, &origin);
	map_file("/program", BASE + CODE, CODE, 0);
	map_file("[vdso]", VDSO, 0, 0);
	map_file("//anon", JIT(0) - 16, 0, 0);
	map_file("/memfd:doublemapper (deleted)", JIT(1) - 16, 0, 0);
	map_file("/tmp/jitted-1-5.so", JIT(2) - 16, 0, 0);
	map_file("/not-at-hand", JIT(3) - 16, 0, 0);
	assert_ok(dsos_add_stored_file(t.dsos, "/not-at-hand", 0, 0));
	assert_ok(dsos_add_stored_symbol(t.dsos, 0x100, 0x100, span_of("Builtins_CEntry")));
	map_file("/missing", BASE + CODE, CODE, 10);
	maps_seal(t.maps);
	t.unwinder = unwinder_new(ctx, t.maps, t.dsos, NULL, kernel, t.target->big_endian);
	t.state = (struct user_state){ .process = 1,
				       .is_32_bit = t.target->word == 4,
				       .register_mask = UINT64_MAX,
				       .registers = { t.registers, sizeof(t.registers) },
				       .stack = { t.stack, sizeof(t.stack) } };
	assert_ok(maps_view(t.maps, 1, 0, &t.state.view));
}

static void load(void)
{
	load_under(t.target->kernel);
}

static void end(void)
{
	unwinder_free(t.unwinder);
	maps_free(t.maps);
	dsos_free(t.dsos);
	buffer_free(&t.table);
	assert_ok(unlink(t.path));
	assert_ok(rmdir(t.folder));
}

static void set_register(size_t perf_number, uint64_t value)
{
	store_number(t.registers + 8 * perf_number, value, 8, t.target->big_endian);
}

static void set_stack(size_t offset, uint64_t value)
{
	store_number(t.stack + offset, value, t.target->word, t.target->big_endian);
}

static void sample_at(uint64_t pc)
{
	set_register(t.target->perf_pc, pc);
	set_register(t.target->perf_sp, SP);
}

/* Returns a bit for each frame that is exact. */
static unsigned int check_stack(bool is_cut, const uint64_t *expected, size_t depth)
{
	uint64_t addresses[CAPACITY];
	bool is_exact[CAPACITY];
	struct unwound result = { addresses, is_exact, CAPACITY, 0, CUT_NONE };
	unsigned int exact = 0;

	/* The second round finds its rules in the cache. */
	for (int round = 0; round < 2; round++) {
		assert_ok(unwind_stack(t.unwinder, &t.state, &result));
		assert_int_equal(result.depth, depth);
		assert_memory_equal(addresses, expected, depth * sizeof(*expected));
		assert_int_equal(result.cut != CUT_NONE, is_cut);
	}
	for (size_t i = 0; i < depth; i++)
		exact |= (unsigned int)is_exact[i] << i;
	return exact;
}

static enum cut cause_of_cut(void)
{
	uint64_t addresses[CAPACITY];
	bool is_exact[CAPACITY];
	struct unwound result = { addresses, is_exact, CAPACITY, 0, CUT_NONE };

	assert_ok(unwind_stack(t.unwinder, &t.state, &result));
	return result.cut;
}

static void unwind_leaf_and_caller(const struct target *target, bool in_debug_frame,
				   const char *kernel)
{
	size_t pushed = target->perf_link ? 0 : target->word;
	uint64_t thumb = target->machine == EM_ARM;
	unsigned int cfa = target->cfa_offset + 32U;

	begin(target, in_debug_frame);
	describe(2, "",
		 BYTES(DW_CFA_def_cfa_offset, (uint8_t)(cfa | 0x80), (uint8_t)(cfa >> 7),
		       SAVED(target->return_column, 1)));
	load_under(kernel);
	sample_at(IN(1, 0));
	/* The call is the last instruction of function 2. */
	if (pushed)
		set_stack(0, IN(3, 0));
	else
		set_register(target->perf_link, IN(3, 0) | thumb);
	set_stack(pushed + cfa - target->word, IN(0, 8) | thumb);
	assert_int_equal(assert_stack(false, IN(1, 0), IN(3, 0), IN(0, 8)), 1);
	end();
}

TEST(each_architecture_is_unwound_from_either_table)
{
	const struct target *targets[] = { &x86_64, &compat_i386, &arm64, &s390x };

	for (size_t i = 0; i < ARRAY_SIZE(targets) + ARRAY_SIZE(others); i++) {
		const struct target *target =
			i < ARRAY_SIZE(targets) ? targets[i] : &others[i - ARRAY_SIZE(targets)];

		unwind_leaf_and_caller(target, false, target->kernel);
		unwind_leaf_and_caller(target, true, target->kernel);
		unwind_leaf_and_caller(target, false, "");
	}
}

static void unwind_through(bool in_debug_frame, struct span instructions, bool is_refused)
{
	begin(&x86_64, in_debug_frame);
	describe(2, "", instructions);
	load();
	sample_at(IN(2, 0));
	set_stack(0, IN(0, 4));
	if (is_refused)
		assert_stack(true, IN(2, 0));
	else
		assert_stack(false, IN(2, 0), IN(0, 4));
	end();
}

TEST(tables_that_would_take_much_memory_are_not_used)
{
	uint8_t states[MOST_CFI_STATES + 1];

	memset(states, DW_CFA_remember_state, sizeof(states));
	for (int in_debug_frame = 0; in_debug_frame < 2; in_debug_frame++) {
		unwind_through(in_debug_frame, BYTES(DW_CFA_same_value, 0xff, 0x0f), false);
		unwind_through(in_debug_frame, BYTES(DW_CFA_same_value, 0x80, 0x10), true);
		unwind_through(in_debug_frame,
			       BYTES(DW_CFA_expression, 3, 2, DW_CFA_undefined, 0xff,
				     DW_CFA_restore_extended, 0xff, 0xff, 0xff, 0x3e),
			       true);
		unwind_through(in_debug_frame, (struct span){ states, sizeof(states) - 1 }, false);
		unwind_through(in_debug_frame, (struct span){ states, sizeof(states) }, true);
	}
}

TEST(a_stack_ends_where_knowledge_does)
{
	begin(&x86_64, false);
	load();
	sample_at(IN(1, 0));
	set_stack(0, IN(1, 4));
	assert_stack(false, IN(1, 0), IN(1, 4));
	set_stack(8, 0x1234); /* in no map */
	assert_stack(true, IN(1, 0), IN(1, 4));
	assert_int_equal(cause_of_cut(), CUT_OTHERWISE);
	set_stack(8, IN(9, 4)); /* in no table */
	set_stack(16, IN(0, 4));
	assert_stack(true, IN(1, 0), IN(1, 4), IN(9, 4));
	assert_int_equal(cause_of_cut(), CUT_BY_TABLES);
	t.state.stack.size = 15;
	assert_stack(true, IN(1, 0), IN(1, 4));
	assert_int_equal(cause_of_cut(), CUT_BY_DUMP);
	sample_at(VDSO + 16);
	assert_stack(true, VDSO + 16);
	sample_at(IN(1, 0));
	assert_ok(maps_view(t.maps, 1, 10, &t.state.view));
	assert_stack(true, IN(1, 0));
	t.state.register_mask = 0xff;
	check_stack(true, (uint64_t[]){ 0 }, 0);
	end();
}

TEST(an_unwind_always_ends)
{
	const uint64_t a = IN(1, 4);

	begin(&x86_64, false);
	describe(2, "", BYTES(DW_CFA_def_cfa_offset, 0, SAVED(16, 0)));
	describe(3, "", BYTES(DW_CFA_def_cfa_expression, 3, DW_OP_skip, 0xfd, 0xff));
	describe(4, "", BYTES(DW_CFA_same_value, 16));
	load();
	for (size_t at = 0; at < sizeof(t.stack); at += 8)
		set_stack(at, a);
	sample_at(a);
	assert_stack(true, a, a, a, a, a, a, a, a);
	for (uint64_t function = 2; function <= 4; function++) {
		sample_at(IN(function, 0));
		assert_stack(true, IN(function, 0));
	}
	end();
}

/* perf's number for rbx is 1, and DWARF's is 3. */
TEST(a_callers_cfa_may_need_a_register_that_was_kept_saved_or_popped)
{
	begin(&x86_64, false);
	describe(2, "", BYTES(DW_CFA_def_cfa, 3, 16));
	describe(3, "", BYTES(DW_CFA_def_cfa_offset, 16, SAVED(3, 2)));
	describe(4, "", BYTES(SAVED(3, 2)));
	load();
	set_register(1, SP + 64);
	set_stack(0, IN(2, 4));
	set_stack(72, IN(0, 4));
	sample_at(IN(1, 0));
	assert_stack(false, IN(1, 0), IN(2, 4), IN(0, 4));
	sample_at(IN(4, 0));
	assert_stack(false, IN(4, 0), IN(2, 4), IN(0, 4));
	set_stack(0, SP + 128);
	set_stack(8, IN(2, 4));
	set_stack(136, IN(0, 8));
	sample_at(IN(3, 0));
	assert_stack(false, IN(3, 0), IN(2, 4), IN(0, 8));
	end();
}

TEST(expressions_describe_plt_entries_and_signal_frames)
{
	begin(&x86_64, false);
	describe(2, "",
		 BYTES(DW_CFA_def_cfa_expression, 11, DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15,
		       DW_OP_and, DW_OP_lit11, DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus));
	describe(3, "zS",
		 BYTES(DW_CFA_def_cfa_expression, 3, DW_OP_breg7, 16, DW_OP_deref,
		       DW_CFA_expression, 16, 2, DW_OP_breg7, 24));
	describe(4, "",
		 BYTES(DW_CFA_def_cfa_expression, 14, DW_OP_breg7, 0, DW_OP_lit2, DW_OP_swap,
		       DW_OP_plus_uconst, 8, DW_OP_swap, DW_OP_lit1, DW_OP_minus, DW_OP_dup,
		       DW_OP_bra, 0xf6, 0xff, DW_OP_drop));
	load();
	set_stack(0, IN(0, 4));
	set_stack(8, IN(0, 8));
	sample_at(IN(2, 6));
	assert_stack(false, IN(2, 6), IN(0, 4));
	sample_at(IN(2, 11));
	assert_stack(false, IN(2, 11), IN(0, 8));
	sample_at(IN(4, 0));
	assert_stack(false, IN(4, 0), IN(0, 8));
	/* The signal came at the first instruction of function 1. */
	set_stack(0, IN(3, 1));
	set_stack(24, SP + 512);
	set_stack(32, IN(1, 0));
	set_stack(512, IN(0, 4));
	sample_at(IN(1, 8));
	assert_int_equal(assert_stack(false, IN(1, 8), IN(3, 1), IN(1, 0), IN(0, 4)), 7);
	end();
}

/* Functions 3 and 5 are trampolines. Function 4 has no tables, and function 6 is a leaf. */
TEST(a_thread_in_sigreturn_stands_just_past_its_trampoline)
{
	const size_t rcx = 2;

	begin(&x86_64, false);
	for (uint64_t function = 3; function <= 5; function += 2)
		describe(function, "zS",
			 BYTES(DW_CFA_def_cfa_expression, 3, DW_OP_breg7, 16, DW_OP_deref,
			       DW_CFA_expression, 16, 2, DW_OP_breg7, 24));
	describe(6, "", BYTES(DW_CFA_nop));
	load();
	set_stack(0, IN(0, 8));
	set_stack(16, SP + 512);
	set_stack(24, IN(1, 0));
	set_stack(512, IN(0, 4));
	sample_at(IN(4, 0));
	assert_stack(false, IN(4, 0), IN(1, 0), IN(0, 4));
	sample_at(IN(6, 0));
	assert_stack(false, IN(6, 0), IN(0, 8));
	set_register(rcx, IN(6, 0));
	assert_stack(false, IN(6, 0), IN(1, 0), IN(0, 4));
	/* Any other function lends its tables to none that follows it. */
	sample_at(IN(7, 0));
	assert_stack(true, IN(7, 0));
	end();
}

TEST(a_32_bit_perf_on_arm64_has_the_registers_of_arm)
{
	static const struct target compat = { "aarch64", EM_ARM, 4, false, 13, 14, 0, 13, 15, 14 };

	begin(&compat, false);
	load();
	t.state.register_mask = 0xffff;
	t.state.registers.size = 16 * sizeof(uint64_t);
	sample_at(IN(1, 0));
	set_register(compat.perf_link, IN(0, 4) | 1);
	assert_stack(false, IN(1, 0), IN(0, 4));
	end();
}

static void set_frame(size_t offset, uint64_t saved_fp, uint64_t return_address)
{
	set_stack(offset, saved_fp);
	set_stack(offset + t.target->word, return_address);
}

/* Function 9 has no tables, like the stub by which a runtime enters its JIT code. */
TEST(jit_code_is_passed_by_its_frame_pointer)
{
	const struct target *targets[] = { &x86_64, &compat_i386 };
	const size_t perf_fp = 6;

	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		begin(targets[i], false);
		load();
		sample_at(IN(1, 0));
		set_register(perf_fp, SP + 32);
		set_stack(0, JIT(0));
		set_frame(32, SP + 64, JIT(1));
		set_frame(64, SP + 128, JIT(2));
		set_frame(128, SP + 256, IN(9, 4));
		set_frame(256, 0, IN(1, 4));
		set_stack(256 + 2 * (size_t)t.target->word, IN(0, 4));
		assert_int_equal(assert_stack(false, IN(1, 0), JIT(0), JIT(1), JIT(2), IN(9, 4),
					      IN(1, 4), IN(0, 4)),
				 1);
		sample_at(JIT(3) + 0x100);
		set_register(perf_fp, SP + 256);
		assert_stack(false, JIT(3) + 0x100, IN(1, 4), IN(0, 4));
		set_register(perf_fp, SP + 32);
		/* Nothing else is passed in that way. */
		sample_at(IN(9, 0));
		assert_stack(true, IN(9, 0));
		sample_at(JIT(0));
		set_frame(32, SP + 64, JIT(3));
		assert_stack(true, JIT(0), JIT(3));
		end();
	}
}

TEST(a_frame_pointer_must_lead_up_the_dump_and_into_code)
{
	const uint64_t wrong[] = { SP + 32, SP + 40,  SP + 65, SP + sizeof(t.stack) - 8,
				   SP - 16, SP + 128, SP + 256 };

	begin(&x86_64, false);
	load();
	sample_at(JIT(0));
	set_register(6, SP + 32);
	set_frame(65, 0, IN(0, 4));
	set_frame(128, 0, 0x1234);
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++) {
		set_frame(32, wrong[i], JIT(1));
		assert_stack(true, JIT(0), JIT(1));
	}
	end();
}

/* The JIT frame goes on for 32 bytes above its record, where an old return address lies. */
TEST(an_arm64_caller_of_jit_code_is_found_by_its_own_frame_pointer)
{
	begin(&arm64, false);
	describe(2, "", BYTES(DW_CFA_def_cfa_offset, 48, SAVED(29, 6), SAVED(30, 5)));
	describe(3, "", BYTES(DW_CFA_def_cfa_offset, 16, SAVED(30, 1)));
	load();
	sample_at(JIT(0));
	set_register(29, SP + 16);
	set_frame(16, SP + 64, IN(2, 4));
	set_frame(32, 0, IN(0, 8));
	set_frame(64, 0, IN(0, 4));
	assert_stack(false, JIT(0), IN(2, 4), IN(0, 4));
	set_frame(16, SP + 64, IN(3, 4));
	assert_stack(true, JIT(0), IN(3, 4));
	end();
}

TEST(a_plt_without_tables_is_left_only_where_that_is_sure)
{
	begin(&x86_64, false);
	load();
	set_stack(0, IN(0, 4));
	sample_at(IN(PLT, 16));
	assert_stack(false, IN(PLT, 16), IN(0, 4));
	sample_at(IN(PLT, 27));
	assert_stack(true, IN(PLT, 27));
	sample_at(IN(PLT, 0));
	assert_stack(true, IN(PLT, 0));
	end();

	begin(&x86_64, false);
	t.has_ibt = true;
	load();
	set_stack(0, IN(0, 4));
	sample_at(IN(PLT, 4));
	assert_stack(false, IN(PLT, 4), IN(0, 4));
	end();
}

TEST(arm64_return_addresses_lose_their_signatures)
{
	begin(&arm64, true);
	describe(2, "",
		 BYTES(DW_CFA_AARCH64_negate_ra_state, DW_CFA_def_cfa_offset, 16, SAVED(30, 1)));
	load();
	sample_at(IN(2, 8));
	set_stack(8, 0x005a000000000000 | IN(0, 4));
	assert_stack(false, IN(2, 8), IN(0, 4));
	set_register(arm64.perf_sp, 0x7fffff0000); /* 39 address bits */
	set_stack(8, 0x005ac38000000000 | IN(0, 4));
	assert_stack(false, IN(2, 8), IN(0, 4));
	end();
}

TEST(a_link_register_serves_one_frame)
{
	begin(&arm64, false);
	describe(2, "", BYTES(DW_CFA_def_cfa_offset, 16));
	load();
	set_register(30, IN(2, 4));
	sample_at(IN(PLT, 36));
	assert_stack(true, IN(PLT, 36), IN(2, 4));
	end();
}

TEST(an_arm64_signal_frame_must_agree_with_the_frame_pointer)
{
	begin(&arm64, false);
	load();
	sample_at(IN(1, 8));
	set_register(30, VDSO + 0x808);
	set_register(29, SP + 4688);
	set_stack(312 + 30 * 8, IN(0, 4));
	set_stack(560, SP + 4704);
	set_stack(568, IN(1, 0));
	assert_stack(true, IN(1, 8), VDSO + 0x808);
	set_stack(592, 0x21046508001);
	assert_int_equal(assert_stack(false, IN(1, 8), VDSO + 0x808, IN(1, 0), IN(0, 4)), 7);
	set_register(29, SP + 4800);
	assert_stack(true, IN(1, 8), VDSO + 0x808);
	end();
}

TEST(an_s390x_signal_frame_must_agree_with_the_back_chain)
{
	for (size_t sigregs = 176; sigregs <= 336; sigregs += 160) {
		begin(&s390x, false);
		load();
		sample_at(IN(1, 8));
		set_register(14, VDSO + 0x480);
		set_stack(168, sigregs == 176 ? SP + 176 : 0);
		set_stack(sigregs, 0x0705000180000000);
		set_stack(sigregs + 8, IN(1, 0));
		set_stack(sigregs + 128, IN(0, 4));
		set_stack(sigregs + 136, SP + 2048);
		assert_stack(true, IN(1, 8), VDSO + 0x480);
		set_stack(0, SP + 2048);
		assert_stack(false, IN(1, 8), VDSO + 0x480, IN(1, 0), IN(0, 4));
		end();
	}
}

/* Column 17 is f2, which is perf's register 18. */
TEST(an_s390x_leaf_saves_registers_in_floating_point_ones)
{
	begin(&s390x, false);
	describe(2, "", BYTES(DW_CFA_register, 11, 17));
	describe(3, "", BYTES(DW_CFA_def_cfa_register, 11, SAVED(14, 6)));
	load();
	sample_at(IN(2, 8));
	set_register(14, IN(3, 4));
	set_register(18, SP + 400);
	set_stack(400 + 112, IN(0, 4));
	assert_stack(false, IN(2, 8), IN(3, 4), IN(0, 4));
	end();
}

TEST(the_link_register_is_the_caller_only_of_a_function_without_a_frame)
{
	uint64_t caller = 0;

	begin(&arm64, false);
	describe(2, "",
		 BYTES(DW_CFA_advance_loc | 4, DW_CFA_def_cfa_offset, 16, SAVED(29, 2),
		       SAVED(30, 1)));
	load();
	t.state.register_mask = 1 << 30;
	t.state.registers.size = 8;
	t.state.stack.size = 0;
	set_register(0, 0x005a000000000000 | IN(0, 4));
	assert_int_equal(unwind_leaf_caller(t.unwinder, &t.state, IN(2, 0), &caller), 1);
	assert_int_equal(caller, IN(0, 4));
	assert_int_equal(unwind_leaf_caller(t.unwinder, &t.state, IN(2, 4), &caller), 0);
	assert_int_equal(unwind_leaf_caller(t.unwinder, &t.state, IN(9, 0), &caller), 0);
	set_register(0, 0x1234);
	assert_int_equal(unwind_leaf_caller(t.unwinder, &t.state, IN(2, 0), &caller), 0);
	end();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_architecture_is_unwound_from_either_table),
		cmocka_unit_test(a_stack_ends_where_knowledge_does),
		cmocka_unit_test(an_unwind_always_ends),
		cmocka_unit_test(tables_that_would_take_much_memory_are_not_used),
		cmocka_unit_test(a_callers_cfa_may_need_a_register_that_was_kept_saved_or_popped),
		cmocka_unit_test(expressions_describe_plt_entries_and_signal_frames),
		cmocka_unit_test(a_thread_in_sigreturn_stands_just_past_its_trampoline),
		cmocka_unit_test(a_32_bit_perf_on_arm64_has_the_registers_of_arm),
		cmocka_unit_test(jit_code_is_passed_by_its_frame_pointer),
		cmocka_unit_test(a_frame_pointer_must_lead_up_the_dump_and_into_code),
		cmocka_unit_test(an_arm64_caller_of_jit_code_is_found_by_its_own_frame_pointer),
		cmocka_unit_test(a_plt_without_tables_is_left_only_where_that_is_sure),
		cmocka_unit_test(arm64_return_addresses_lose_their_signatures),
		cmocka_unit_test(a_link_register_serves_one_frame),
		cmocka_unit_test(an_arm64_signal_frame_must_agree_with_the_frame_pointer),
		cmocka_unit_test(an_s390x_signal_frame_must_agree_with_the_back_chain),
		cmocka_unit_test(an_s390x_leaf_saves_registers_in_floating_point_ones),
		cmocka_unit_test(
			the_link_register_is_the_caller_only_of_a_function_without_a_frame),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
