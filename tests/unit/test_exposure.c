/* Which addresses only this machine can reach, and which names a pattern covers. */
#include "server/exposure.h"
#include "tests/support/testing.h"

static void
loopback_is_told_from_the_rest(void **state)
{
	static const char *const local[] = {"tcp://127.0.0.1:7420", "127.8.0.1:80",
	                                    "tls+tcp://[::1]:1",    "tcp://localhost:1",
	                                    "ipc:///run/lapwing",   "[::1]"};
	static const char *const exposed[] = {
		"tcp://0.0.0.0:7420",      "tcp://:7420",           "tcp://*:1", "[::]:80",
		"127.0.0.1.example.org:1", "localhost.example.org", ""};

	for (size_t i = 0; i < COUNT_OF(local); i++)
		assert_true(address_is_loopback(local[i]));
	for (size_t i = 0; i < COUNT_OF(exposed); i++)
		assert_false(address_is_loopback(exposed[i]));
}

static void
only_a_star_is_special_in_a_pattern(void **state)
{
	assert_true(pattern_matches("prod-*", "prod-"));
	assert_true(pattern_matches("*.db[0]*x", "module.db[0].x.x"));
	assert_false(pattern_matches("db[0]", "db0"));
	assert_false(pattern_matches("prod", "prod-eu"));
	assert_false(pattern_matches("*-eu", "prod-eu2"));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(loopback_is_told_from_the_rest),
		cmocka_unit_test(only_a_star_is_special_in_a_pattern),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
