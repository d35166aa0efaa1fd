// SPDX-License-Identifier: MIT
#include "symbols/user/jit_dump.h"

#include <elf.h>
#include <stdlib.h>

#include "base/search.h"
#include "symbols/user/safe_open.h"

#define MAGIC 0x4a695444
#define HEADER_SIZE 40
#define FLAG_COUNTS_CYCLES 1
#define RECORD_HEADER_SIZE 16

/* V8 has this in the header's padding, and adds the size of an ELF header to a line's address. */
#define V8_PADDING 0xdeadbeef
#define V8_LINE_SHIFT 0x40
/* What free() writes over. */
#define V8_GARBLED_BYTES 16

#define MOST_LINES (1U << 23)
#define MOST_TABLE_BYTES MIB(16) /* of one load's lines or unwind table */
#define MOST_EH_FRAME_BYTES MIB(96)
#define MOST_TEXT_BYTES MIB(96)
/* Enough for a name that is still mangled. */
#define MOST_LOAD_BYTES KIB(4)

enum record_type {
	JIT_CODE_LOAD,
	JIT_CODE_MOVE,
	JIT_CODE_DEBUG_INFO,
	JIT_CODE_CLOSE,
	JIT_CODE_UNWINDING_INFO,
};

struct dump_reader {
	struct context *ctx;
	struct jit_dump *dump;
	int fd;
	bool wants_lines;
	bool is_v8;
	struct buffer bytes;
	struct table load_by_index;
	uint64_t last_time;

	/* What comes before the load that it describes. */
	struct buffer waiting_lines; /* a record's body */
	uint32_t waiting_eh_frame;   /* the size of the last in `eh_frames` */
};

uint32_t jit_dump_pid(const char *path)
{
	struct span name = span_of(base_name(path));
	uint64_t pid;

	if (!text_take_prefix(&name, "jit-") || !text_take_number(&name, 10, &pid) ||
	    !span_equals(name, ".dump") || pid > INT32_MAX)
		return 0;
	return (uint32_t)pid;
}

/* The functions that read return 1, 0 if the file is damaged or has shrunk, or -1. */
static int read_bytes(struct dump_reader *reader, uint64_t offset, size_t size,
		      struct cursor *cursor)
{
	uint8_t *data = buffer_reserve(&reader->bytes, size + 1);
	int error;

	if (!data)
		return fail_no_memory(reader->ctx);
	error = read_at(reader->fd, data, size, offset);
	data[size] = 0; /* this ends a name that is cut */
	*cursor = cursor_over((struct span){ data, size }, reader->dump->big_endian);
	return error ? file_trouble(reader->ctx, error) : 1;
}

/* u32 magic, version, total_size, elf_mach, pad1, pid; u64 timestamp, flags. */
static int read_header(struct dump_reader *reader, uint64_t *size)
{
	struct cursor header;
	int status = read_bytes(reader, 0, HEADER_SIZE, &header);

	if (status <= 0)
		return status;
	header.big_endian = reader->dump->big_endian = load32(header.rest.data, true) == MAGIC;
	if (cursor_u32(&header) != MAGIC)
		return 0;
	cursor_u32(&header); /* version */
	*size = cursor_u32(&header);
	reader->dump->elf_arch = (uint16_t)cursor_u32(&header);
	reader->is_v8 = cursor_u32(&header) == V8_PADDING;
	cursor_u32(&header); /* pid */
	cursor_u64(&header); /* timestamp */
	reader->dump->counts_cycles = cursor_u64(&header) & FLAG_COUNTS_CYCLES;
	return *size >= HEADER_SIZE;
}

static int add_load(struct dump_reader *reader, struct jit_load load, uint64_t index)
{
	struct jit_dump *dump = reader->dump;

	if (load.start == load.end || load.end > JIT_ADDRESS_LIMIT)
		return 1;
	if (dump->loads.count == MOST_JIT_LOADS)
		return 0;
	if (table_set(reader->ctx, &reader->load_by_index, index, dump->loads.count) < 0 ||
	    array_push(reader->ctx, &dump->loads, load) < 0)
		return -1;
	reader->last_time = MAX(reader->last_time, load.time);
	return 1;
}

static int by_offset(const void *left, const void *right)
{
	return COMPARE(((const struct jit_line *)left)->offset,
		       ((const struct jit_line *)right)->offset);
}

/*
 * node 20 frees a script's name before it writes it, which garbles the start. V8 calls a function
 * "NAME SCRIPT:LINE:COLUMN", so that gives the script again.
 */
static struct span script_in(const char *function)
{
	const char *start = strrchr(function, ' '), *end = start ? start + strlen(start) : NULL;

	for (int i = 0; end && i < 2; i++)
		end = memrchr(start, ':', (size_t)(end - start));
	return end ? (struct span){ (const uint8_t *)start + 1, (size_t)(end - start - 1) }
		   : span_of("");
}

/* With a `script`, the name must be what is left of that. */
static struct span take_file_name(struct cursor *entries, struct span script)
{
	size_t garbled = MIN(script.size, V8_GARBLED_BYTES);
	struct span name;

	if (!script.size)
		return span_of(cursor_string(entries));
	name = cursor_take(entries, script.size + 1);
	if (!entries->overrun &&
	    (name.data[script.size] ||
	     memcmp(name.data + garbled, script.data + garbled, script.size - garbled) != 0))
		entries->overrun = true;
	return script;
}

/*
 * u64 code_addr, nr_entry; { u64 addr; u32 line, discrim; char name[] }[nr_entry]; zeros. The name
 * "\xff" stands for the one before. Returns 1, 0 if they do not fit the load, or -1.
 */
static int take_lines(struct dump_reader *reader, const struct jit_load *load, struct span script)
{
	struct cursor body =
		cursor_over(buffer_span(&reader->waiting_lines), reader->dump->big_endian);
	struct jit_dump *dump = reader->dump;
	struct jit_line line = { .file = NO_NAME };

	dump->lines.count = load->first_line;
	if (cursor_u64(&body) != load->start)
		return 0;
	for (uint64_t count = cursor_u64(&body); count; count--) {
		struct span file;

		line.offset = cursor_u64(&body) - load->start - (reader->is_v8 ? V8_LINE_SHIFT : 0);
		line.line = cursor_u32(&body);
		cursor_u32(&body); /* discrim */
		file = take_file_name(&body, script);
		if (body.overrun || line.offset > load->end - load->start ||
		    file.size >= PATH_MAX || dump->lines.count == MOST_LINES)
			return 0;
		if ((!span_equals(file, "\xff") &&
		     intern_name(reader->ctx, &dump->texts, file, &line.file) < 0) ||
		    array_push(reader->ctx, &dump->lines, line) < 0)
			return -1;
	}
	while (body.rest.size && !body.overrun)
		if (cursor_number(&body, 1))
			return 0;
	return !body.overrun;
}

/* Lines that are garbled cost only themselves. */
static int attach_lines(struct dump_reader *reader, struct jit_load *load, const char *name)
{
	struct jit_dump *dump = reader->dump;
	int found;

	load->first_line = (uint32_t)dump->lines.count;
	found = take_lines(reader, load, span_of(""));
	if (!found && reader->is_v8)
		found = take_lines(reader, load, script_in(name));
	reader->waiting_lines.size = 0;
	if (found <= 0)
		dump->lines.count = load->first_line;
	load->line_count = (uint32_t)dump->lines.count - load->first_line;
	if (load->line_count)
		sort_items(dump->lines.items + load->first_line, load->line_count,
			   sizeof(struct jit_line), by_offset);
	return found;
}

/* u32 pid, tid; u64 vma, code_addr, code_size, code_index; char name[]; the code. */
static int take_load(struct dump_reader *reader, struct cursor body, uint64_t time)
{
	struct jit_load load = { .time = time };
	uint64_t index;

	cursor_take(&body, 16); /* pid, tid, vma */
	load.start = cursor_u64(&body);
	load.end = add_saturating(load.start, cursor_u64(&body));
	index = cursor_u64(&body);
	if (body.overrun)
		return 0;
	load.eh_frame_size = reader->waiting_eh_frame;
	load.eh_frame = (uint32_t)reader->dump->eh_frames.size - load.eh_frame_size;
	reader->waiting_eh_frame = 0;
	if (intern_name(reader->ctx, &reader->dump->texts, body.rest, &load.name) < 0 ||
	    (reader->waiting_lines.size &&
	     attach_lines(reader, &load, (const char *)body.rest.data) < 0))
		return -1;
	return add_load(reader, load, index);
}

/* u32 pid, tid; u64 vma, old_code_addr, new_code_addr, code_size, code_index. */
static int take_move(struct dump_reader *reader, struct cursor body, uint64_t time)
{
	struct jit_load load = { .name = NO_NAME };
	uint64_t start, size, index;
	uint32_t moved;

	cursor_take(&body, 24); /* pid, tid, vma, old_code_addr */
	start = cursor_u64(&body);
	size = cursor_u64(&body);
	index = cursor_u64(&body);
	if (body.overrun)
		return 0;
	moved = table_get(&reader->load_by_index, index);
	if (moved != NO_INDEX)
		load = reader->dump->loads.items[moved];
	load.time = time;
	load.start = start;
	load.end = add_saturating(start, size);
	return add_load(reader, load, index);
}

/* u64 unwinding_size, eh_frame_hdr_size, mapped_size; the .eh_frame; its header. */
static int take_unwind_table(struct dump_reader *reader, struct cursor body)
{
	struct buffer *all = &reader->dump->eh_frames;
	uint64_t size = cursor_u64(&body), header_size = cursor_u64(&body);
	struct span eh_frame;

	cursor_u64(&body); /* mapped_size */
	eh_frame = cursor_take(&body, size - header_size);
	if (body.overrun || all->size > MOST_EH_FRAME_BYTES)
		return 1;
	reader->waiting_eh_frame = (uint32_t)eh_frame.size;
	buffer_put(all, eh_frame.data, eh_frame.size);
	return buffer_check(reader->ctx, all) < 0 ? -1 : 1;
}

static int read_body(struct dump_reader *reader, uint32_t type, uint64_t time, uint64_t offset,
		     size_t size)
{
	struct cursor body;
	int status;

	if (type == JIT_CODE_LOAD)
		size = MIN(size, MOST_LOAD_BYTES);
	if (type > JIT_CODE_UNWINDING_INFO || size > MOST_TABLE_BYTES ||
	    (type == JIT_CODE_DEBUG_INFO && !reader->wants_lines))
		return 1;
	if (reader->dump->texts.entries.size > MOST_TEXT_BYTES)
		return 0;
	status = read_bytes(reader, offset, size, &body);
	if (status <= 0)
		return status;
	switch (type) {
	case JIT_CODE_LOAD:
		return take_load(reader, body, time);
	case JIT_CODE_MOVE:
		return take_move(reader, body, time);
	case JIT_CODE_DEBUG_INFO:
		reader->waiting_lines.size = 0;
		buffer_put(&reader->waiting_lines, body.rest.data, body.rest.size);
		return buffer_check(reader->ctx, &reader->waiting_lines) < 0 ? -1 : 1;
	case JIT_CODE_UNWINDING_INFO:
		return take_unwind_table(reader, body);
	default:
		return 1;
	}
}

/* Each starts with u32 id, total_size; u64 timestamp. A runtime may still be writing the last. */
static int read_records(struct dump_reader *reader, uint64_t offset, uint64_t end)
{
	int status = 1;

	while (status > 0 && offset + RECORD_HEADER_SIZE <= end) {
		struct cursor header;
		uint32_t type, size;

		if (checkpoint(reader->ctx, 0) < 0)
			return -1;
		status = read_bytes(reader, offset, RECORD_HEADER_SIZE, &header);
		if (status <= 0)
			break;
		type = cursor_u32(&header);
		size = cursor_u32(&header);
		if (size < RECORD_HEADER_SIZE)
			return 0;
		if (size > end - offset)
			break;
		status = read_body(reader, type, cursor_u64(&header), offset + RECORD_HEADER_SIZE,
				   size - RECORD_HEADER_SIZE);
		offset += size;
	}
	return status;
}

static int cover_all_loads(struct dump_reader *reader)
{
	struct jit_dump *dump = reader->dump;
	struct jit_load cover = { .time = add_saturating(reader->last_time, 1),
				  .start = UINT64_MAX };

	for (size_t i = 0; i < dump->loads.count; i++) {
		cover.start = MIN(cover.start, dump->loads.items[i].start);
		cover.end = MAX(cover.end, dump->loads.items[i].end);
	}
	return dump->loads.count && array_push(reader->ctx, &dump->loads, cover) < 0 ? -1 : 1;
}

int jit_dump_read(struct context *ctx, int fd, uint64_t size, bool wants_lines,
		  struct jit_dump *dump)
{
	struct dump_reader reader = {
		.ctx = ctx, .dump = dump, .fd = fd, .wants_lines = wants_lines
	};
	uint64_t header_size;
	int status = read_header(&reader, &header_size);

	if (status > 0) {
		status = read_records(&reader, header_size, size);
		if (status == 0)
			status = cover_all_loads(&reader);
	}
	buffer_free(&reader.bytes);
	buffer_free(&reader.waiting_lines);
	table_free(&reader.load_by_index);
	return status;
}

static bool starts_by(const void *line, const void *offset)
{
	return ((const struct jit_line *)line)->offset <= *(const uint64_t *)offset;
}

static int show_text(struct context *ctx, struct jit_dump *dump, uint32_t text, const char **shown)
{
	if (text == NO_NAME)
		return 0;
	*shown = demangle(ctx, &dump->demangler, interned_name(&dump->texts, text));
	return *shown ? 0 : -1;
}

int jit_dump_find(struct context *ctx, struct jit_dump *dump, const struct jit_load *load,
		  uint64_t address, struct source_line *line)
{
	const struct jit_line *lines =
		load->line_count ? &dump->lines.items[load->first_line] : NULL;
	uint64_t offset = address - load->start;
	size_t started =
		lines ? count_before(lines, load->line_count, sizeof(*lines), starts_by, &offset)
		      : 0;

	*line = (struct source_line){ .line = started ? lines[started - 1].line : 0 };
	if (started && show_text(ctx, dump, lines[started - 1].file, &line->file) < 0)
		return -1;
	return show_text(ctx, dump, load->name, &line->function);
}

static void put_section_header(struct buffer *image, uint32_t name, uint32_t type, uint64_t address,
			       uint64_t offset, uint64_t size)
{
	buffer_put_number(image, name, 4);
	buffer_put_number(image, type, 4);
	buffer_put_zeros(image, 8); /* sh_flags */
	buffer_put_number(image, address, 8);
	buffer_put_number(image, offset, 8);
	buffer_put_number(image, size, 8);
	buffer_put_zeros(image, sizeof(Elf64_Shdr) - offsetof(Elf64_Shdr, sh_link));
}

/* A runtime writes its table as if that lay right after the code, aligned to 8 bytes. */
void jit_dump_put_elf(const struct jit_dump *dump, const struct jit_load *load,
		      struct buffer *image)
{
	static const char names[16] = "\0.eh_frame";
	const size_t sections = 3, names_at = sizeof(Elf64_Ehdr) + sections * sizeof(Elf64_Shdr);

	image->big_endian = dump->big_endian;
	buffer_put_text(image, ELFMAG);
	buffer_put_number(image, ELFCLASS64, 1);
	buffer_put_number(image, dump->big_endian ? ELFDATA2MSB : ELFDATA2LSB, 1);
	buffer_put_number(image, EV_CURRENT, 1);
	buffer_put_zeros(image, sizeof(Elf64_Ehdr) - EI_OSABI);
	buffer_patch_number(image, offsetof(Elf64_Ehdr, e_type), ET_DYN, 2);
	buffer_patch_number(image, offsetof(Elf64_Ehdr, e_machine), dump->elf_arch, 2);
	buffer_patch_number(image, offsetof(Elf64_Ehdr, e_shoff), sizeof(Elf64_Ehdr), 8);
	buffer_patch_number(image, offsetof(Elf64_Ehdr, e_shentsize), sizeof(Elf64_Shdr), 2);
	buffer_patch_number(image, offsetof(Elf64_Ehdr, e_shnum), sections, 2);
	buffer_patch_number(image, offsetof(Elf64_Ehdr, e_shstrndx), 1, 2);
	put_section_header(image, 0, SHT_NULL, 0, 0, 0);
	put_section_header(image, 0, SHT_STRTAB, 0, names_at, sizeof(names));
	put_section_header(image, 1, SHT_PROGBITS, ROUND_UP(load->end - load->start, 8),
			   names_at + sizeof(names), load->eh_frame_size);
	buffer_put(image, names, sizeof(names));
	buffer_put(image, dump->eh_frames.data + load->eh_frame, load->eh_frame_size);
}

void jit_dump_free(struct jit_dump *dump)
{
	buffer_free(&dump->eh_frames);
	free(dump->loads.items);
	free(dump->lines.items);
	interner_free(&dump->texts);
	demangler_free(&dump->demangler);
}
