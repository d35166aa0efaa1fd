// SPDX-License-Identifier: MIT
#include "perfetto/proto.h"

void proto_end_long(struct buffer *out, size_t start)
{
	size_t size = out->size - start, more = 0;

	for (size_t rest = size >> 7; rest; rest >>= 7)
		more++;
	if (out->failed || !buffer_reserve(out, more))
		return;
	if (more)
		memmove(out->data + start + more, out->data + start, size);
	out->size += more;
	put_varint(out->data + start - 1, size);
}

void proto_text(struct buffer *out, uint32_t field, struct span text)
{
	text.size = strnlen((const char *)text.data, text.size);
	proto_bytes(out, field, text);
}
