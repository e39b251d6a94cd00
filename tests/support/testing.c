#include "tests/support/testing.h"

#include <stdlib.h>
#include <xxhash.h>

/* cmocka leaves a failed test by a long jump, which analysers cannot see. */
#define stop_test(...)                                                                             \
	do {                                                                                       \
		fail_msg(__VA_ARGS__);                                                             \
		abort();                                                                           \
	} while (0)

int
open_test_arena(void **state)
{
	*state = arena_open();
	return 0;
}

int
close_test_arena(void **state)
{
	arena_close(*state);
	return 0;
}

static int
try_read(struct arena *arena, const char *text, struct log *log, struct err *err)
{
	struct str rest = str_of(text);

	return log_read_source(arena, "test.log", source_from_text(&rest), &(struct log_options){0},
	                       log, err);
}

struct log
read_log(struct arena *arena, const char *text)
{
	struct log log;
	struct err err;

	if (try_read(arena, text, &log, &err) < 0)
		stop_test("%s", err.text);
	VEC_EACH(run, &log.runs) {
		if (run_check(*run, &err) < 0)
			stop_test("%s", err.text);
	}
	return log;
}

const struct run *
read_run(struct arena *arena, const char *text)
{
	struct log log = read_log(arena, text);

	return must_have(log.runs.items ? log.runs.items[log_default_run(&log)] : NULL);
}

const char *
read_error(struct arena *arena, const char *text)
{
	struct log log;
	struct err err;

	if (try_read(arena, text, &log, &err) == 0)
		stop_test("%s", "the text was accepted");
	return arena_str(arena, str_of(err.text));
}

const struct step *
step_named(const struct run *run, const char *key)
{
	const struct step *step = run_find_step(run, key);

	if (!step)
		stop_test("no step is named '%s'", key);
	return step;
}

void
assert_contains(const char *text, const char *part)
{
	if (!text || !strstr(text, part))
		stop_test("'%s' does not contain '%s'", text ? text : "(null)", part);
}

uint64_t
random_below(uint64_t *seed, uint64_t limit)
{
	*seed = XXH3_64bits(seed, sizeof(*seed));
	return *seed % limit;
}
