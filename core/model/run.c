#include "core/model/run.h"

#include "core/base/text.h"

struct run *
run_new(struct arena *arena, const char *format)
{
	struct run *run = ARENA_NEW(arena, struct run);

	run->format = format;
	run->started_at = run->duration = run->resolution = MSEC_UNKNOWN;
	return run;
}

static void
copy_texts(struct arena *arena, text_list *texts)
{
	VEC_DETACH(arena, texts);
	VEC_EACH(text, texts)
		*text = arena_strdup(arena, *text);
}

struct run *
run_copy(struct arena *arena, const struct run *run)
{
	struct run *copy = arena_copy(arena, run, 1, sizeof(*run));

	copy->format = arena_strdup(arena, run->format);
	copy->title = arena_strdup(arena, run->title);
	copy->error = arena_strdup(arena, run->error);
	VEC_DETACH(arena, &copy->steps);
	VEC_DETACH(arena, &copy->edges);
	VEC_DETACH(arena, &copy->notes);
	VEC_DETACH(arena, &copy->labels);
	VEC_EACH(step, &copy->steps) {
		step->key = arena_strdup(arena, step->key);
		step->error = arena_strdup(arena, step->error);
		step->lock = arena_strdup(arena, step->lock);
		step->tool = arena_strdup(arena, step->tool);
		step->name = arena_strdup(arena, step->name);
	}
	VEC_EACH(note, &copy->notes)
		note->text = arena_strdup(arena, note->text);
	VEC_EACH(label, &copy->labels)
		*label = (struct label){arena_strdup(arena, label->name),
		                        arena_strdup(arena, label->value)};
	copy_texts(arena, &copy->sources);
	copy_texts(arena, &copy->warnings);
	return copy;
}

struct step *
run_add_step(struct arena *arena, struct run *run, const char *key)
{
	struct step *step = VEC_PUSH(arena, &run->steps);

	step->key = key;
	step->start = step->duration = step->wait = MSEC_UNKNOWN;
	step->resolution = 1;
	step->parent = NO_STEP;
	step->attempts = 1;
	return step;
}

void
run_warn(struct arena *arena, struct run *run, const char *format, ...)
{
	const char *text;
	va_list args;

	if (run->warnings.count >= RUN_MAX_WARNINGS)
		return;
	va_start(args, format);
	text = text_clean(arena, str_of(arena_vprintf(arena, format, args)), TEXT_MAX_BYTES);
	va_end(args);
	VEC_EACH(earlier, &run->warnings) {
		if (strcmp(*earlier, text) == 0)
			return;
	}
	*VEC_PUSH(arena, &run->warnings) = text;
}

struct map
run_index(struct arena *arena, const struct run *run)
{
	struct map index = {0};

	map_reserve(arena, &index, run->steps.count);
	VEC_EACH(step, &run->steps)
		*map_slot_borrowed(arena, &index, str_of(step->key)) = step;
	return index;
}

const char *
step_name(const struct run *run, const struct step *step)
{
	return step->name || step->parent == NO_STEP ? step->name
	                                             : run->steps.items[step->parent].name;
}

msec
step_end(const struct step *step)
{
	return msec_add(step->start, step->duration);
}

msec
run_manual_time(const struct run *run)
{
	msec sum = 0;

	VEC_EACH(step, &run->steps)
		sum += step->manual && step_is_work(step) ? msec_max(step->duration, 0) : 0;
	return MIN(sum, msec_max(run->duration, 0));
}

bool
runs_differ_in_naming(const struct run *a, const struct run *b)
{
	const struct run *later = a->naming > b->naming ? a : b;

	for (size_t i = 0; a->naming != b->naming && i < later->steps.count; i++) {
		if (later->steps.items[i].once_unnamed)
			return true;
	}
	return false;
}

const struct step *
run_find_step(const struct run *run, const char *key)
{
	VEC_EACH(step, &run->steps) {
		if (strcmp(step->key, key) == 0)
			return step;
	}
	return NULL;
}

static struct label *
find_label(const label_list *labels, const char *name)
{
	VEC_EACH(label, labels) {
		if (strcmp(label->name, name) == 0)
			return label;
	}
	return NULL;
}

const char *
label_get(const label_list *labels, const char *name)
{
	const struct label *label = find_label(labels, name);

	return label ? label->value : NULL;
}

void
label_set(struct arena *arena, label_list *labels, const char *name, const char *value)
{
	struct label *label = find_label(labels, name);

	if (!label)
		label = VEC_PUSH(arena, labels);
	label->name = text_clean(arena, str_of(name), TEXT_MAX_BYTES);
	label->value = text_clean(arena, str_of(value), TEXT_MAX_BYTES);
}

const char *
run_outcome_name(enum run_outcome outcome)
{
	static const char *const names[] = {"ok", "failed", "incomplete"};

	return names[outcome];
}

const char *
run_kind_name(enum run_kind kind)
{
	static const char *const names[] = {"deployment", "teardown", "auxiliary"};

	return names[kind];
}

const char *
step_outcome_name(enum step_outcome outcome)
{
	static const char *const names[] = {"ok", "failed", "cancelled", "unfinished", "skipped"};

	return names[outcome];
}
