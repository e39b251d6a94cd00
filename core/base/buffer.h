/* A growable byte buffer on the heap. A zeroed buffer is empty; buffer_free releases it. */
#pragma once

#include "core/base/attributes.h"
#include "core/base/str.h"

struct buffer {
	char *data; /* NULL, or followed by a NUL at data[len] */
	size_t len;
	size_t capacity;
};

void buffer_free(struct buffer *buffer);
/* Keeps the first `len` bytes. */
void buffer_truncate(struct buffer *buffer, size_t len);
/* Adds `len` bytes for the caller to fill, and returns them. */
char *buffer_extend(struct buffer *buffer, size_t len);
void buffer_add(struct buffer *buffer, struct str text);
void buffer_puts(struct buffer *buffer, const char *text);
void buffer_putc(struct buffer *buffer, char c);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
/* The contents, NUL-terminated and valid until the next change. */
struct str buffer_str(const struct buffer *buffer);
