/* A series in memory, for tests that write a history out run by run. */
#pragma once

#include "core/series/replay.h"

/* A test whose `*state` is an empty struct history. */
#define HISTORY_TEST(test)                                                                         \
	cmocka_unit_test_setup_teardown(test, open_test_history, close_test_history)

struct history {
	struct arena *arena;
	struct policy policy;
	struct replay replay;
};

int open_test_history(void **state);
int close_test_history(void **state);

/* Forgets all, and begins with so many runs of the sketch. */
void history_restart(struct history *history, int count, const char *sketch);
/* Returns the verdict of the last. */
enum verdict history_add(struct history *history, int count, const char *sketch);
void history_act(struct history *history, int64_t alert_id, enum alert_action action);
/* Each as KEY FIRST-OPENED STATE, with commas between. */
const char *history_alerts(const struct history *history);
