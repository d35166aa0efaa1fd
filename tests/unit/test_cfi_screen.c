// SPDX-License-Identifier: MIT
/* The index of real unwind tables. test_unwind.c has the tests of instructions. */
#include "unit.h"

#include "symbols/unwind/cfi_screen.h"
#include "symbols/user/elf_file.h"

#define CONVOY "fixtures/programs/x86_64-6.1/root/opt/demo/convoy"
/* From the start of .eh_frame_hdr to the place of the first FDE's offset. */
#define FIRST_POINTER 16

static size_t offset_of_index(void)
{
	struct elf_file file;
	GElf_Shdr header;

	assert_int_equal(elf_file_open(fresh_context(), &file, CONVOY), 1);
	assert_non_null(gelf_getshdr(elf_file_section(&file, ".eh_frame_hdr"), &header));
	elf_file_close(&file);
	return (size_t)header.sh_offset;
}

static int screen_convoy(bool has_sections, uint32_t shift)
{
	size_t pointer = offset_of_index() + FIRST_POINTER;
	struct context *ctx = fresh_context();
	struct buffer image = { 0 };
	struct elf_file file;
	int status;

	assert_ok(read_file(ctx, CONVOY, MIB(1), &image));
	buffer_patch_number(&image, pointer, load32(image.data + pointer, false) + shift, 4);
	if (!has_sections) {
		buffer_patch_number(&image, offsetof(Elf64_Ehdr, e_shoff), 0, 8);
		buffer_patch_number(&image, offsetof(Elf64_Ehdr, e_shnum), 0, 4);
	}
	assert_int_equal(elf_file_open_image(ctx, &file, &image), 1);
	status = screen_eh_frame(ctx, file.elf, elf_file_section(&file, ".eh_frame"),
				 elf_file_section(&file, ".eh_frame_hdr"));
	elf_file_close(&file);
	return status;
}

TEST(a_linkers_tables_pass_with_or_without_section_headers)
{
	assert_int_equal(screen_convoy(true, 0), 1);
	assert_int_equal(screen_convoy(false, 0), 1);
}

TEST(the_index_may_not_point_into_an_entry)
{
	assert_int_equal(screen_convoy(true, 4), 0);
	assert_int_equal(screen_convoy(false, 4), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_linkers_tables_pass_with_or_without_section_headers),
		cmocka_unit_test(the_index_may_not_point_into_an_entry),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
