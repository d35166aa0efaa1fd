// SPDX-License-Identifier: MIT
#include "base/warning.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

#define ELLIPSIS "..."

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
