// SPDX-License-Identifier: MIT
#include "base/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/interrupt.h"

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
