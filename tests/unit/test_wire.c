/* Runs on the wire: their size, their round trip, and messages that ask for too much. */
#include <zstd.h>

#include "proto/run.h"
#include "tests/support/testing.h"

/* Addresses as varied as a real configuration's, each step with its own times and an edge. */
static struct run *
large_run(struct arena *arena, size_t steps)
{
	static const char *const words[] = {
		"billing", "search", "gateway", "orders", "reports", "network", "identity", "queue",
		"archive", "public", "private", "worker", "metrics", "primary", "replica",  "edge"};
	static const char *const types[] = {"aws_iam_role_policy_attachment",
	                                    "aws_security_group_rule",
	                                    "aws_route53_record",
	                                    "aws_instance",
	                                    "aws_s3_bucket_policy",
	                                    "aws_lambda_function",
	                                    "helm_release"};
	struct run *run = run_new(arena, "terraform");
	uint64_t seed = 7;

	run->duration = HOUR;
	run->resolution = 1;
	for (size_t i = 0; i < steps; i++) {
		const char *module = words[random_below(&seed, COUNT_OF(words))];
		const char *type = types[random_below(&seed, COUNT_OF(types))];
		const char *name = words[random_below(&seed, COUNT_OF(words))];
		struct step *step = run_add_step(
			arena, run,
			arena_printf(arena, "module.%s.%s.%s[%zu]", module, type, name, i));

		step->start = (msec)random_below(&seed, 30 * MINUTE);
		step->duration = (msec)random_below(&seed, 10 * MINUTE);
		step->wait = (msec)random_below(&seed, MINUTE);
		step->line = (uint32_t)random_below(&seed, 50000);
		*VEC_PUSH(arena, &run->edges) =
			(struct edge){(int32_t)i, (int32_t)random_below(&seed, steps)};
	}
	return run;
}

static void
five_hundred_steps_fit_in_15_kb(void **state)
{
	const size_t envelope = 100;
	struct str frame = {0};
	struct err err;

	assert_int_equal(run_encode(*state, large_run(*state, 500), &frame, &err), 0);
	assert_in_range(frame.len + envelope, 1000, 15000);
}

static void
the_largest_run_makes_the_round_trip(void **state)
{
	struct run *run = large_run(*state, RUN_MAX_STEPS), *back = run_new(*state, "none");
	const char *last = run->steps.items[RUN_MAX_STEPS - 1].key;
	struct str frame = {0};
	struct err err;

	run->steps.items[RUN_MAX_STEPS - 1].duration = 0;
	run->steps.items[RUN_MAX_STEPS - 1].wait = MSEC_UNKNOWN;
	assert_int_equal(run_encode(*state, run, &frame, &err), 0);
	assert_true(frame.len < WIRE_MAX_BYTES);
	assert_int_equal(run_decode(*state, frame, &back, &err), 0);
	assert_int_equal(back->edges.count, RUN_MAX_STEPS);
	assert_int_equal(step_named(back, last)->duration, 0);
	assert_false(msec_known(step_named(back, last)->wait));
}

static void
a_message_of_empty_steps_is_refused(void **state)
{
	char *bytes = arena_alloc(*state, MIB(2), 1);
	struct err err;

	for (size_t i = 0; i < MIB(2); i += 2)
		bytes[i] = 8 << 3 | 2; /* field 8, of length 0 */
	assert_null(wire_unpack(*state, &wire__run__descriptor, (struct str){bytes, MIB(2)}, &err));
	assert_int_equal(err.kind, ERR_LIMIT);
}

static void
a_frame_that_grows_past_the_limit_is_refused(void **state)
{
	size_t len = WIRE_MAX_BODY_BYTES + 1;
	char *frame = arena_alloc(*state, MIB(1), 1);
	struct run *run;
	struct err err;

	len = ZSTD_compress(frame, MIB(1), arena_alloc(*state, len, 1), len, 1);
	assert_int_equal(run_decode(*state, (struct str){frame, len}, &run, &err), -1);
	assert_int_equal(err.kind, ERR_LIMIT);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		ARENA_TEST(five_hundred_steps_fit_in_15_kb),
		ARENA_TEST(the_largest_run_makes_the_round_trip),
		ARENA_TEST(a_message_of_empty_steps_is_refused),
		ARENA_TEST(a_frame_that_grows_past_the_limit_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
