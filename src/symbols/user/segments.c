// SPDX-License-Identifier: MIT
#include "symbols/user/segments.h"

/* The recording does not say which one its machine had. */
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

/* `start` is the address, in the file's terms, at which the map would start. */
static bool map_fits(const struct segments *segments, const struct segment *segment,
		     const struct dso_address *where, uint64_t start, uint64_t page,
		     enum map_fit fit)
{
	uint64_t end = start + (where->map_end - where->map_start);
	uint64_t first = segment->address & ~(page - 1);
	uint64_t last = ROUND_UP(segment->address + segment->size, page);

	if ((where->map_start | where->map_end | where->map_offset) & (page - 1))
		return false;
	/* A loader reserves room for all segments by mapping the first one at their whole length.
	 */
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
