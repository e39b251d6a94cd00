/* Small macros that every layer uses. */
#pragma once

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
/* For the rare branch of a function that every line passes, which then saves no registers. */
#define OUT_OF_LINE __attribute__((noinline))
/* For a function that is quick only with the constants of its caller. */
#define IN_LINE __attribute__((always_inline))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define KIB(n) ((size_t)(n) << 10)
#define MIB(n) ((size_t)(n) << 20)
