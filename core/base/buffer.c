#include "core/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/arena.h"

void
buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){0};
}

void
buffer_truncate(struct buffer *buffer, size_t len)
{
	if (len < buffer->len) {
		buffer->len = len;
		buffer->data[len] = '\0';
	}
}

char *
buffer_extend(struct buffer *buffer, size_t len)
{
	if (!buffer->data || buffer->len + len >= buffer->capacity) {
		buffer->capacity = MAX(buffer->len + len + 1, MAX(buffer->capacity * 2, 256));
		buffer->data = must_have(realloc(buffer->data, buffer->capacity));
	}
	buffer->len += len;
	buffer->data[buffer->len] = '\0';
	return buffer->data + buffer->len - len;
}

void
buffer_add(struct buffer *buffer, struct str text)
{
	if (text.len)
		memcpy(buffer_extend(buffer, text.len), text.data, text.len);
}

void
buffer_puts(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, str_of(text));
}

void
buffer_putc(struct buffer *buffer, char c)
{
	*buffer_extend(buffer, 1) = c;
}

void
buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list args;
	int len;

	va_start(args, format);
	len = vsnprintf(NULL, 0, format, args);
	va_end(args);
	if (len <= 0)
		return;
	va_start(args, format);
	vsnprintf(buffer_extend(buffer, (size_t)len), (size_t)len + 1, format, args);
	va_end(args);
}

struct str
buffer_str(const struct buffer *buffer)
{
	return (struct str){buffer->data ? buffer->data : "", buffer->len};
}
