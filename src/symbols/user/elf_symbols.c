// SPDX-License-Identifier: MIT
#include "symbols/user/elf_symbols.h"

#include <lzma.h>

#define MOST_MINI_DEBUGINFO_BYTES MIB(128)
/* Enough for the dictionary of `xz -9`. */
#define MOST_XZ_MEMORY MIB(96)

struct symbol_reader {
	const GElf_Ehdr *header;
	struct functions *functions;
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

/* Labels and Arm's mapping symbols, such as $t, have neither a type nor a size. */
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

static int add_symbols(struct context *ctx, const struct symbol_reader *reader, Elf_Data *symbols)
{
	struct buffer *names = &reader->functions->names;
	char *strings = (char *)names->data + reader->first_name;
	size_t size = names->size - reader->first_name;
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
		struct range range;

		if (!is_function(&symbol) || symbol.st_name >= size || !strings[symbol.st_name] ||
		    strings[symbol.st_name] == '@')
			continue;
		range.start = entry_of(reader, &symbol);
		/* Without a size only the first byte is certain: what follows may have been
		 * stripped. */
		range.end = range.start + MAX(symbol.st_size, 1);
		range.value = (uint32_t)reader->first_name + symbol.st_name;
		range.rank = rank_of(&symbol, strings + symbol.st_name);
		if (ranges_add(ctx, &reader->functions->ranges, range) < 0)
			return -1;
	}
	/* The versions have served for ranking, and are not shown. */
	for (char *at = strings; (at = memchr(at, '@', size - (size_t)(at - strings)));)
		*at = '\0';
	return 0;
}

int elf_symbols_read(struct context *ctx, const struct elf_file *file, const char *table,
		     const struct elf_file *program, struct functions *functions)
{
	struct symbol_reader reader = { .header = &file->header,
					.functions = functions,
					.first_name = functions->names.size };
	Elf_Scn *section = elf_file_section(file, table);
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

int elf_symbols_read_mini(struct context *ctx, const struct elf_file *program,
			  struct functions *functions)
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
		found = elf_symbols_read(ctx, &mini, ".symtab", program, functions);
	elf_file_close(&mini);
	buffer_free(&image);
	return found;
}
