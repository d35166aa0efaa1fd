// SPDX-License-Identifier: MIT
#include "symbols/user/elf_file.h"

#include <errno.h>
#include <link.h>
#include <setjmp.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include "base/memory.h"
#include "symbols/user/safe_open.h"

#define MOST_NOTE_BYTES KIB(64)
#define MOST_NOTES 64
#define MOST_SECTION_NAME_BYTES MIB(16)
/* A file without section headers is kept whole, since libdw then reads by program headers. */
#define MOST_WHOLE_FILE_BYTES MIB(64)
#define MOST_KEPT_SECTIONS 16

int elfutils_failure(struct context *ctx)
{
	return file_trouble(ctx, errno);
}

int elf_file_read(struct context *ctx, Elf_Scn *section, Elf_Data **data)
{
	GElf_Shdr header;
	GElf_Chdr packed;

	if (!section || !gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS ||
	    header.sh_size > MOST_ELF_SECTION_BYTES)
		return 0;
	if (checkpoint(ctx, 0) < 0)
		return -1;
	errno = 0;
	if (header.sh_flags & SHF_COMPRESSED &&
	    (!gelf_getchdr(section, &packed) || packed.ch_size > MOST_ELF_SECTION_BYTES ||
	     packed.ch_addralign > KIB(4) || elf_compress(section, 0, 0) < 0))
		return elfutils_failure(ctx);
	*data = elf_getdata(section, NULL);
	if (!*data)
		return elfutils_failure(ctx);
	return (*data)->d_buf && (*data)->d_size;
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name)
{
	size_t size = strlen(name) + 1;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		struct cursor names = cursor_over(file->section_names, false);

		if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
			continue;
		cursor_take(&names, header.sh_name);
		if (!names.overrun && span_starts_with(names.rest, name, size))
			return section;
	}
	return NULL;
}

static int read_span(struct context *ctx, Elf_Scn *section, struct span *content)
{
	Elf_Data *data;
	int found = elf_file_read(ctx, section, &data);

	*content = found > 0 ? (struct span){ data->d_buf, data->d_size } : (struct span){ 0 };
	return found;
}

int elf_file_read_named(struct context *ctx, const struct elf_file *file, const char *name,
			struct span *content)
{
	return read_span(ctx, elf_file_section(file, name), content);
}

static int read_notes(struct context *ctx, struct elf_file *file, uint64_t offset, uint64_t size,
		      uint64_t alignment)
{
	size_t name, content;
	GElf_Nhdr note;
	Elf_Data *data;

	if (file->build_id.size || size > MOST_NOTE_BYTES || offset > INT64_MAX)
		return 0;
	errno = 0;
	data = elf_getdata_rawchunk(file->elf, (int64_t)offset, (size_t)size,
				    alignment == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
	if (!data)
		return elfutils_failure(ctx);
	for (size_t at = 0; (at = gelf_getnote(data, at, &note, &name, &content));) {
		const uint8_t *bytes = data->d_buf;

		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    memcmp(bytes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) == 0) {
			file->build_id =
				build_id_of((struct span){ bytes + content, note.n_descsz });
			break;
		}
	}
	return 0;
}

/* Sections come first, since the program headers of a debug file point at nothing. */
static int read_build_id(struct context *ctx, struct elf_file *file)
{
	unsigned int notes = 0;
	GElf_Shdr header;
	GElf_Phdr segment;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE &&
		    notes++ < MOST_NOTES &&
		    read_notes(ctx, file, header.sh_offset, header.sh_size, header.sh_addralign) <
			    0)
			return -1;
	}
	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type == PT_NOTE && notes++ < MOST_NOTES &&
		    read_notes(ctx, file, segment.p_offset, segment.p_filesz, segment.p_align) < 0)
			return -1;
	}
	return 0;
}

static int read_headers(struct context *ctx, struct elf_file *file)
{
	Elf_Scn *names;
	GElf_Shdr header;
	GElf_Phdr segment;

	if (!file->elf || !gelf_getehdr(file->elf, &file->header))
		return elfutils_failure(ctx);
	/* libelf reads all program headers when it is asked for one. */
	if (!gelf_getphdr(file->elf, 0, &segment) && elfutils_failure(ctx) < 0)
		return -1;
	names = elf_getscn(file->elf, file->header.e_shstrndx);
	if (!names || !gelf_getshdr(names, &header)) {
		if (elfutils_failure(ctx) < 0)
			return -1;
	} else if (header.sh_size > MOST_SECTION_NAME_BYTES || header.sh_flags & SHF_COMPRESSED) {
		return 0;
	} else if (read_span(ctx, names, &file->section_names) < 0) {
		return -1;
	}
	return read_build_id(ctx, file) < 0 ? -1 : 1;
}

/*
 * libelf also takes archives, and allocates for as many sections as a file claims. No linked
 * program needs the extended counts, by which a file can claim millions.
 */
static bool has_plain_header(const uint8_t start[sizeof(Elf64_Ehdr)])
{
	bool is_64 = start[EI_CLASS] == ELFCLASS64, big_endian = start[EI_DATA] == ELFDATA2MSB;
	size_t shoff = is_64 ? offsetof(Elf64_Ehdr, e_shoff) : offsetof(Elf32_Ehdr, e_shoff);
	size_t shnum = is_64 ? offsetof(Elf64_Ehdr, e_shnum) : offsetof(Elf32_Ehdr, e_shnum);
	size_t phnum = is_64 ? offsetof(Elf64_Ehdr, e_phnum) : offsetof(Elf32_Ehdr, e_phnum);

	return memcmp(start, ELFMAG, SELFMAG) == 0 &&
	       load16(start + phnum, big_endian) != PN_XNUM &&
	       (load16(start + shnum, big_endian) ||
		!load_number(start + shoff, is_64 ? 8 : 4, big_endian));
}

static void release(struct elf_file *file)
{
	elf_end(file->elf);
	close_quietly(&file->fd);
	buffer_free(&file->image);
	free(file->path);
	*file = (struct elf_file){ 0 };
}

int elf_file_open(struct context *ctx, struct elf_file *file, const char *path)
{
	uint8_t start[sizeof(Elf64_Ehdr)];
	int found;

	*file = (struct elf_file){ 0 };
	found = open_regular(ctx, path, &file->fd, &file->status);
	if (found > 0) {
		int error = read_at(file->fd, start, sizeof(start), 0);

		found = error ? file_trouble(ctx, error) : has_plain_header(start);
	}
	if (found > 0) {
		elf_version(EV_CURRENT);
		file->path = copy_text(ctx, path, strlen(path));
		errno = 0;
		/* A mapped file would raise SIGBUS if it shrank. */
		file->elf = elf_begin(file->fd, ELF_C_READ, NULL);
		found = file->path ? read_headers(ctx, file) : -1;
	}
	if (found <= 0)
		release(file);
	return found;
}

int elf_file_open_image(struct context *ctx, struct elf_file *file, struct buffer *image)
{
	int found = buffer_check(ctx, image);

	*file = (struct elf_file){ .fd = -1, .image = *image };
	*image = (struct buffer){ 0 };
	if (found == 0 && file->image.size >= sizeof(Elf64_Ehdr) &&
	    has_plain_header(file->image.data)) {
		elf_version(EV_CURRENT);
		errno = 0;
		file->elf = elf_memory((char *)file->image.data, file->image.size);
		found = read_headers(ctx, file);
	}
	if (found <= 0)
		release(file);
	return found;
}

int elf_file_open_vdso(struct context *ctx, struct elf_file *file)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number.
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	struct buffer image = { 0 };

	/* Its section headers come last. */
	if (header)
		buffer_put(&image, header,
			   header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
	return elf_file_open_image(ctx, file, &image);
}

void elf_file_close(struct elf_file *file)
{
	if (file->elf)
		release(file);
}

/* libelf reads notes only from a file, so they get a header. */
int build_id_in_notes(struct context *ctx, struct span notes, struct build_id *id)
{
	const Elf64_Ehdr header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
						 HOST_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB,
						 EV_CURRENT } };
	struct buffer image = { 0 };
	struct elf_file file;
	int status;

	buffer_put(&image, &header, sizeof(header));
	buffer_put(&image, notes.data, notes.size);
	status = elf_file_open_image(ctx, &file, &image);
	if (status > 0)
		status = read_notes(ctx, &file, sizeof(header), notes.size, 4);
	*id = file.build_id;
	elf_file_close(&file);
	return status;
}

/* This changes only libelf's copy of the headers. */
static bool hide_all_but(struct elf_file *file, Elf_Scn *const *kept, size_t count)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		bool is_kept = false;

		for (size_t i = 0; i < count; i++)
			is_kept |= kept[i] == section;
		if (is_kept)
			continue;
		if (!gelf_getshdr(section, &header))
			return false;
		/*
		 * The section of section names must stay readable. It loses its own name, so that
		 * libdw cannot take it for DWARF. So do others that are not loaded, since libdw
		 * tells a .dwo file by the names of all its sections.
		 */
		if (elf_ndxscn(section) != file->header.e_shstrndx)
			header.sh_type = SHT_NOBITS;
		if (header.sh_type != SHT_NOBITS || !(header.sh_flags & SHF_ALLOC))
			header.sh_name = (GElf_Word)file->section_names.size - 1;
		if (!gelf_update_shdr(section, &header))
			return false;
	}
	return true;
}

int elf_file_keep_only(struct context *ctx, struct elf_file *file, const char *const *names)
{
	bool whole = !file->header.e_shnum && file->status.st_size <= (off_t)MOST_WHOLE_FILE_BYTES;
	Elf_Scn *kept[MOST_KEPT_SECTIONS];
	size_t count = 0;

	for (; *names && count < MOST_KEPT_SECTIONS; names++) {
		Elf_Data *data;
		int found;

		kept[count] = elf_file_section(file, *names);
		found = elf_file_read(ctx, kept[count], &data);
		if (found < 0)
			return -1;
		if (found)
			count++;
	}
	if (!hide_all_but(file, kept, count))
		return 0;
	errno = 0;
	if (file->fd >= 0 && elf_cntl(file->elf, whole ? ELF_C_FDREAD : ELF_C_FDDONE) < 0)
		return elfutils_failure(ctx);
	close_quietly(&file->fd);
	return 1;
}

/* The handler is given no argument. */
static _Thread_local jmp_buf way_out;

static __attribute__((noreturn)) void leave_libdw(void)
{
	longjmp(way_out, 1);
}

int libdw_guard(struct context *ctx, int (*work)(void *user), void *user)
{
	int status;

	if (setjmp(way_out))
		return fail_no_memory(ctx);
	errno = 0;
	status = work(user);
	return status >= 0 && errno == ENOMEM ? fail_no_memory(ctx) : status;
}

Dwarf *libdw_begin(Elf *elf)
{
	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);

	if (dwarf)
		dwarf_new_oom_handler(dwarf, leave_libdw);
	return dwarf;
}
