// SPDX-License-Identifier: MIT
/* The short forms of the names that demanglers, DWARF and runtimes give. */
#include "unit.h"

#include "symbols/short_stacks.h"

static void assert_short(const char *name, bool is_rust, const char *expected)
{
	struct buffer text = { 0 };

	buffer_put_short_name(&text, name, is_rust);
	assert_string_equal(buffer_text(&text), expected);
	buffer_free(&text);
}

TEST(template_arguments_are_collapsed)
{
	assert_short("Table<int, std::pair<a, b> >::put<long>", false, "Table<>::put<>");
	assert_short("Ring<((1)>(2))>::take", false, "Ring<>::take");
	assert_short("call<decltype (a->b)>", false, "call<>");
	assert_short("Log::name[abi:cxx11]", false, "Log::name");
	assert_short("run::{lambda(Box<int>&)#1}::operator()<int>", false,
		     "run::{lambda(Box<>&)#1}::operator()<>");
	assert_short("Deep<Deep<Deep<...", false, "Deep<>...");
}

TEST(anonymous_namespaces_are_left_out)
{
	assert_short("(anonymous namespace)::worker", false, "worker");
	assert_short("db::(anonymous namespace)::Log<int>::flush", false, "db::Log<>::flush");
}

TEST(operators_are_not_arguments)
{
	assert_short("Log<char>::operator<<", false, "Log<>::operator<<");
	assert_short("operator<< <Key<int> >", false, "operator<< <>");
	assert_short("Key::operator<=>", false, "Key::operator<=>");
	assert_short("Ptr<Key>::operator->", false, "Ptr<>::operator->");
}

TEST(a_rust_method_is_named_after_its_type)
{
	assert_short("<app::Pool<T> as core::ops::drop::Drop>::drop", true, "app::Pool<>::drop");
	assert_short("<app::Pool<u8>>::take::<fn() -> u8>", true, "app::Pool<>::take::<>");
}

TEST(the_names_of_runtimes_stay)
{
	assert_short("void Shape.<init>(int)", false, "void Shape.<init>(int)");
	assert_short("py::<module>:/app/a.py", false, "py::<module>:/app/a.py");
	assert_short("<anonymous>", false, "<anonymous>");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(template_arguments_are_collapsed),
		cmocka_unit_test(anonymous_namespaces_are_left_out),
		cmocka_unit_test(operators_are_not_arguments),
		cmocka_unit_test(a_rust_method_is_named_after_its_type),
		cmocka_unit_test(the_names_of_runtimes_stay),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
