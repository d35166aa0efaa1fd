// SPDX-License-Identifier: MIT
#include "unit.h"

#include "symbols/kernel/kernel_image.h"
#include "symbols/kernel/ksyms.h"
#include "symbols/user/elf_file.h"
#include "tracedat/file/kallsyms.h"

#define KERNEL UINT64_C(0xffffffff90000000)
#define MODULE UINT64_C(0xffffffffc0500000)

static const char table[] = "0000000000001000 D per_cpu_thing\n"
			    "ffffffff81000000 T _text\n"
			    "ffffffff81000100 T first\n"
			    "ffffffff81000200 T alias\n"
			    "ffffffff81000200 T second\n"
			    "ffffffff81100000 T _etext\n"
			    "ffffffffc0001040 t in_module\t[my_mod]\n"
			    "ffffffffc0002000 d module_data\t[my_mod]\n"
			    "ffffffffc0100000 t not_loaded\t[other]\n";

struct fixture {
	struct kernel_image image;
	struct ksyms symbols;
	struct buffer text;
	enum symbol_fit fit;
};

static int fit_to(struct fixture *fixture, uint64_t length)
{
	struct context *ctx = fresh_context();
	struct kernel_image *image = &fixture->image;

	*fixture = (struct fixture){ .image = { "_text", KERNEL, length } };
	assert_ok(
		kernel_image_add_module(ctx, image, span_of("/lib/my-mod.ko.xz"), MODULE, 0x3000));
	assert_ok(kernel_image_add_program(ctx, image, span_of("bpf_a"), MODULE + 0x10000, 64));
	assert_ok(kernel_image_add_program(ctx, image, span_of("bpf_b"), MODULE + 0x20000, 64));
	assert_ok(kernel_image_add_program(ctx, image, span_of("bpf_c"), MODULE + 0x20020, 64));
	assert_ok(kallsyms_parse(ctx, span_of(table), &fixture->symbols));
	if (kernel_image_fit(ctx, image, &fixture->symbols, false, &fixture->fit) < 0)
		return -1;
	assert_ok(kernel_image_name_programs(ctx, image, &fixture->symbols));
	ksyms_seal(&fixture->symbols);
	return 0;
}

static const char *name_of(struct fixture *fixture, uint64_t address)
{
	fixture->text.size = 0;
	ksyms_describe(&fixture->symbols, address, &fixture->text);
	return buffer_text(&fixture->text);
}

static void release(struct fixture *fixture)
{
	kernel_image_free(&fixture->image);
	ksyms_free(&fixture->symbols);
	buffer_free(&fixture->text);
}

TEST(symbols_of_another_boot_move_or_are_dropped)
{
	struct fixture fixture;

	assert_ok(fit_to(&fixture, 0x100000));
	assert_int_equal(fixture.fit, FIT_VERIFIED);
	assert_string_equal(name_of(&fixture, KERNEL + 0x1ff), "first+0xff");
	assert_string_equal(name_of(&fixture, KERNEL + 0x200), "second");
	assert_string_equal(name_of(&fixture, KERNEL + 0x100000), "");
	assert_string_equal(name_of(&fixture, KERNEL + 0x1000 - 0xffffffff81000000), "");
	assert_string_equal(name_of(&fixture, MODULE + 0x1050), "in_module+0x1010");
	assert_string_equal(name_of(&fixture, MODULE + 0x3000), "");
	assert_string_equal(name_of(&fixture, 0xffffffffc0100000), "");
	assert_string_equal(name_of(&fixture, MODULE + 0x10001), "bpf_a+0x1");
	assert_string_equal(name_of(&fixture, MODULE + 0x20030), "");
	release(&fixture);
}

TEST(only_a_plausible_length_tells_another_build)
{
	struct fixture fixture;

	assert_int_equal(fit_to(&fixture, 0x100010), -1);
	release(&fixture);
	assert_ok(fit_to(&fixture, MODULE - KERNEL));
	assert_int_equal(fixture.fit, FIT_LENGTH_UNKNOWN);
	assert_string_equal(name_of(&fixture, KERNEL + 0x100), "first");
	release(&fixture);
}

TEST(the_stored_table_has_what_is_used_and_misnames_nothing)
{
	struct fixture fixture;
	struct used_symbols used = { .symbols = &fixture.symbols, .long_size = 8 };

	assert_ok(fit_to(&fixture, 0x100000));
	assert_ok(used_symbols_add(fresh_context(), &used, KERNEL + 0x150));
	assert_ok(used_symbols_add(fresh_context(), &used, KERNEL + 0x200000));
	assert_ok(used_symbols_add(fresh_context(), &used, MODULE + 0x44));
	used_symbols_put(&fixture.text, &used);
	used_symbols_free(&used);
	assert_string_equal(buffer_text(&fixture.text), "ffffffff90000100 T first\n"
							"ffffffff90200000 t 0xffffffff90200000\n"
							"ffffffffc0500040 t in_module\t[my_mod]\n"
							"ffffffffc0503000 t [unknown]\n");
	release(&fixture);
}

TEST(the_build_id_is_found_among_the_running_kernels_notes)
{
	struct buffer notes = { .big_endian = HOST_BIG_ENDIAN };
	char text[BUILD_ID_TEXT_SIZE];
	struct build_id id;

	for (int is_gnu = 0; is_gnu <= 1; is_gnu++) {
		assert_ok(build_id_in_notes(fresh_context(), buffer_span(&notes), &id));
		assert_int_equal(id.size, 0);
		buffer_put_number(&notes, 4, 4);
		buffer_put_number(&notes, 8, 4);
		buffer_put_number(&notes, NT_GNU_BUILD_ID, 4);
		buffer_put_string(&notes, is_gnu ? "GNU" : "Xen");
		buffer_put_text(&notes, is_gnu ? "12345678" : "abcdefgh");
	}
	assert_ok(build_id_in_notes(fresh_context(), buffer_span(&notes), &id));
	assert_string_equal(build_id_text(&id, text), "3132333435363738");
	buffer_free(&notes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(symbols_of_another_boot_move_or_are_dropped),
		cmocka_unit_test(only_a_plausible_length_tells_another_build),
		cmocka_unit_test(the_stored_table_has_what_is_used_and_misnames_nothing),
		cmocka_unit_test(the_build_id_is_found_among_the_running_kernels_notes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
