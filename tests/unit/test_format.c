// SPDX-License-Identifier: MIT
#include "unit.h"

#include <event-parse.h>

#include "tracedat/formats/hazards.h"
#include "tracedat/formats/text.h"

#define TWO_NUMBERS                                       \
	"\tfield:int a;\toffset:8;\tsize:4;\tsigned:1;\n" \
	"\tfield:unsigned int b;\toffset:12;\tsize:4;\tsigned:0;\n"

static struct format *parse(const char *fields, const char *print_format)
{
	struct buffer text = { 0 };
	struct format *format;

	format_text_begin(&text, "demo", 7);
	buffer_printf(&text, "%s\nprint fmt: %s\n", fields, print_format);
	format = format_parse(fresh_context(), "test", buffer_span(&text), 8);
	buffer_free(&text);
	assert_non_null(format);
	return format;
}

/* `a` is 5 and `b` is 0. */
static bool is_hazard(const char *fields, const char *print_format)
{
	static const uint8_t payload[16] = { 7, [8] = 5 };
	struct format *format = parse(fields, print_format);
	struct divisors divisors = { 0 };
	struct buffer text = { 0 };
	bool found =
		format_hazard(format, format_text_put_recorded(&text, format), &divisors) ||
		payload_hazard(format, &divisors, (struct span){ payload, sizeof(payload) }, false);

	buffer_free(&text);
	format_free(format);
	return found;
}

TEST(fields_of_each_kind_are_told_apart)
{
	struct format *format = parse(
		"\tfield:char comm[16];\toffset:8;\tsize:16;\tsigned:0;\n"
		"\tfield:__data_loc char[] path;\toffset:24;\tsize:4;\tsigned:1;\n"
		"\tfield:__rel_loc u16[] ids;\toffset:28;\tsize:4;\tsigned:0;\n"
		"\tfield:u32 grid[2 * 4];\toffset:32;\tsize:32;\tsigned:0;\n"
		"\tfield:unsigned char mac[6];\toffset:64;\tsize:6;\tsigned:0;\n"
		"\tfield:const char __attribute__((user)) * text;\toffset:72;\tsize:8;\tsigned:0;\n"
		"\tfield:char rest[];\toffset:80;\tsize:0;\tsigned:0;\n",
		"\"\"");

	assert_null(format->flaw);
	assert_int_equal(format_field(format, "comm", FIELD_STRING)->place, FIELD_FIXED);
	assert_int_equal(format_field(format, "path", FIELD_STRING)->place, FIELD_DATA_LOC);
	assert_int_equal(format_field(format, "ids", FIELD_ARRAY)->place, FIELD_REL_LOC);
	assert_int_equal(format_field(format, "ids", FIELD_ARRAY)->number_size, 2);
	assert_int_equal(format_field(format, "grid", FIELD_ARRAY)->number_size, 4);
	assert_int_equal(format_field(format, "mac", FIELD_ARRAY)->number_size, 1);
	assert_true(format_field(format, "text", FIELD_NUMBER)->is_pointer);
	assert_int_equal(format_field(format, "rest", FIELD_STRING)->place, FIELD_TO_END);
	format_free(format);
}

TEST(a_declaration_gives_the_size_of_an_element)
{
	static const struct {
		const char *declaration;
		unsigned int size, number_size;
		enum field_kind kind;
		enum field_place place;
	} cases[] = {
		{ "enum band80211 x[2]", 8, 4, FIELD_ARRAY, FIELD_FIXED },
		{ "enum packed32 x[4]", 4, 1, FIELD_ARRAY, FIELD_FIXED },
		{ "struct point x[2]", 24, 1, FIELD_ARRAY, FIELD_FIXED },
		{ "along_t x[4]", 8, 2, FIELD_ARRAY, FIELD_FIXED },
		{ "wchar_t x[2]", 4, 2, FIELD_ARRAY, FIELD_FIXED },
		{ "unsigned x[COUNT]", 8, 4, FIELD_ARRAY, FIELD_FIXED },
		{ "char * x[COUNT]", 16, 8, FIELD_ARRAY, FIELD_FIXED },
		{ "char x[]", 20, 1, FIELD_STRING, FIELD_FIXED },
		{ "struct blob x", 20, 1, FIELD_ARRAY, FIELD_FIXED },
		{ "__data_loc struct ipv6_key64[] x", 4, 1, FIELD_ARRAY, FIELD_DATA_LOC },
		{ "__data_loc unsigned short int[] x", 4, 2, FIELD_ARRAY, FIELD_DATA_LOC },
		{ "__data_loc long long[] x", 4, 8, FIELD_ARRAY, FIELD_DATA_LOC },
		{ "__data_loc long[] x", 8, 8, FIELD_ARRAY, FIELD_DATA_LOC },
		{ "__rel_loc char x[]", 4, 1, FIELD_STRING, FIELD_REL_LOC },
		{ "__rel_loc char x", 4, 1, FIELD_STRING, FIELD_REL_LOC },
		{ "__rel_loc u8 x[]", 4, 1, FIELD_ARRAY, FIELD_REL_LOC },
		{ "__rel_loc unsigned int x[]", 4, 4, FIELD_ARRAY, FIELD_REL_LOC },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct buffer line = { 0 };
		const struct field *field;
		struct format *format;

		field_line_put(&line, cases[i].declaration, 8, cases[i].size, false);
		format = parse(buffer_text(&line), "\"\"");
		field = format_field(format, "x", cases[i].kind);
		assert_non_null(field);
		assert_int_equal(field->number_size, cases[i].number_size);
		assert_int_equal(field->place, cases[i].place);
		format_free(format);
		buffer_free(&line);
	}
}

TEST(a_format_that_prints_well_keeps_its_bytes)
{
	struct format *format =
		parse(TWO_NUMBERS "\tfield:__data_loc char[] s;\toffset:16;\tsize:4;\tsigned:1;\n"
				  "\tfield:u16 v[2];\toffset:20;\tsize:4;\tsigned:0;\n",
		      "\"100%% \\\"%.*s\\\"\\t\" \"%s\n\" ,REC->a,  __get_str(s), \"sizeof(u8)\" ");
	struct buffer text = { 0 };

	format_text_put_recorded(&text, format);
	assert_int_equal(text.size, format->text.size);
	assert_memory_equal(text.data, format->text.data, text.size);
	buffer_free(&text);
	format_free(format);
}

TEST(a_field_without_brackets_gets_no_count)
{
	struct format *format =
		parse("\tfield:__data_loc short s;\toffset:8;\tsize:2;\tsigned:1;\n", "\"\"");
	struct buffer text = { 0 };

	format_text_put_recorded(&text, format);
	assert_non_null(strstr(buffer_text(&text), " s;\toffset:8;\tsize:2;\tsigned:1;\n"));
	buffer_free(&text);
	format_free(format);
}

TEST(text_that_crashes_readers_is_a_hazard)
{
	static const char *const print_formats[] = {
		"\"%d\", REC->a[",
		"\"%d\", sizeof(",
		"\"%d\", REC->a / 0",
		"\"%d\", REC->a / HZ",
		"\"%d\", REC->a / REC->missing(1)",
		"\"%d\", REC->a % REC->b",
		"\"%d\", REC->a / (REC->b + 1)",
		"\"%d\", REC->a / (REC->a * REC->b)",
		"\"%d\", REC->a + REC->b ? REC->a / REC->b : 0",
		"\"%d\", REC->a ? 1 : REC->b ? 1 / REC->b : 0",
		"\"%s\", __get_rel_cpumask(missing)",
		"\"%s\", __print_symbolic((1), { 1, \"one\" })",
		"\"%d\", REC->b ? 0 : REC->a / REC->b",
		"\"%d\", !REC->b ? REC->a / REC->b : 0",
		"\"%d\", REC->a[4000000000]",
		"\"%d\", REC->a % -1",
		"\"%d\", sizeof(REC->common_pid), 1",
		"\"%s\", __get_cpumask(missing)",
		"\"%d\", REC->a / __get_str(b)",
		"\"%d\", REC->a[1].x",
		"\"%s\", __print_symbolic(REC->missing, { 1, \"one\" })",
		"\"%s %d\", __print_symbolic(REC-a, { 1, \"one\" }), REC->b",
		"\"%s %d\", __print_symbolic((REC)->missing, { 1, \"one\" }), REC->b",
		"\"%d\", REC->a[2]$ REC->b",
		"\"%d\", REC->a ? 1 : 4; 5",
		"\"%999999999d\", REC->a",
	};
	struct buffer deep = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(print_formats); i++)
		assert_true(is_hazard(TWO_NUMBERS, print_formats[i]));
	assert_true(is_hazard("\tfield:int a;\toffset:4000000000;\tsize:4;\tsigned:1;\n", "\"\""));
	assert_true(is_hazard("\tfield:int a;\toffset:x;\tsize:4;\tsigned:1;\n", "\"\""));
	assert_true(is_hazard("\tfield:int a[", "\"\""));
	assert_true(is_hazard("\tfield:a.b c;\toffset:8;\tsize:4;\n", "\"\""));
	assert_true(
		is_hazard("\tfield:__attribute__ (( )) __data_loc;\toffset:8;\tsize:4;\n", "\"\""));
	buffer_put_text(&deep, "\"%d\", ");
	for (int i = 0; i < 2001; i++)
		buffer_put_text(&deep, i < 1000 ? "(" : i == 1000 ? "1" : ")");
	assert_true(is_hazard(TWO_NUMBERS, buffer_text(&deep)));
	buffer_free(&deep);
}

TEST(a_zero_byte_hides_no_hazard)
{
	static const char text[] = "\"%d\0\" given up, REC->a / 0";
	struct format *format = parse(TWO_NUMBERS, "\"\"");
	struct divisors divisors = { 0 };

	assert_string_equal(format_hazard(format,
					  (struct span){ (const uint8_t *)text, sizeof(text) - 1 },
					  &divisors),
			    "it holds bytes that are not text");
	format_free(format);
}

TEST(what_kernels_write_is_no_hazard)
{
	static const char *const print_formats[] = {
		"\"a/b=%d%% (\", REC->b / REC->a",
		"\"%d\", REC->b ? REC->a / REC->b : 0",
		"\"%d\", REC->b == 0 ? 0 : (100 * REC->a) / REC->b",
		"",
		"\"%d\", REC->a[1] == 2",
		"\"%d\", sizeof(REC->a)",
		"\"%s\", __print_symbolic(1, { 1, \"one\" })",
		"\"%lu\", (jiffies - REC->a) / 250",
		"\"%d\", REC->a / ((unsigned long)(1UL) << 12)",
		"\"%d\", REC->a / sizeof(u64)",
		"\"%d\", REC->a + (sizeof(struct { int:-!!(0); }))",
		"\"%s\", ({ static const char *names[] = { \"a\" }; names[REC->a / n]; })",
		"\"%d %d\", REC->ent.pid, (REC)->a",
		"\"%s\", __print_symbolic((REC)->a, { 1, \"one\" })",
		"\"%c\", REC->a ? '\"' : ')'",
		"\"instr=\"%s\" addr=0x%llx\", REC->a, REC->b",
	};

	for (size_t i = 0; i < ARRAY_SIZE(print_formats); i++)
		assert_false(is_hazard(TWO_NUMBERS, print_formats[i]));
}

TEST(only_fields_printed_as_symbols_are_code_addresses)
{
	struct format *format =
		parse(TWO_NUMBERS, "\"%%p %*d \" \"%p %pS\", 3, f(1, 2), REC->a, (void *)REC->b");

	assert_int_equal(format->symbol_need, SYMBOLS_OF_FIELDS);
	assert_false(format_field(format, "a", FIELD_NUMBER)->is_code_address);
	assert_true(format_field(format, "b", FIELD_NUMBER)->is_code_address);
	format_free(format);
	format = parse(TWO_NUMBERS, "\"%pS\", (void *)((unsigned long)(_stext) + REC->a)");
	assert_int_equal(format->symbol_need, SYMBOLS_ALL);
	format_free(format);
}

TEST(a_replaced_format_prints_every_field)
{
	struct format *format =
		parse(TWO_NUMBERS "\tfield:__data_loc char[] s;\toffset:16;\tsize:4;\tsigned:1;\n",
		      "\"%d\", REC->a / 0");
	uint8_t payload[24] = { 7, [8] = 255, 255, 255, 255, 9, [16] = 20, 0, 3, 0, 'h', 'i' };
	struct tep_record record = { .data = payload, .size = sizeof(payload) };
	struct tep_handle *tep = tep_alloc();
	struct buffer text = { 0 };
	struct trace_seq line;

	format_text_put_plain(&text, format);
	tep_set_local_bigendian(tep, HOST_BIG_ENDIAN ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	assert_ok(tep_parse_event(tep, (const char *)text.data, text.size, "test"));
	buffer_free(&text);
	trace_seq_init(&line);
	tep_print_event(tep, &line, &record, "%s", TEP_PRINT_INFO);
	trace_seq_terminate(&line);
	assert_string_equal(line.buffer, "a=-1 b=9 s=hi");
	trace_seq_destroy(&line);
	tep_free(tep);
	format_free(format);
}

TEST(a_payload_fits_only_with_the_padding_that_perf_adds)
{
	static const uint8_t payload[32];
	struct format *format = parse(TWO_NUMBERS, "\"\"");

	assert_false(format_fits(format, (struct span){ payload, 12 }, false));
	assert_true(format_fits(format, (struct span){ payload, 20 }, false));
	assert_false(format_fits(format, (struct span){ payload, 28 }, false));
	format_free(format);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fields_of_each_kind_are_told_apart),
		cmocka_unit_test(a_declaration_gives_the_size_of_an_element),
		cmocka_unit_test(a_format_that_prints_well_keeps_its_bytes),
		cmocka_unit_test(a_field_without_brackets_gets_no_count),
		cmocka_unit_test(text_that_crashes_readers_is_a_hazard),
		cmocka_unit_test(a_zero_byte_hides_no_hazard),
		cmocka_unit_test(what_kernels_write_is_no_hazard),
		cmocka_unit_test(only_fields_printed_as_symbols_are_code_addresses),
		cmocka_unit_test(a_replaced_format_prints_every_field),
		cmocka_unit_test(a_payload_fits_only_with_the_padding_that_perf_adds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
