#include "tests/support/sketch.h"

#include "tests/support/testing.h"

static int32_t
index_of(const struct run *run, const char *key)
{
	return (int32_t)(step_named(run, key) - run->steps.items);
}

struct step *
sketch_step(struct run *run, const char *key)
{
	return &run->steps.items[index_of(run, key)];
}

void
sketch_edge(struct arena *arena, struct run *run, const char *key, const char *needs)
{
	*VEC_PUSH(arena, &run->edges) = (struct edge){index_of(run, key), index_of(run, needs)};
}

static void
add_sketched_step(struct arena *arena, struct run *run, struct str word)
{
	struct str key = {0}, name;
	struct step *step;

	assert_true(str_take_until(&word, ":", &key));
	step = run_add_step(arena, run, arena_str(arena, key));
	step->line = (uint32_t)run->steps.count;
	if (str_take_last(&key, "/", &name))
		step->parent = index_of(run, arena_str(arena, key));
	assert_true(msec_take_seconds(&word, &step->duration));
	if (!str_take(&word, "+"))
		return;
	step->start = step->duration;
	assert_true(msec_take_seconds(&word, &step->duration));
	run->resolution = 1;
	run->duration = msec_max(run->duration, step_end(step));
}

struct run *
sketch_run(struct arena *arena, const char *text)
{
	struct run *run = run_new(arena, "sketch");
	struct str rest = str_of(text);

	for (struct str word = str_take_word(&rest); word.len > 0; word = str_take_word(&rest))
		add_sketched_step(arena, run, word);
	return run;
}
