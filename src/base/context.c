// SPDX-License-Identifier: MIT
#include "base/context.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/interrupt.h"
#include "base/text.h"

#define ELLIPSIS "..."

static void append_message(char *message, const char *text, va_list arguments) PRINTF_LIKE(2, 0);

static void append_message(char *message, const char *text, va_list arguments)
{
	size_t used = strlen(message);

	vsnprintf(message + used, MESSAGE_SIZE - used, text, arguments);
}

void set_error(struct context *ctx, enum error_code code, const char *text, ...)
{
	struct error error = { .code = code };
	va_list arguments;

	va_start(arguments, text);
	append_message(error.message, text, arguments);
	va_end(arguments);
	ctx->error = error;
}

void error_prepend(struct context *ctx, const char *text, ...)
{
	char prefix[MESSAGE_SIZE] = "";
	va_list arguments;

	va_start(arguments, text);
	append_message(prefix, text, arguments);
	va_end(arguments);
	set_error(ctx, ctx->error.code, "%s%s", prefix, ctx->error.message);
}

void error_append(struct context *ctx, const char *text, ...)
{
	va_list arguments;

	va_start(arguments, text);
	append_message(ctx->error.message, text, arguments);
	va_end(arguments);
}

void error_clear(struct context *ctx)
{
	ctx->error.code = ERROR_NONE;
	ctx->error.message[0] = '\0';
}

/* The end of a path says the most. */
static void fit_warning(struct warning *warning, char *whole)
{
	size_t room = WARNING_WIDTH - strlen(PROGRAM_NAME ": " WARNING_LABEL), width;
	char *path = strchr(whole, *FIT_MARK), *rest = strrchr(whole, *FIT_MARK);
	bool is_cut;

	if (path == rest) {
		path = rest = whole + strlen(whole);
	} else {
		*path++ = '\0';
		*rest++ = '\0';
	}
	width = terminal_width(whole) + terminal_width(rest);
	is_cut = *path && width + terminal_width(path) > room;
	if (is_cut)
		width += strlen(ELLIPSIS);
	while (*path && width + terminal_width(path) > room)
		path += MAX(utf8_length(path), 1);
	if (snprintf(warning->message, sizeof(warning->message), "%s%s%s%s", whole,
		     is_cut ? ELLIPSIS : "", path, rest) < 0)
		warning->message[0] = '\0';
}

void keep_warning(struct context *ctx, enum warning_code code, bool is_printed, const char *text,
		  ...)
{
	struct warning *warning = ctx->warnings;
	char whole[PATH_MAX + MESSAGE_SIZE];
	va_list arguments;

	for (; warning < ctx->warnings + ctx->warning_count; warning++)
		if (warning->code == code && warning->text == text)
			break;
	if (warning < ctx->warnings + ctx->warning_count) {
		/* A note gives way to a warning. */
		if (warning->is_printed || !is_printed)
			return;
	} else if (ctx->warning_count == MOST_WARNINGS) {
		return;
	} else {
		ctx->warning_count++;
	}
	*warning = (struct warning){ .code = code, .is_printed = is_printed, .text = text };
	va_start(arguments, text);
	vsnprintf(whole, sizeof(whole), text, arguments);
	va_end(arguments);
	fit_warning(warning, whole);
}

void begin_phase(struct context *ctx, const char *phase, uint64_t total)
{
	ctx->progress.phase = phase;
	ctx->progress.done = 0;
	ctx->progress.total = total;
}

int checkpoint(struct context *ctx, uint64_t bytes)
{
	if (interrupt_pending())
		return fail(ctx, ERROR_INTERRUPTED, "interrupted");
	ctx->progress.done += bytes;
	if (ctx->progress.show)
		ctx->progress.show(&ctx->progress);
	return 0;
}
