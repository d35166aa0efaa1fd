// SPDX-License-Identifier: MIT
#include "base/json.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

struct json json_begin(struct buffer *out)
{
	buffer_put_text(out, "{");
	return (struct json){ .out = out, .depth = 1, .is_empty = true };
}

void json_end(struct json *json)
{
	json_close(json, "}\n");
}

static void begin_value(struct json *json, const char *key)
{
	buffer_printf(json->out, "%s\n%*s", json->is_empty ? "" : ",", 2 * json->depth, "");
	json->is_empty = false;
	if (key) {
		buffer_put_json_string(json->out, key);
		buffer_put_text(json->out, ": ");
	}
}

void json_open(struct json *json, const char *key, const char *bracket)
{
	begin_value(json, key);
	buffer_put_text(json->out, bracket);
	json->depth++;
	json->is_empty = true;
}

void json_close(struct json *json, const char *bracket)
{
	json->depth--;
	if (!json->is_empty)
		buffer_printf(json->out, "\n%*s", 2 * json->depth, "");
	buffer_put_text(json->out, bracket);
	json->is_empty = false;
}

void json_number(struct json *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	buffer_printf(json->out, "%" PRIu64, value);
}

void json_bool(struct json *json, const char *key, bool value)
{
	begin_value(json, key);
	buffer_put_text(json->out, value ? "true" : "false");
}

void json_text(struct json *json, const char *key, const char *text)
{
	begin_value(json, key);
	if (*text)
		buffer_put_json_string(json->out, text);
	else
		buffer_put_text(json->out, "null");
}

void json_time(struct json *json, const char *key, bool is_known, uint64_t time)
{
	char text[24] = "";

	if (is_known)
		snprintf(text, sizeof(text), "%" PRIu64, time);
	json_text(json, key, text);
}
