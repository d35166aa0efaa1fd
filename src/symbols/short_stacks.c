// SPDX-License-Identifier: MIT
#include "symbols/short_stacks.h"

#include <fnmatch.h>

#include "base/file.h"
#include "base/text.h"

#define TEXT_BUDGET MIB(8)
#define ANONYMOUS_NAMESPACE "(anonymous namespace)::"

enum function_kind {
	OF_PROGRAM,
	OF_LIBRARY,
	OF_LIBRARY_UNNAMED,
};

static const char *const library_files[] = {
	"libc.so*",    "libc-[0-9]*", "libm.so*",    "libm-[0-9]*", "libpthread[.-]*",
	"librt[.-]*",  "ld-linux*",   "ld-musl*",    "ld-[0-9]*",   "libstdc++.so*",
	"libc++*.so*", "libgcc_s*",   "libstd-*.so", "[[]vdso]",    NULL,
};
static const char *const library_sources[] = {
	"*/include/c++/*",      "/rustc/*", "*library/std/src/*", "*library/core/src/*",
	"*library/alloc/src/*", NULL,
};
/* C and C++ reserve these for their libraries. */
static const char *const library_names[] = { "std::*", "__*", NULL };
static const char *const rust_library_names[] = { "core::*", "alloc::*", NULL };

static bool matches_any(const char *const *globs, const char *text)
{
	while (text && *globs)
		if (fnmatch(*globs++, text, 0) == 0)
			return true;
	return false;
}

/* The '>' that closes the '<' at `open`, or NULL. Those in parentheses may be operators. */
static const char *find_close(const char *open)
{
	int angles = 0, parentheses = 0;

	for (const char *at = open; *at; at++) {
		parentheses += (*at == '(') - (*at == ')');
		if (parentheses)
			continue;
		angles += (*at == '<') - (*at == '>' && at[-1] != '-');
		if (!angles)
			return at;
	}
	return NULL;
}

static bool follows(const char *name, const char *at, const char *text)
{
	size_t size = strlen(text);

	return (size_t)(at - name) >= size && memcmp(at - size, text, size) == 0;
}

/* Not so in "operator<<", nor in a runtime's "Shape.<init>" or "py::<module>". */
static bool opens_arguments(const char *name, const char *at, bool is_rust)
{
	if (*at != '<' || at == name || follows(name, at, "operator"))
		return false;
	return is_word_char(at[-1]) || at[-1] == ')' || at[-1] == ']' ||
	       (is_rust && at[-1] == ':') || (at[-1] == ' ' && strstr(name, "operator"));
}

static void put_collapsed(struct buffer *out, const char *name, const char *end, bool is_rust)
{
	for (const char *at = name; at < end; at++) {
		const char *close = opens_arguments(name, at, is_rust) ? find_close(at) : NULL;

		if (close) {
			buffer_put_text(out, "<>");
			at = close;
		} else if (strncmp(at, "[abi:", 5) == 0 && strchr(at, ']')) {
			at = strchr(at, ']');
		} else if (strncmp(at, ANONYMOUS_NAMESPACE, strlen(ANONYMOUS_NAMESPACE)) == 0) {
			at += strlen(ANONYMOUS_NAMESPACE) - 1;
		} else if (opens_arguments(name, at, is_rust) && text_ends_with(at, "...")) {
			/* The name was too long, and is cut among its arguments. */
			buffer_put_text(out, "<>...");
			return;
		} else {
			buffer_put(out, at, 1);
		}
	}
}

void buffer_put_short_name(struct buffer *out, const char *name, bool is_rust)
{
	const char *close = is_rust && name[0] == '<' ? find_close(name) : NULL;

	/* "<Type as Trait>::method" is told as "Type::method". */
	if (close) {
		const char *trait = strstr(name, " as ");

		put_collapsed(out, name + 1, trait && trait < close ? trait : close, is_rust);
		name = close + 1;
	}
	put_collapsed(out, name, name + strlen(name), is_rust);
}

static int keep_function(struct short_stacks *stacks, const struct frame *frame, const char *name,
			 const char *source)
{
	struct buffer *text = &stacks->text;
	bool is_rust = frame->function.is_rust, is_library;

	text->size = 0;
	if (name) {
		buffer_put_short_name(text, name, is_rust);
	} else {
		buffer_printf(text, "%.255s%s0x", frame->path ? base_name(frame->path) : "",
			      frame->path ? "+" : "");
		buffer_put_hex(text, frame->path ? frame->file_offset : frame->address);
	}
	is_library = !frame->in_kernel && frame->path &&
		     (matches_any(library_files, base_name(frame->path)) ||
		      matches_any(library_sources, source) ||
		      matches_any(library_names, buffer_text(text)) ||
		      (is_rust && matches_any(rust_library_names, buffer_text(text))));
	buffer_put_number(&stacks->frames,
			  !is_library ? OF_PROGRAM : (name ? OF_LIBRARY : OF_LIBRARY_UNNAMED), 1);
	buffer_put_escaped(&stacks->frames, buffer_text(text), ESCAPE_FOR_TERMINAL);
	buffer_put_zeros(&stacks->frames, 1);
	return buffer_check(stacks->cache.ctx, text);
}

/* A handle is the size of the frame's part of `frames` << 32 | its offset. */
static int keep_frame(void *user, const struct frame *frame, uint64_t *handle)
{
	struct short_stacks *stacks = user;
	size_t start = stacks->frames.size, inlined = frame->line_count ? frame->line_count - 1 : 0;

	for (size_t i = 0; i < inlined; i++)
		if (frame->lines[i].function &&
		    keep_function(stacks, frame, frame->lines[i].function, frame->lines[i].file) <
			    0)
			return -1;
	if (keep_function(stacks, frame, frame->function.name,
			  frame->line_count ? frame->lines[inlined].file : NULL) < 0)
		return -1;
	*handle = (uint64_t)(stacks->frames.size - start) << 32 | start;
	return buffer_check(stacks->cache.ctx, &stacks->frames);
}

void short_stacks_init(struct short_stacks *stacks, struct context *ctx, struct symbols *symbols,
		       const char *separator)
{
	*stacks = (struct short_stacks){ .separator = span_of(separator),
					 .cache = { .ctx = ctx,
						    .symbols = symbols,
						    .keep = keep_frame,
						    .user = stacks,
						    .memo_size = sizeof(struct short_stack),
						    .wants_lines = true } };
}

static void put_name(struct short_stacks *stacks, const char *name)
{
	if (!name || stacks->text.size > SHORT_STACK_BYTES)
		return;
	if (stacks->text.size)
		buffer_put(&stacks->text, stacks->separator.data, stacks->separator.size);
	buffer_put_text(&stacks->text, name);
}

/*
 * Of a run in a library, the outermost function that has a name is kept, as the program called it.
 * A stack that is one such run keeps the innermost, or it would say only how its thread began.
 */
static void fold(struct short_stacks *stacks, const uint64_t *handles, size_t depth)
{
	const char *called = NULL, *innermost = NULL;

	stacks->text.size = 0;
	for (size_t i = 0; i < depth; i++) {
		const char *at = (const char *)stacks->frames.data + (uint32_t)handles[i];

		for (const char *end = at + (handles[i] >> 32); at < end;
		     at += 2 + strlen(at + 1)) {
			if (*at == OF_PROGRAM) {
				put_name(stacks, called ? called + 1 : NULL);
				put_name(stacks, at + 1);
				called = NULL;
				continue;
			}
			if (*at == OF_LIBRARY || !called || *called == OF_LIBRARY_UNNAMED)
				called = at;
			if (!innermost)
				innermost = at;
		}
	}
	if (!stacks->text.size)
		called = innermost;
	put_name(stacks, called ? called + 1 : NULL);
	if (stacks->text.size > SHORT_STACK_BYTES)
		buffer_put_text(&stacks->text, "...");
}

static void forget_frames(struct short_stacks *stacks)
{
	frame_cache_forget(&stacks->cache);
	stacks->frames.size = 0;
}

int short_stacks_find(struct short_stacks *stacks, const struct address_space *space,
		      const struct stack *stack, struct short_stack **found)
{
	struct context *ctx = stacks->cache.ctx;
	struct known_stack known;

	if (stacks->frames.size > TEXT_BUDGET)
		forget_frames(stacks);
	if (frame_cache_get_stack(&stacks->cache, space, stack, &known) < 0)
		return -1;
	*found = known.memo;
	if ((*found)->text != NO_HANDLE)
		return 0;
	fold(stacks, known.handles, stack->depth);
	if (buffer_check(ctx, &stacks->text) < 0 ||
	    intern(ctx, &stacks->texts, buffer_span(&stacks->text), sizeof(bool), &(*found)->text) <
		    0)
		return -1;
	*(bool *)interned_value(&stacks->texts, (*found)->text) =
		stacks->frames.data[(uint32_t)known.handles[0]] != OF_PROGRAM;
	return 0;
}

void short_stacks_trim(struct short_stacks *stacks)
{
	if (stacks->texts.entries.size < 2 * TEXT_BUDGET)
		return;
	interner_clear(&stacks->texts);
	forget_frames(stacks);
}

void short_stacks_free(struct short_stacks *stacks)
{
	frame_cache_free(&stacks->cache);
	buffer_free(&stacks->frames);
	buffer_free(&stacks->text);
	interner_free(&stacks->texts);
}
