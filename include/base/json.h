// SPDX-License-Identifier: MIT
/* Writes one JSON object, a value on each line. In a list, a `key` is NULL. */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include "base/buffer.h"

struct json {
	struct buffer *out;
	int depth;
	bool is_empty; /* the innermost object or list */
};

struct json json_begin(struct buffer *out);
void json_end(struct json *json);

void json_open(struct json *json, const char *key, const char *bracket);
void json_close(struct json *json, const char *bracket);
void json_number(struct json *json, const char *key, uint64_t value);
void json_bool(struct json *json, const char *key, bool value);
/* "" stands for null. */
void json_text(struct json *json, const char *key, const char *text);
/* A string, since JSON readers round numbers above 2^53. */
void json_time(struct json *json, const char *key, bool is_known, uint64_t time);

#endif
