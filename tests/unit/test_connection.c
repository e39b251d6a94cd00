/* The agent's dial ends at its deadline, whatever nng does. */
#include <nng/nng.h>
#include <unistd.h>

#include "client/link/connection.h"
#include "tests/support/testing.h"

enum {
	GIVE_UP_SECONDS = 60
};

/* In place of nng's, which does this if its dialer is closed within microseconds of its start. */
int
nng_dialer_start(nng_dialer dialer, int flags)
{
	for (;;)
		pause();
}

static void
a_dial_that_never_returns_is_an_outage(void **state)
{
	struct connection *connection;
	struct str answer;
	struct err err;

	alarm(GIVE_UP_SECONDS);
	assert_int_equal(connection_open(*state, "tcp://127.0.0.1:0", NULL, &connection, &err), 0);
	assert_int_equal(
		connection_exchange(connection, *state, str_of("request"), SECOND, &answer, &err),
		-1);
	assert_int_equal(err.kind, ERR_UNAVAILABLE);
	assert_non_null(strstr(err.text, "Timed out"));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {ARENA_TEST(a_dial_that_never_returns_is_an_outage)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
