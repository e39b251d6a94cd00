/* cmocka with the headers that it needs first, and what most unit tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "parsers/log.h"

/* A test whose `*state` is a fresh arena. */
#define ARENA_TEST(test) cmocka_unit_test_setup_teardown(test, open_test_arena, close_test_arena)

int open_test_arena(void **state);
int close_test_arena(void **state);

/* These fail the test if the text is refused, or if a run breaks the model's invariants. */
struct log read_log(struct arena *arena, const char *text);
const struct run *read_run(struct arena *arena, const char *text) NEVER_NULL;
/* The message with which the text is refused; fails the test if it is accepted. */
const char *read_error(struct arena *arena, const char *text) NEVER_NULL;
/* Fails the test if there is no such step. */
const struct step *step_named(const struct run *run, const char *key) NEVER_NULL;

void assert_contains(const char *text, const char *part);
/* A seeded generator for property tests: a number below `limit`. */
uint64_t random_below(uint64_t *seed, uint64_t limit);
