#include "core/base/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>

/* Under AddressSanitizer each allocation is its own block, so that overruns are caught. */
#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define BLOCK_BYTES ((size_t)4) /* only empty allocations share one */
#else
#define BLOCK_BYTES KIB(32)
#endif

/* Blocks grow with the arena, since thousands of small arenas may be open at once. */
#define FIRST_BLOCK_BYTES KIB(1)

struct block {
	struct block *next;
	alignas(max_align_t) char bytes[];
};

struct arena {
	struct block *blocks;
	char *free;
	size_t free_len;
	size_t block_len; /* of the block that `free` is in */
	size_t size;
};

void *
must_have(void *allocation)
{
	if (!allocation) {
		fputs("lapwing: out of memory\n", stderr);
		abort();
	}
	return allocation;
}

void *
must_calloc(size_t count, size_t size)
{
	return must_have(calloc(MAX(count, 1), size));
}

struct arena *
arena_open(void)
{
	return must_calloc(1, sizeof(struct arena));
}

void
arena_close(struct arena *arena)
{
	if (!arena)
		return;
	while (arena->blocks) {
		struct block *next = arena->blocks->next;

		free(arena->blocks);
		arena->blocks = next;
	}
	free(arena);
}

size_t
arena_size(const struct arena *arena)
{
	return arena->size;
}

static char *
add_block(struct arena *arena, size_t len)
{
	struct block *block = must_have(malloc(sizeof(*block) + len));

	block->next = arena->blocks;
	arena->blocks = block;
	arena->size += len;
	return block->bytes;
}

static void *
take(struct arena *arena, size_t len, size_t alignment)
{
	size_t padding = -(uintptr_t)arena->free & (alignment - 1);
	char *bytes;

	if (len >= BLOCK_BYTES / 4)
		return add_block(arena, len);
	if (!arena->free || padding + len > arena->free_len) {
		size_t wanted = MAX(MAX(arena->block_len, len) * 2, FIRST_BLOCK_BYTES);

		arena->free_len = arena->block_len = MIN(wanted, BLOCK_BYTES);
		arena->free = add_block(arena, arena->block_len);
		padding = 0;
	}
	bytes = arena->free + padding;
	arena->free = bytes + len;
	arena->free_len -= padding + len;
	return bytes;
}

static size_t
total_bytes(size_t count, size_t size)
{
	size_t len;

	if (__builtin_mul_overflow(count, size, &len) || len > PTRDIFF_MAX / 2)
		must_have(NULL);
	return len;
}

void *
arena_alloc(struct arena *arena, size_t count, size_t size)
{
	size_t len = total_bytes(count, size);

	return memset(take(arena, len, alignof(max_align_t)), 0, len);
}

void *
arena_copy(struct arena *arena, const void *items, size_t count, size_t size)
{
	size_t len = total_bytes(count, size);
	void *copy = take(arena, len, alignof(max_align_t));

	return len ? memcpy(copy, items, len) : copy;
}

char *
arena_str(struct arena *arena, struct str text)
{
	char *copy = take(arena, text.len + 1, 1);

	if (text.len)
		memcpy(copy, text.data, text.len);
	copy[text.len] = '\0';
	return copy;
}

char *
arena_strdup(struct arena *arena, const char *text)
{
	return text ? arena_str(arena, str_of(text)) : NULL;
}

char *
arena_vprintf(struct arena *arena, const char *format, va_list args)
{
	char *text = NULL;
	char *copy;

	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	copy = arena_str(arena, str_of(must_have(text)));
	free(text);
	return copy;
}

char *
arena_printf(struct arena *arena, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = arena_vprintf(arena, format, args);
	va_end(args);
	return text;
}
