// SPDX-License-Identifier: MIT
#include "symbols/user/binary.h"

#include <lzma.h>
#include <stdlib.h>

#include "symbols/user/plt.h"
#include "symbols/user/provenance.h"

#define MOST_MINI_DEBUGINFO_BYTES MIB(128)
/* Enough for the dictionary of `xz -9`. */
#define MOST_XZ_MEMORY MIB(96)

/* The recording does not give the machine's page size, so each of these is tried. */
static const uint64_t page_sizes[] = { KIB(4), KIB(8), KIB(16), KIB(64) };

void segments_read(struct segments *segments, const struct elf_file *file)
{
	GElf_Shdr section;
	GElf_Phdr header;

	*segments = (struct segments){
		.start = UINT64_MAX,
		.has_offsets = true,
		.is_64_bit = file->header.e_ident[EI_CLASS] == ELFCLASS64,
	};
	for (Elf_Scn *at = NULL; (at = elf_nextscn(file->elf, at));) {
		if (gelf_getshdr(at, &section) && section.sh_type == SHT_NOBITS &&
		    section.sh_flags & SHF_EXECINSTR && !(section.sh_flags & SHF_WRITE))
			segments->has_offsets = false;
	}
	for (int i = 0; gelf_getphdr(file->elf, i, &header); i++) {
		if (header.p_type != PT_LOAD)
			continue;
		segments->start = MIN(segments->start, header.p_vaddr);
		segments->end = MAX(segments->end, header.p_vaddr + header.p_memsz);
		if (header.p_flags & PF_X && segments->count < MOST_CODE_SEGMENTS)
			segments->code[segments->count++] = (struct segment){
				.offset = header.p_offset,
				.address = header.p_vaddr,
				.size = segments->has_offsets ? header.p_filesz : header.p_memsz,
			};
	}
}

/* `start` is where the map would start, as an address in the file's symbol table. */
static bool map_fits(const struct segments *segments, const struct segment *segment,
		     const struct dso_address *where, uint64_t start, uint64_t page,
		     enum map_fit fit)
{
	uint64_t end = start + (where->map_end - where->map_start);
	uint64_t first = segment->address & ~(page - 1);
	uint64_t last = ROUND_UP(segment->address + segment->size, page);

	if ((where->map_start | where->map_end | where->map_offset) & (page - 1))
		return false;
	/* A loader reserves room for all segments with one long map of the first. */
	if (segment->address == segments->start && start == first &&
	    end == ROUND_UP(segments->end, page))
		return true;
	return fit == MAP_FITS_EXACTLY ? start == first && end == last
				       : start >= first && end <= last;
}

static bool translate_by_offset(const struct segments *segments, const struct dso_address *where,
				enum map_fit fit, uint64_t *address)
{
	uint64_t in_map = where->address - where->map_start;

	for (size_t i = 0; i < segments->count; i++) {
		const struct segment *segment = &segments->code[i];
		uint64_t in_segment = where->map_offset + in_map - segment->offset;

		if (in_segment >= segment->size)
			continue;
		*address = segment->address + in_segment;
		if (fit == MAP_FITS_ANYHOW)
			return true;
		for (size_t j = 0; j < ARRAY_SIZE(page_sizes); j++)
			if (map_fits(segments, segment, where, *address - in_map, page_sizes[j],
				     fit))
				return true;
	}
	return false;
}

/* A map that is just as long as the only executable segment starts on that segment's first page. */
static bool translate_by_size(const struct segments *segments, const struct dso_address *where,
			      uint64_t *address)
{
	const struct segment *segment = &segments->code[0];

	for (size_t i = 0; segments->count == 1 && i < ARRAY_SIZE(page_sizes); i++) {
		uint64_t start = segment->address & ~(page_sizes[i] - 1);

		if (map_fits(segments, segment, where, start, page_sizes[i], MAP_FITS_EXACTLY)) {
			*address = start + (where->address - where->map_start);
			return *address - segment->address < segment->size;
		}
	}
	return false;
}

bool segments_translate(const struct segments *segments, const struct dso_address *where,
			enum map_fit fit, uint64_t *address)
{
	return segments->has_offsets ? translate_by_offset(segments, where, fit, address)
				     : translate_by_size(segments, where, address);
}

struct symbol_reader {
	Elf *elf;
	const GElf_Ehdr *header;
	struct functions *functions;
	struct ranges *resolvers;
	size_t first_name; /* where the string table was put among the names */
	struct span descriptors;
	uint64_t descriptors_address;
};

/* Of several names for one address, a person knows the public one: read, not __libc_read. */
static uint32_t rank_of(const GElf_Sym *symbol, const char *name)
{
	uint32_t length = (uint32_t)strnlen(name, 255), underscores = 0, rank;
	const char *version = memchr(name, '@', length);
	bool is_old_version = version && version[1] != '@';

	while (underscores < 3 && name[underscores] == '_')
		underscores++;
	rank = symbol->st_size != 0;
	rank = rank << 1 | (GELF_ST_TYPE(symbol->st_info) == STT_FUNC);
	rank = rank << 1 | (GELF_ST_BIND(symbol->st_info) != STB_LOCAL);
	rank = rank << 2 | (3 - underscores);
	rank = rank << 1 | !is_old_version;
	rank = rank << 1 | (GELF_ST_BIND(symbol->st_info) == STB_GLOBAL);
	return rank << 8 | (255 - (version ? (uint32_t)(version - name) : length));
}

static bool is_function(const GElf_Sym *symbol)
{
	unsigned int type = GELF_ST_TYPE(symbol->st_info);

	if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS)
		return false;
	return type == STT_FUNC || type == STT_GNU_IFUNC || (type == STT_NOTYPE && symbol->st_size);
}

static uint64_t entry_of(const struct symbol_reader *reader, const GElf_Sym *symbol)
{
	uint64_t offset = symbol->st_value - reader->descriptors_address;

	/* Bit 0 marks Thumb code. */
	if (reader->header->e_machine == EM_ARM)
		return symbol->st_value & ~UINT64_C(1);
	if (reader->descriptors.size >= 8 && offset <= reader->descriptors.size - 8)
		return load64(reader->descriptors.data + offset,
			      reader->header->e_ident[EI_DATA] == ELFDATA2MSB);
	return symbol->st_value;
}

/* In ppc64's first ABI a function's symbol is of a descriptor, which starts with its address. */
static int read_descriptors(struct context *ctx, const struct elf_file *program,
			    struct symbol_reader *reader)
{
	GElf_Shdr header;

	if (program->header.e_machine != EM_PPC64 ||
	    !gelf_getshdr(elf_file_section(program, ".opd"), &header))
		return 0;
	reader->descriptors_address = header.sh_addr;
	return elf_file_read_named(ctx, program, ".opd", &reader->descriptors);
}

/* The end of the code that a symbol without a size lies in, or 0 if it is no label of code. */
static uint64_t limit_of_label(const struct symbol_reader *reader, const GElf_Sym *symbol,
			       const char *name)
{
	unsigned int type = GELF_ST_TYPE(symbol->st_info);
	GElf_Shdr section;

	/* Arm's mapping symbols, such as $t, and the assembler's own, such as .L1, name nothing. */
	if (symbol->st_size || (type != STT_FUNC && type != STT_NOTYPE) || *name == '$' ||
	    *name == '.' || !gelf_getshdr(elf_getscn(reader->elf, symbol->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR) || symbol->st_value < section.sh_addr)
		return 0;
	return section.sh_addr + section.sh_size;
}

/* Where local functions were stripped, the code after a label may be one of theirs. */
static bool has_local_functions(Elf_Data *symbols)
{
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(symbols, i, &symbol); i++)
		if (symbol.st_info == GELF_ST_INFO(STB_LOCAL, STT_FUNC) &&
		    GELF_ST_VISIBILITY(symbol.st_other) == STV_DEFAULT)
			return true;
	return false;
}

static int add_symbol(struct context *ctx, const struct symbol_reader *reader,
		      const GElf_Sym *symbol, const char *name, struct ranges *labels)
{
	struct range range = { .start = entry_of(reader, symbol),
			       .end = labels ? limit_of_label(reader, symbol, name) : 0,
			       .value = (uint32_t)reader->first_name + symbol->st_name };

	if (!range.end && !is_function(symbol))
		return 0;
	range.rank = rank_of(symbol, name);
	if (range.end)
		return ranges_add(ctx, labels, range);
	range.end = range.start + MAX(symbol->st_size, 1);
	if (ranges_add(ctx, &reader->functions->ranges, range) < 0)
		return -1;
	range.end = range.start + 1;
	return GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC
		       ? ranges_add(ctx, reader->resolvers, range)
		       : 0;
}

static int add_symbols(struct context *ctx, const struct symbol_reader *reader, Elf_Data *symbols)
{
	struct buffer *names = &reader->functions->names;
	char *strings = (char *)names->data + reader->first_name;
	size_t size = names->size - reader->first_name;
	bool takes_labels = has_local_functions(symbols);
	struct ranges labels = { 0 };
	GElf_Sym symbol;
	int status = 0;

	for (int i = 0; status == 0 && gelf_getsym(symbols, i, &symbol); i++)
		if (symbol.st_name < size && strings[symbol.st_name] &&
		    strings[symbol.st_name] != '@')
			status = add_symbol(ctx, reader, &symbol, strings + symbol.st_name,
					    takes_labels ? &labels : NULL);
	if (status == 0)
		status = ranges_add_labels(ctx, &reader->functions->ranges, &labels);
	ranges_free(&labels);
	/* Cut off versions, such as @GLIBC_2.2.5, which were needed only for ranking. */
	for (char *at = strings; (at = memchr(at, '@', size - (size_t)(at - strings)));)
		*at = '\0';
	return status;
}

/*
 * Returns 1 if it added any function, 0 if not, or -1. `program` has the function descriptors
 * that a ppc64 debug file lacks; it may be closed, or be `file` itself.
 */
static int elf_symbols_read(struct context *ctx, const struct elf_file *file,
			    const char *section_name, const struct elf_file *program,
			    struct binary *binary)
{
	struct functions *functions = &binary->functions;
	struct symbol_reader reader = { .elf = file->elf,
					.header = &file->header,
					.functions = functions,
					.resolvers = &binary->resolvers,
					.first_name = functions->names.size };
	Elf_Scn *section = elf_file_section(file, section_name);
	size_t before = functions->ranges.all.count;
	Elf_Data *symbols, *strings;
	GElf_Shdr header, strings_header;
	int found;

	if (!gelf_getshdr(section, &header) ||
	    !gelf_getshdr(elf_getscn(file->elf, header.sh_link), &strings_header) ||
	    strings_header.sh_type != SHT_STRTAB || functions->names.size > INT32_MAX)
		return 0;
	found = elf_file_read(ctx, section, &symbols);
	if (found > 0)
		found = elf_file_read(ctx, elf_getscn(file->elf, header.sh_link), &strings);
	if (found <= 0)
		return found;
	buffer_put(&functions->names, strings->d_buf, strings->d_size);
	buffer_put_zeros(&functions->names, 1);
	if (buffer_check(ctx, &functions->names) < 0 ||
	    read_descriptors(ctx, program, &reader) < 0 || add_symbols(ctx, &reader, symbols) < 0)
		return -1;
	return functions->ranges.all.count > before;
}

static int decompress_xz(struct context *ctx, struct span packed, struct buffer *image)
{
	const size_t step = KIB(256);
	lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret result = lzma_stream_decoder(&stream, MOST_XZ_MEMORY, 0);

	stream.next_in = packed.data;
	stream.avail_in = packed.size;
	while (result == LZMA_OK && image->size < MOST_MINI_DEBUGINFO_BYTES) {
		stream.next_out = buffer_reserve(image, step);
		stream.avail_out = step;
		result = stream.next_out ? lzma_code(&stream, LZMA_FINISH) : LZMA_MEM_ERROR;
		image->size += step - stream.avail_out;
	}
	lzma_end(&stream);
	return result == LZMA_MEM_ERROR ? fail_no_memory(ctx) : result == LZMA_STREAM_END;
}

/* From .gnu_debugdata, an xz-compressed ELF file with the symbols that .dynsym lacks. */
static int elf_symbols_read_mini(struct context *ctx, const struct elf_file *program,
				 struct binary *binary)
{
	struct elf_file mini = { 0 };
	struct buffer image = { 0 };
	struct span packed;
	int found = elf_file_read_named(ctx, program, ".gnu_debugdata", &packed);

	if (found > 0)
		found = decompress_xz(ctx, packed, &image);
	if (found > 0)
		found = elf_file_open_image(ctx, &mini, &image);
	if (found > 0)
		found = elf_symbols_read(ctx, &mini, ".symtab", program, binary);
	elf_file_close(&mini);
	buffer_free(&image);
	return found;
}

static int remember(struct context *ctx, struct binary_part *part, const struct found_file *found)
{
	const struct elf_file *file = &found->file;

	part->source = found->source;
	part->exists = file->elf != NULL;
	part->status = file->status;
	part->has_dwarf = elf_file_section(file, ".debug_info") != NULL;
	if (!file->path)
		return 0;
	part->path = copy_text(ctx, file->path, strlen(file->path));
	return part->path ? 0 : -1;
}

/*
 * Passes on the `status` of reading a symbol table. The first that has functions is reported as the
 * source of the names.
 */
static int credit(int status, struct binary *binary, const char *source, const char *path)
{
	if (status > 0 && !binary->source) {
		binary->source = source;
		binary->source_path = path;
	}
	return status;
}

/* Any symbol table may have been partly stripped, so all are merged. */
static int read_functions(struct context *ctx, struct binary *binary,
			  const struct found_file *program, const struct found_file *debug)
{
	const struct elf_file *file = &program->file;
	const char *path = binary->program.path;

	if (credit(elf_symbols_read(ctx, file, ".symtab", file, binary), binary, program->source,
		   path) < 0 ||
	    credit(elf_symbols_read(ctx, &debug->file, ".symtab", file, binary), binary,
		   debug->source, binary->debug.path) < 0)
		return -1;
	if (!binary->source &&
	    credit(elf_symbols_read_mini(ctx, file, binary), binary, "mini-debuginfo", path) < 0)
		return -1;
	return credit(elf_symbols_read(ctx, file, ".dynsym", file, binary), binary, program->source,
		      path);
}

struct binary *binary_new(struct context *ctx, const struct found_file *program,
			  const struct found_file *debug)
{
	const struct elf_file *first = program->file.elf ? &program->file : &debug->file;
	struct binary *binary = allocate(ctx, 1, sizeof(*binary));

	if (!binary)
		return NULL;
	binary->build_id = first->build_id;
	segments_read(&binary->segments, first);
	if (remember(ctx, &binary->program, program) == 0 &&
	    remember(ctx, &binary->debug, debug) == 0 &&
	    read_functions(ctx, binary, program, debug) >= 0)
		return binary;
	binary_free(binary);
	return NULL;
}

void binary_free(struct binary *binary)
{
	if (!binary)
		return;
	source_lines_free(binary->lines);
	functions_free(&binary->functions);
	ranges_free(&binary->resolvers);
	functions_free(&binary->stubs);
	elf_file_close(&binary->program.unwind_tables);
	elf_file_close(&binary->debug.unwind_tables);
	free(binary->program.path);
	free(binary->debug.path);
	free(binary);
}

static bool is_unchanged(const struct stat *now, const struct stat *before)
{
	return same_file(now, before) && now->st_size == before->st_size &&
	       nanoseconds_of(now->st_mtim) == nanoseconds_of(before->st_mtim);
}

/* Leaves `file` closed if it is no longer the one whose symbols were read. */
static int reopen(struct context *ctx, const struct binary_part *part, struct elf_file *file)
{
	int found;

	if (!part->exists)
		return 0;
	if (!part->path)
		return elf_file_open_vdso(ctx, file);
	found = elf_file_open(ctx, file, part->path);
	if (found <= 0 || is_unchanged(&file->status, &part->status))
		return found;
	elf_file_close(file);
	return 0;
}

/* A debug file lacks the code of the stubs, so only the program will do. */
static int read_stubs(struct context *ctx, struct binary *binary)
{
	struct elf_file file = { 0 };
	int status = reopen(ctx, &binary->program, &file);

	binary->has_read_stubs = true;
	if (status > 0 && ranges_seal(ctx, &binary->resolvers, LAST_START_WINS) < 0)
		status = -1;
	if (status > 0)
		status = plt_read(ctx, &file, &binary->resolvers,
				  (const char *)binary->functions.names.data, &binary->stubs);
	elf_file_close(&file);
	return status;
}

int binary_find_function(struct context *ctx, struct binary *binary, uint64_t address,
			 struct function *function)
{
	if (functions_find(ctx, &binary->functions, address, function) < 0)
		return -1;
	if (function->name)
		return 0;
	if ((!binary->has_read_stubs && read_stubs(ctx, binary) < 0) ||
	    functions_find(ctx, &binary->stubs, address, function) < 0)
		return -1;
	credit(function->name != NULL, binary, binary->program.source, binary->program.path);
	return 0;
}

static int read_unwind_tables(struct context *ctx, struct binary_part *part)
{
	static const char *const sections[] = { ".eh_frame", ".eh_frame_hdr", ".debug_frame",
						NULL };
	int found = reopen(ctx, part, &part->unwind_tables);

	if (found > 0)
		found = elf_file_keep_only(ctx, &part->unwind_tables, sections);
	if (found <= 0)
		elf_file_close(&part->unwind_tables);
	return found;
}

int binary_find_code(struct context *ctx, struct binary *binary, struct dso_code *code)
{
	if (!binary->has_read_unwind_tables) {
		binary->has_read_unwind_tables = true;
		if (read_unwind_tables(ctx, &binary->program) < 0 ||
		    read_unwind_tables(ctx, &binary->debug) < 0)
			return -1;
	}
	code->program = binary->program.unwind_tables.elf;
	code->debug = binary->debug.unwind_tables.elf;
	return 0;
}

int binary_find_lines(const struct dso_search *search, struct binary *binary, uint64_t address,
		      struct source_line lines[MOST_SOURCE_LINES])
{
	const struct binary_part *part =
		binary->debug.has_dwarf ? &binary->debug : &binary->program;
	struct elf_file file = { 0 };

	if (!part->has_dwarf)
		return 0;
	if (!binary->lines && reopen(search->ctx, part, &file) >= 0)
		binary->lines = source_lines_new(search, &file);
	return binary->lines ? source_lines_find(binary->lines, address, lines) : -1;
}
