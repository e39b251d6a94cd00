/* What the store of Kubernetes events keeps of a watch that goes on for long. */
#include "parsers/formats/kubernetes/events.h"
#include "tests/support/testing.h"

static struct raw_event
pod_event(const char *uid, const char *reason, const char *message, int64_t count)
{
	return (struct raw_event){
		.uid = str_of(uid),
		.kind = str_of("Pod"),
		.object = str_of("web-0"),
		.field_path = str_of("spec.containers{app}"),
		.reason = str_of(reason),
		.message = str_of(message),
		.first = {HOUR, SECOND},
		.last = {HOUR + count * SECOND, SECOND},
		.count = count,
	};
}

static void
repeats_and_idle_events_take_no_memory(void **state)
{
	static const char *const messages[] = {"Back-off", "Back-off restarting failed container"};
	struct arena *arena = arena_open();
	struct event_store store = {.arena = arena, .index_arena = arena};
	struct parse parse = {.arena = arena};
	const struct kube_event *kept;
	size_t size = 0;

	for (int count = 1; count <= 10000; count++) {
		struct raw_event repeat = pod_event("u", "BackOff", messages[count % 2], count);
		struct raw_event idle =
			pod_event(arena_printf(*state, "u%d", count), "Sync", "", 1);

		events_add(&parse, &store, &repeat);
		events_add(&parse, &store, &idle);
		if (count == 2)
			size = arena_size(arena);
	}
	assert_int_equal(arena_size(arena), size);
	assert_int_equal(store.objects.items[0]->events.count, 1);
	kept = store.objects.items[0]->events.items[0];
	assert_int_equal(kept->count, 10000);
	assert_string_equal(kept->evidence, "BackOff: Back-off");
	assert_string_equal(kept->subject, "app");
	arena_close(arena);
}

/* Where events have no uid their names stand in, and those are unique only in a namespace. */
static void
events_of_two_objects_are_never_one(void **state)
{
	struct event_store store = {.arena = *state, .index_arena = *state};
	struct parse parse = {.arena = *state};
	struct raw_event raw = pod_event("web-0.1", "Started", "", 1);

	events_add(&parse, &store, &raw);
	raw.namespace = str_of("other");
	events_add(&parse, &store, &raw);
	assert_int_equal(store.objects.count, 2);
	VEC_EACH(object, &store.objects)
		assert_int_equal((*object)->events.count, 1);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		ARENA_TEST(repeats_and_idle_events_take_no_memory),
		ARENA_TEST(events_of_two_objects_are_never_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
