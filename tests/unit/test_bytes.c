// SPDX-License-Identifier: MIT
/* The small encoders and decoders that all else rests on. */
#include "unit.h"

#include <inttypes.h>
#include <stdio.h>

#include "perfetto/proto.h"

#define ODD "\xc3\xb6\t\033[2J\n\"\\\xc2\x9b\xed\xa0\x80\xe2"

static void assert_text(struct buffer *buffer, const char *expected)
{
	assert_string_equal(buffer_text(buffer), expected);
	buffer_free(buffer);
}

TEST(a_cursor_stays_overrun_once_it_is)
{
	struct cursor cursor = cursor_over(span_of("\1\2\3\4\5\6"), true);

	assert_int_equal(cursor_u32(&cursor), 0x01020304);
	assert_false(cursor.overrun);
	assert_int_equal(cursor_u32(&cursor), 0);
	assert_int_equal(cursor_number(&cursor, 1), 0);
	assert_true(cursor.overrun);
}

TEST(a_count_cannot_wrap_and_a_string_must_end)
{
	struct cursor cursor = cursor_over(span_of("12345678"), false);

	assert_int_equal(cursor_take_array(&cursor, (UINT64_C(1) << 61) + 1, 8).size, 0);
	assert_true(cursor.overrun);
	cursor = cursor_over(span_of("no end"), false);
	assert_string_equal(cursor_string(&cursor), "");
	assert_true(cursor.overrun);
}

TEST(numbers_do_not_overflow)
{
	struct span text = span_of("18446744073709551615 18446744073709551616");
	uint64_t value;

	assert_true(text_take_number(&text, 10, &value));
	assert_int_equal(value, UINT64_MAX);
	text_skip_blanks(&text);
	assert_false(text_take_number(&text, 10, &value));
}

TEST(odd_text_is_escaped_for_where_it_goes)
{
	struct buffer out = { 0 };

	buffer_put_escaped(&out, ODD, ESCAPE_FOR_TERMINAL);
	assert_text(&out, "\xc3\xb6\\x09\\x1b[2J\\x0a\"\\\\xc2\\x9b\\xed\\xa0\\x80\\xe2");
	buffer_put_escaped(&out, ODD, ESCAPE_FOR_VIEWER);
	assert_text(&out, "\xc3\xb6\t\\x1b[2J\\x0a\"\\\\xc2\\x9b\xed\xa0\x80\xe2");
	buffer_put_json_string(&out, ODD);
	assert_text(&out, "\"\xc3\xb6\\u0009\\u001b[2J\\u000a\\\"\\\\\\u009b"
			  "\\ufffd\\ufffd\\ufffd\\ufffd\"");
	buffer_put_shell_word(&out, "it's $x");
	assert_text(&out, "'it'\\''s $x'");
}

TEST(a_message_gets_the_shortest_length_that_holds_it)
{
	static const struct {
		size_t size;
		const char *head;
	} cases[] = { { 127, "\x0a\x7f" }, { 128, "\x0a\x80\x01" }, { 16384, "\x0a\x80\x80\x01" } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct buffer out = { 0 };
		size_t start = proto_begin(&out, 1), head = strlen(cases[i].head);

		buffer_put_text(&out, "A");
		buffer_put_zeros(&out, cases[i].size - 2);
		buffer_put_text(&out, "Z");
		proto_end(&out, start);
		assert_int_equal(out.size, head + cases[i].size);
		assert_memory_equal(out.data, cases[i].head, head);
		assert_int_equal(out.data[head], 'A');
		assert_int_equal(out.data[out.size - 1], 'Z');
		buffer_free(&out);
	}
}

static void assert_printed_as_by_printf(uint64_t value)
{
	struct buffer text = { 0 };
	char expected[64];

	snprintf(expected, sizeof(expected), "%" PRId64 " %" PRIx64, (int64_t)value, value);
	buffer_put_decimal(&text, (int64_t)value);
	buffer_put_text(&text, " ");
	buffer_put_hex(&text, value);
	assert_text(&text, expected);
}

TEST(numbers_are_printed_as_printf_does)
{
	for (uint64_t four = 0; four < 10000; four++)
		assert_printed_as_by_printf(four * 1000100010001);
	for (uint64_t power = 1; power < UINT64_MAX / 10; power *= 10) {
		assert_printed_as_by_printf(power);
		assert_printed_as_by_printf(power - 1);
		assert_printed_as_by_printf(-power);
	}
	assert_printed_as_by_printf(INT64_MAX);
	assert_printed_as_by_printf((uint64_t)INT64_MIN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cursor_stays_overrun_once_it_is),
		cmocka_unit_test(a_count_cannot_wrap_and_a_string_must_end),
		cmocka_unit_test(numbers_do_not_overflow),
		cmocka_unit_test(numbers_are_printed_as_printf_does),
		cmocka_unit_test(odd_text_is_escaped_for_where_it_goes),
		cmocka_unit_test(a_message_gets_the_shortest_length_that_holds_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
