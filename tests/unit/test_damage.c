/* Every fixture, cut off and mutated with a fixed seed, through the checks of the fuzzers. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/exercise.h"
#include "tests/support/pack.h"
#include "tests/support/testing.h"

enum {
	FIXTURE_MAX_BYTES = 1 << 20,
	CUTS = 80,
	MUTANTS = 40,
	WIRE_MUTANTS = 8,
	PACKED_MUTANTS = 4,
};

struct fixture {
	const char *path;
	struct str bytes;
	struct log log;
	uint64_t seed;
};

static void
for_each_fixture(void (*test)(struct arena *arena, struct fixture *fixture))
{
	glob_t found;

	assert_int_equal(glob("tests/fixtures/logs/*/*", GLOB_MARK, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct fixture fixture = {.path = found.gl_pathv[i]};
		struct arena *arena;
		struct err err;
		char *bytes;
		FILE *file;

		if (str_ends(str_of(fixture.path), "/"))
			continue;
		arena = arena_open();
		bytes = arena_alloc(arena, FIXTURE_MAX_BYTES, 1);
		file = must_have(fopen(fixture.path, "rb"));
		fixture.bytes = (struct str){bytes, fread(bytes, 1, FIXTURE_MAX_BYTES, file)};
		fclose(file);
		fixture.seed = fixture.bytes.len;
		if (exercise_log(arena, fixture.bytes, NULL, &fixture.log, &err) < 0)
			fail_msg("%s: %s", fixture.path, err.text);
		test(arena, &fixture);
		arena_close(arena);
	}
	globfree(&found);
}

/* A fixture that is refused would pass every other test here. */
static void
check_format(struct arena *arena, struct fixture *fixture)
{
	const struct log *log = &fixture->log;

	if (log->runs.count == 0 ||
	    !strstr(fixture->path, arena_printf(arena, "/logs/%s/", log->runs.items[0]->format)))
		fail_msg("%s is not detected as the format that its folder names", fixture->path);
}

/* One piece is replaced by a byte, by an extreme, by nothing or by another piece. */
static struct str
mutate_once(struct arena *arena, struct str bytes, uint64_t *seed)
{
	static const char *const extremes[] = {
		"\n",    "\"", "\\", "0", "-", "999999999999999999", "\xff\xff\xff\xff\x7f",
		"\x1b[", "{",  "[",
	};
	size_t at = random_below(seed, bytes.len + 1), removed = random_below(seed, 3);
	char byte = (char)random_below(seed, 256);
	struct str added = {&byte, 1};
	struct buffer out = {0};

	switch (random_below(seed, 4)) {
	case 0:
		added = str_of(extremes[random_below(seed, COUNT_OF(extremes))]);
		break;
	case 1:
		added.len = 0;
		removed = random_below(seed, 200);
		break;
	case 2:
		added = str_skip(bytes, random_below(seed, bytes.len + 1));
		added = str_first(added, random_below(seed, 400));
		break;
	default:
		removed = 1;
	}
	buffer_add(&out, str_first(bytes, at));
	buffer_add(&out, added);
	buffer_add(&out, str_skip(bytes, at + removed));
	bytes = (struct str){arena_copy(arena, out.data, out.len, 1), out.len};
	buffer_free(&out);
	return bytes;
}

static struct str
mutate(struct arena *arena, struct str bytes, uint64_t *seed)
{
	for (uint64_t left = 1 + random_below(seed, 4); left > 0; left--)
		bytes = mutate_once(arena, bytes, seed);
	return bytes;
}

static void
mutate_log(struct arena *arena, struct fixture *fixture)
{
	for (int i = 0; i < MUTANTS; i++) {
		struct log log;
		struct err err;

		if (exercise_log(arena, mutate(arena, fixture->bytes, &fixture->seed), NULL, &log,
		                 &err) < 0)
			fail_msg("%s, mutant %d: %s", fixture->path, i, err.text);
	}
}

static void
mutate_messages(struct arena *arena, struct fixture *fixture)
{
	if (fixture->log.runs.count == 0)
		return;
	for (enum wire_input kind = 0; kind < WIRE_INPUT_COUNT; kind++) {
		struct str input = wire_input_from_run(arena, kind, fixture->log.runs.items[0]);
		struct err err;

		for (int i = 0; i < WIRE_MUTANTS; i++) {
			struct str cut = str_first(input, random_below(&fixture->seed, input.len));

			if (exercise_wire(arena, cut, &err) < 0 ||
			    exercise_wire(arena, mutate_once(arena, input, &fixture->seed), &err) <
			            0)
				fail_msg("%s, message %u, mutant %d: %s", fixture->path, kind, i,
				         err.text);
		}
	}
}

static void
mutate_packed(struct arena *arena, struct fixture *fixture)
{
	enum pack_kind kind = (enum pack_kind)random_below(&fixture->seed, PACK_KIND_COUNT);
	struct str packed = pack_files(arena, kind, &fixture->bytes, 1);
	struct log log;
	struct err err;

	if (exercise_log(arena, packed, NULL, &log, &err) < 0 || log.runs.count == 0)
		fail_msg("%s is not read when it is packed as kind %u", fixture->path, kind);
	for (int i = 0; i < PACKED_MUTANTS; i++) {
		struct str cut = str_first(packed, random_below(&fixture->seed, packed.len));

		if (exercise_log(arena, cut, NULL, &log, &err) < 0 ||
		    exercise_log(arena, mutate_once(arena, packed, &fixture->seed), NULL, &log,
		                 &err) < 0)
			fail_msg("%s, packed as kind %u, mutant %d: %s", fixture->path, kind, i,
			         err.text);
	}
}

/* The step of the whole log that begins on the same line, and has had as many attempts. */
static const struct step *
counterpart(const struct log *whole, const struct step *step)
{
	VEC_EACH(run, &whole->runs) {
		VEC_EACH(same, &(*run)->steps) {
			if (strcmp(same->key, step->key) == 0 && same->line == step->line &&
			    same->attempts == step->attempts)
				return same;
		}
	}
	return NULL;
}

/* As when Heat's update of a resource goes on as its replacement, in the part that was cut off. */
static bool
is_taken_up_again(const struct run *run, const struct step *step, const struct step *whole)
{
	return msec_known(run->duration) && step_end(whole) >= run->duration &&
	       (step_end(step) < run->duration || step_end(whole) > run->duration);
}

/* A time that the tool prints at the very end takes the place of the measured one. */
static bool
is_in_summary(struct arena *arena, const struct fixture *fixture, const struct step *whole)
{
	struct str rest = fixture->bytes, before;

	return str_take_until(&rest, arena_printf(arena, "%s: ", whole->key), &before) &&
	       rest.len > 0 && is_digit(rest.data[0]);
}

/* BuildKit may print a finished step's header again, and go on with it. */
static bool
is_resumed(struct arena *arena, const struct fixture *fixture, size_t len, const struct step *step)
{
	struct str rest = fixture->bytes, header = {0};

	for (uint32_t line = 0; line < step->line; line++)
		str_take_until(&rest, "\n", &header);
	return str_starts(header, "#") &&
	       str_has(str_skip(fixture->bytes, len - MIN(len, header.len)),
	               arena_str(arena, header));
}

/* A pod's readiness is written in whole seconds, and what follows it tells the fraction. */
static bool
is_refined(const struct run *run, const struct step *step, const struct step *whole)
{
	return strcmp(run->format, "kubernetes") == 0 && whole->duration % SECOND != 0 &&
	       llabs(whole->duration - step->duration) <= step->resolution;
}

/* `run` comes from the fixture's first `len` bytes. */
static void
compare_with_whole(struct arena *arena, const struct fixture *fixture, size_t len,
                   const struct run *run)
{
	/* A CSV file that ends within a number is a valid file with a smaller number. */
	if (strcmp(run->format, "csv") == 0 && !str_ends(str_first(fixture->bytes, len), "\n"))
		return;
	VEC_EACH(step, &run->steps) {
		const struct step *whole = counterpart(&fixture->log, step);

		if (!whole || whole->duration == step->duration || step->outcome != STEP_OK ||
		    step->group || step->lower_bound || !msec_known(step->duration))
			continue;
		if (is_taken_up_again(run, step, whole) || is_in_summary(arena, fixture, whole) ||
		    is_resumed(arena, fixture, len, step) || is_refined(run, step, whole))
			continue;
		fail_msg("%s, cut at %zu: %s took %lld ms, not %lld ms", fixture->path, len,
		         step->key, (long long)whole->duration, (long long)step->duration);
	}
}

static void
cut_log(struct arena *arena, struct fixture *fixture)
{
	for (int i = 0; i < CUTS; i++) {
		size_t len = random_below(&fixture->seed, fixture->bytes.len + 1);
		struct arena *scratch = arena_open();
		struct log log;
		struct err err;

		if (exercise_log(scratch, str_first(fixture->bytes, len), NULL, &log, &err) < 0)
			fail_msg("%s, cut at %zu: %s", fixture->path, len, err.text);
		VEC_EACH(run, &log.runs)
			compare_with_whole(arena, fixture, len, *run);
		arena_close(scratch);
	}
}

static void
every_fixture_is_detected(void **state)
{
	for_each_fixture(check_format);
}

static void
damaged_archives_are_refused_or_sound(void **state)
{
	for_each_fixture(mutate_packed);
}

static void
a_cut_changes_no_finished_step(void **state)
{
	for_each_fixture(cut_log);
}

static void
mutated_logs_are_refused_or_sound(void **state)
{
	for_each_fixture(mutate_log);
}

static void
damaged_messages_are_refused_or_sound(void **state)
{
	for_each_fixture(mutate_messages);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_fixture_is_detected),
		cmocka_unit_test(damaged_archives_are_refused_or_sound),
		cmocka_unit_test(a_cut_changes_no_finished_step),
		cmocka_unit_test(mutated_logs_are_refused_or_sound),
		cmocka_unit_test(damaged_messages_are_refused_or_sound),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
