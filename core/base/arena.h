/*
 * Memory with one lifetime: a command or a request. Nothing is freed singly.
 * Running out of memory ends the process, so every input is capped before it gets here.
 */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#include "core/base/attributes.h"
#include "core/base/str.h"

#define NEVER_NULL __attribute__((returns_nonnull))

struct arena;

struct arena *arena_open(void) NEVER_NULL;
void arena_close(struct arena *arena);
/* The bytes that the arena has taken from the heap. */
size_t arena_size(const struct arena *arena);

/* Zeroed memory for `count` items. */
void *arena_alloc(struct arena *arena, size_t count, size_t size) NEVER_NULL;
void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size) NEVER_NULL;
char *arena_str(struct arena *arena, struct str text) NEVER_NULL;
/* Passes NULL through. */
char *arena_strdup(struct arena *arena, const char *text);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3) NEVER_NULL;
char *arena_vprintf(struct arena *arena, const char *format, va_list args)
	PRINTF_LIKE(2, 0) NEVER_NULL;

#define ARENA_NEW(arena, type) ((type *)arena_alloc(arena, 1, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))

/* Heap memory for long-lived objects. Like the arena, these succeed or end the process. */
void *must_have(void *allocation) NEVER_NULL;
void *must_calloc(size_t count, size_t size) NEVER_NULL;
