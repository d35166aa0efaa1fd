// SPDX-License-Identifier: MIT
#include "symbols/unwind/cfi.h"

#include <dwarf.h>
#include <fnmatch.h>
#include <gelf.h>
#include <stdlib.h>

#include "symbols/unwind/cfi_screen.h"
#include "symbols/user/elf_file.h"
#include "symbols/user/provenance.h"

#define X86_STUB_SIZE 16
/* At this many different rules, which take 10 MiB at the most, the cache starts afresh. */
#define MOST_RULES 16384

/* One DSO's unwind tables. Zeroed, they are not yet open. */
struct cfi {
	bool is_open;
	bool has_tried_dwarf;
	const struct architecture *arch; /* NULL if the file cannot be used */
	Dwarf_CFI *eh_frame;
	Dwarf *dwarf[2]; /* of the program and of its debug file, if they have a .debug_frame */
	uint64_t stubs_start;
	uint64_t stubs_size;
	uint64_t jumps_start; /* .plt.sec, whose stubs do nothing but jump */
	uint64_t jumps_size;
	uint64_t init; /* where these two sections start, or 0 */
	uint64_t fini;
};

struct question {
	struct context *ctx;
	struct cfi *cfi;
	const struct dso_code *code;
	struct rule *rule;
};

/* Only its header is read. Of several, one with content wins, since libdw could use no other. */
static Elf_Scn *find_section(Elf *elf, const char *wanted, GElf_Shdr *header)
{
	Elf_Scn *found = NULL;
	size_t names;

	if (!elf || elf_getshdrstrndx(elf, &names) != 0)
		return NULL;
	for (Elf_Scn *section = elf_nextscn(elf, NULL); section;
	     section = elf_nextscn(elf, section)) {
		const char *name = gelf_getshdr(section, header)
					   ? elf_strptr(elf, names, header->sh_name)
					   : NULL;

		if (name && strcmp(name, wanted) == 0 && (!found || header->sh_type != SHT_NOBITS))
			found = section;
	}
	return gelf_getshdr(found, header) ? found : NULL;
}

static int open_eh_frame(struct context *ctx, struct cfi *cfi, Elf *program)
{
	GElf_Shdr header;
	Elf_Scn *section = find_section(program, ".eh_frame", &header);
	int status = screen_eh_frame(ctx, program, section,
				     find_section(program, ".eh_frame_hdr", &header));

	if (status > 0)
		cfi->eh_frame = dwarf_getcfi_elf(program);
	return MIN(status, 0);
}

static int open_program(struct context *ctx, struct cfi *cfi, Elf *program)
{
	GElf_Ehdr header;
	GElf_Shdr plt, section;

	cfi->is_open = true;
	if (!gelf_getehdr(program, &header))
		return 0;
	cfi->arch = architecture_of_file(header.e_machine, header.e_ident[EI_CLASS] == ELFCLASS32);
	if (!cfi->arch)
		return 0;
	if (find_section(program, ".init", &section))
		cfi->init = section.sh_addr;
	if (find_section(program, ".fini", &section))
		cfi->fini = section.sh_addr;
	if (cfi->arch->plt_header_size && find_section(program, ".plt", &plt) &&
	    plt.sh_size > cfi->arch->plt_header_size) {
		cfi->stubs_start = plt.sh_addr + cfi->arch->plt_header_size;
		cfi->stubs_size = plt.sh_size - cfi->arch->plt_header_size;
	}
	if (find_section(program, ".plt.sec", &plt)) {
		cfi->jumps_start = plt.sh_addr;
		cfi->jumps_size = plt.sh_size;
	}
	return open_eh_frame(ctx, cfi, program);
}

/* libdw unpacks all of a file's debug sections at once, so it gets only a file that will help. */
static int open_dwarf(struct context *ctx, Elf *elf, Dwarf **dwarf)
{
	GElf_Shdr header;
	Elf_Scn *section = find_section(elf, ".debug_frame", &header);
	int status =
		section && header.sh_type != SHT_NOBITS ? screen_debug_frame(ctx, elf, section) : 0;

	if (status > 0)
		*dwarf = libdw_begin(elf);
	return status;
}

/* Returns 1 and sets `frame`, which the caller frees; or 0, or -1. */
static int find_frame(struct context *ctx, struct cfi *cfi, const struct dso_code *code,
		      Dwarf_Frame **frame)
{
	if (cfi->eh_frame && dwarf_cfi_addrframe(cfi->eh_frame, code->address, frame) == 0)
		return 1;
	if (!cfi->has_tried_dwarf) {
		cfi->has_tried_dwarf = true;
		if (open_dwarf(ctx, code->program, &cfi->dwarf[0]) < 0 ||
		    open_dwarf(ctx, code->debug, &cfi->dwarf[1]) < 0)
			return -1;
	}
	for (size_t i = 0; i < ARRAY_SIZE(cfi->dwarf); i++) {
		Dwarf_CFI *debug_frame = cfi->dwarf[i] ? dwarf_getcfi(cfi->dwarf[i]) : NULL;

		if (debug_frame && dwarf_cfi_addrframe(debug_frame, code->address, frame) == 0)
			return 1;
	}
	return 0;
}

static void set_offset(struct location *location, enum location_kind kind, uint64_t offset)
{
	location->kind = (uint8_t)kind;
	location->offset = offset;
}

static void set_register(struct location *location, uint8_t base, uint64_t offset)
{
	set_offset(location, LOCATION_REGISTER, offset);
	location->base = base;
}

static void set_expression(struct location *location, enum location_kind kind, const Dwarf_Op *ops,
			   size_t count)
{
	location->kind = (uint8_t)kind;
	location->ops = ops;
	location->op_count = (uint32_t)MIN(count, UINT32_MAX);
}

static void compile_cfa(const struct architecture *arch, Dwarf_Frame *frame, struct location *cfa)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) != 0 || !count)
		return;
	if (count == 1 && ops[0].atom == DW_OP_bregx)
		set_register(cfa, slot_of(arch, ops[0].number), ops[0].number2);
	else
		set_expression(cfa, LOCATION_EXPRESSION, ops, count);
}

enum column_state {
	COLUMN_UNDEFINED,
	COLUMN_UNCHANGED,
	COLUMN_LOCATED,
};

/* Only COLUMN_LOCATED touches `location`, which stays unknown if the rule is damaged. */
static enum column_state compile_column(const struct architecture *arch, Dwarf_Frame *frame,
					int column, struct location *location)
{
	Dwarf_Op simple[3], *ops;
	size_t count;
	bool is_value;

	if (dwarf_frame_register(frame, column, simple, &ops, &count) != 0)
		return COLUMN_LOCATED;
	if (!count)
		return ops ? COLUMN_UNDEFINED : COLUMN_UNCHANGED;
	is_value = ops[count - 1].atom == DW_OP_stack_value;
	count -= is_value;
	if (ops != simple)
		set_expression(location, is_value ? LOCATION_EXPRESSION : LOCATION_AT_EXPRESSION,
			       ops, count);
	else if (ops[0].atom == DW_OP_regx)
		set_register(location, slot_of(arch, ops[0].number), 0);
	else if (ops[0].atom == DW_OP_call_frame_cfa)
		set_offset(location, is_value ? LOCATION_CFA : LOCATION_AT_CFA,
			   count > 1 ? ops[1].number : 0);
	return COLUMN_LOCATED;
}

/*
 * libdw calls a register that the CFI does not mention undefined, unless its own list of
 * callee-saved ones has it, and that list lacks x86-64's rbx. So both cases keep the value.
 */
static void compile_saved(const struct architecture *arch, Dwarf_Frame *frame, int column,
			  struct rule *rule)
{
	struct location *saved = &rule->saved[rule->saved_count];

	if (compile_column(arch, frame, column, saved) != COLUMN_LOCATED)
		return;
	saved->slot = slot_of(arch, (uint64_t)column);
	rule->saved_slots |= UINT64_C(1) << saved->slot;
	rule->saved_count++;
}

static uint16_t measure_save_area(const struct architecture *arch, const struct rule *rule)
{
	uint64_t size = arch->word_size;

	for (size_t i = 0; i < rule->saved_count; i++) {
		uint64_t depth = -rule->saved[i].offset;

		if (rule->saved[i].kind != LOCATION_AT_CFA || depth < arch->word_size ||
		    depth > UINT16_MAX)
			return 0;
		size = MAX(size, depth);
	}
	return (uint16_t)size;
}

static void compile_frame(const struct architecture *arch, Dwarf_Frame *frame, struct rule *rule)
{
	bool is_signal;
	int return_column = dwarf_frame_info(frame, NULL, NULL, &is_signal);
	enum column_state state;

	if (return_column < 0)
		return;
	state = compile_column(arch, frame, return_column, &rule->return_address);
	if (state == COLUMN_UNDEFINED) {
		/* An unusual column is also "undefined" to libdw if the CFI omits it. */
		if (return_column == arch->return_column)
			rule->kind = RULE_OUTERMOST;
		return;
	}
	if (state == COLUMN_UNCHANGED && !arch->call_pushes)
		set_register(&rule->return_address, slot_of(arch, (uint64_t)return_column), 0);
	rule->kind = is_signal ? RULE_SIGNAL : RULE_CALL;
	compile_cfa(arch, frame, &rule->cfa);
	if (compile_column(arch, frame, arch->sp_column, &rule->sp) != COLUMN_LOCATED)
		set_offset(&rule->sp, LOCATION_CFA, -(uint64_t)arch->cfa_bias);
	for (int column = arch->first_column; column < arch->column_end; column++)
		if (column != arch->sp_column && column != arch->return_column)
			compile_saved(arch, frame, column, rule);
	/* A call spoils the link register, but a signal does not. */
	if (is_signal)
		compile_saved(arch, frame, arch->return_column, rule);
	rule->save_area = measure_save_area(arch, rule);
}

/*
 * Whether the stack and the link register are as a call left them. That holds where _init() and
 * _fini() start, which have no CFI, and in the PLT, for which many linkers write none. x86's stubs
 * push a word after their first instruction.
 */
static bool is_just_called(const struct cfi *cfi, uint64_t address)
{
	uint64_t offset = address - cfi->stubs_start;

	if (offset < cfi->stubs_size)
		return !cfi->arch->call_pushes || offset % X86_STUB_SIZE == 0;
	return address - cfi->jumps_start < cfi->jumps_size ||
	       (address && (address == cfi->init || address == cfi->fini));
}

static void compile_entry(const struct architecture *arch, struct rule *rule)
{
	uint64_t pushed = arch->call_pushes ? arch->word_size : 0;

	rule->kind = RULE_CALL;
	set_register(&rule->cfa, arch->sp_column, pushed);
	set_offset(&rule->sp, LOCATION_CFA, 0);
	if (pushed)
		set_offset(&rule->return_address, LOCATION_AT_CFA, -pushed);
	else
		set_register(&rule->return_address, slot_of(arch, arch->return_column), 0);
}

static int answer(void *user)
{
	const struct question *question = user;
	const struct dso_code *code = question->code;
	struct cfi *cfi = question->cfi;
	Dwarf_Frame *frame = NULL;
	int found;

	if (!cfi->is_open && open_program(question->ctx, cfi, code->program) < 0)
		return -1;
	if (!cfi->arch)
		return 0;
	question->rule->elf_arch = cfi->arch->elf_arch;
	found = find_frame(question->ctx, cfi, code, &frame);
	if (found > 0)
		compile_frame(cfi->arch, frame, question->rule);
	else if (is_just_called(cfi, code->address))
		compile_entry(cfi->arch, question->rule);
	free(frame);
	return MIN(found, 0);
}

/* Unwind tables that are missing or damaged give RULE_NONE, and are no error. */
static int cfi_find_rule(struct context *ctx, struct cfi *cfi, const struct dso_code *code,
			 struct rule *rule)
{
	memset(rule, 0, sizeof(*rule));
	rule->kind = RULE_NONE;
	return code->program ? libdw_guard(ctx, answer, &(struct question){ ctx, cfi, code, rule })
			     : 0;
}

static void cfi_close(struct cfi *cfi)
{
	if (cfi->eh_frame)
		dwarf_cfi_end(cfi->eh_frame);
	for (size_t i = 0; i < ARRAY_SIZE(cfi->dwarf); i++)
		dwarf_end(cfi->dwarf[i]);
}

/* The bytes of a rule that are in use. */
static size_t rule_size(const struct rule *rule)
{
	return offsetof(struct rule, saved) + rule->saved_count * sizeof(*rule->saved);
}

static const struct rule unmapped = { .kind = RULE_UNMAPPED };

static uint32_t share_rule(struct rule_cache *cache, const struct rule *rule)
{
	struct span bytes = { (const uint8_t *)rule, rule_size(rule) };
	uint32_t handle;

	if (interner_count(&cache->rules) == MOST_RULES) {
		interner_clear(&cache->rules);
		memset(cache->by_view, 0, sizeof(cache->by_view));
		memset(cache->by_file, 0, sizeof(cache->by_file));
	}
	return intern(cache->ctx, &cache->rules, bytes, 0, &handle) < 0 ? NO_HANDLE : handle;
}

static struct cfi *cfi_of(struct rule_cache *cache, uint32_t dso)
{
	size_t index = table_get(&cache->file_of_dso, dso);

	if (index == NO_INDEX) {
		index = cache->files.count;
		if (array_push(cache->ctx, &cache->files, (struct cfi){ 0 }) < 0 ||
		    table_set(cache->ctx, &cache->file_of_dso, dso, index) < 0)
			return NULL;
	}
	return &cache->files.items[index];
}

/*
 * JIT code lies in anonymous memory, or in the files that `perf inject` makes of a jitdump. V8
 * also has some built in, which it made ahead of time. Returns 1, 0 or -1.
 */
static int is_jit_code(struct dsos *dsos, const struct dso_address *where)
{
	const char *path = dso_path(dsos, where->dso);
	struct function function;

	if (dso_is_anonymous(dsos, where->dso) || is_injected(path))
		return 1;
	if (dso_find_function(dsos, where, &function) < 0)
		return -1;
	return function.name && fnmatch("Builtins_*", function.name, 0) == 0;
}

static uint32_t read_rule(struct rule_cache *cache, const struct dso_address *where)
{
	struct cfi *cfi = cfi_of(cache, where->dso);
	struct dso_code code;
	struct rule rule;
	int is_jit;

	if (!cfi || checkpoint(cache->ctx, 0) < 0 || dso_find_code(cache->dsos, where, &code) < 0 ||
	    cfi_find_rule(cache->ctx, cfi, &code, &rule) < 0)
		return NO_HANDLE;
	is_jit = rule.kind == RULE_NONE ? is_jit_code(cache->dsos, where) : 0;
	if (is_jit < 0)
		return NO_HANDLE;
	if (is_jit)
		rule.kind = RULE_JIT;
	rule.is_in_vdso = strcmp(dso_path(cache->dsos, where->dso), VDSO_PATH) == 0;
	return share_rule(cache, &rule);
}

static uint32_t rule_in_map(struct rule_cache *cache, uint32_t process, const struct map *map,
			    uint64_t address)
{
	struct dso_address where = address_in_map(map, process, address);
	uint64_t offset = address - map->start + map->file_offset;
	struct rule_entry *entry = &cache->by_file[rule_entry_index(map->dso, offset)];

	if (!entry->rule || entry->owner != map->dso || entry->address != offset) {
		uint32_t rule = read_rule(cache, &where);

		*entry = (struct rule_entry){ map->dso, offset, rule };
	}
	return entry->rule;
}

/* Replaces the `handle` of RULE_JIT if a jitdump has a better rule. */
static uint32_t rule_in_load(struct rule_cache *cache, struct map_view view, uint64_t address,
			     uint32_t handle)
{
	struct dso_code code;
	struct rule rule;
	struct cfi *cfi;
	uint32_t table;
	int found = jit_find_code(cache->jit, view, address, &code, &table);

	if (found <= 0)
		return found < 0 ? NO_HANDLE : handle;
	cfi = cfi_of(cache, table);
	if (!cfi || cfi_find_rule(cache->ctx, cfi, &code, &rule) < 0)
		return NO_HANDLE;
	return rule.kind == RULE_CALL ? share_rule(cache, &rule) : handle;
}

/*
 * An address is looked up under its view, then under its file, which serves every process that maps
 * it, and only then in the unwind tables.
 */
uint32_t rule_cache_fill(struct rule_cache *cache, uint32_t process, struct map_view view,
			 uint64_t address)
{
	uint32_t rule;
	struct map map;
	int found = maps_find(cache->maps, view, address, &map);

	if (found < 0)
		return NO_HANDLE;
	rule = found ? rule_in_map(cache, process, &map, address) : share_rule(cache, &unmapped);
	if (rule && cache->jit &&
	    ((const struct rule *)interned_key(&cache->rules, rule).data)->kind == RULE_JIT)
		rule = rule_in_load(cache, view, address, rule);
	cache->by_view[rule_entry_index(view_key(view), address)] =
		(struct rule_entry){ view_key(view), address, rule };
	return rule;
}

void rule_cache_free(struct rule_cache *cache)
{
	interner_free(&cache->rules);
	for (size_t i = 0; i < cache->files.count; i++)
		cfi_close(&cache->files.items[i]);
	free(cache->files.items);
	table_free(&cache->file_of_dso);
}
