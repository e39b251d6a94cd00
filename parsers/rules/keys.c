#include "parsers/rules/keys.h"

#include "core/base/text.h"

/* Leaves room for the "#200000" of a repeated key. */
#define STEM_BYTES (KEY_MAX_BYTES - 16)

struct fate {
	const char *new_key; /* NULL if it keeps its own */
	bool ignored;
	bool lost_child;
	bool has_child;
	int32_t index; /* its new place; if it is ignored, that of its nearest kept ancestor */
};

int
renames_apply(const rename_list *renames, struct arena *arena, struct str *key, struct err *err)
{
	VEC_EACH(rename, renames) {
		if (pattern_replace(rename->from, rename->to, arena, key, err) < 0)
			return -1;
	}
	return 0;
}

static int
decide(const struct key_rules *rules, struct arena *scratch, const char *key, struct fate *fate,
       struct err *err)
{
	struct str renamed = str_of(key);

	if (renames_apply(&rules->renames, scratch, &renamed, err) < 0)
		return -1;
	/* A key cannot be empty, so a rule that leaves nothing of one does not apply. */
	renamed = str_trim(renamed);
	if (renamed.len > 0 && !str_is(renamed, key))
		fate->new_key = text_clean(scratch, renamed, STEM_BYTES);
	VEC_EACH(pattern, &rules->ignores) {
		int found = pattern_match(*pattern, str_of(key), err);

		if (found == 0 && fate->new_key)
			found = pattern_match(*pattern, renamed, err);
		if (found < 0)
			return -1;
		fate->ignored |= found > 0;
	}
	return 0;
}

/* A group is only the extent of its children, so it goes with the last of them. */
static void
ignore_emptied_groups(const struct run *run, struct fate *fates)
{
	for (size_t i = run->steps.count; i-- > 0;) {
		const struct step *step = &run->steps.items[i];

		fates[i].ignored |= step->group && fates[i].lost_child && !fates[i].has_child;
		if (step->parent == NO_STEP)
			continue;
		fates[step->parent].lost_child |= fates[i].ignored;
		fates[step->parent].has_child |= !fates[i].ignored || fates[i].has_child;
	}
}

/* Steps that no rule renamed keep their keys; the others take the next free "#N". */
static void
give_new_keys(struct arena *arena, struct arena *scratch, struct run *run, const struct fate *fates)
{
	size_t *repeats = ARENA_ARRAY(scratch, size_t, run->steps.count);
	struct map taken = {0};

	for (size_t i = 0; i < run->steps.count; i++) {
		if (!fates[i].ignored && !fates[i].new_key)
			*map_slot_borrowed(scratch, &taken, str_of(run->steps.items[i].key)) =
				&repeats[i];
	}
	for (size_t i = 0; i < run->steps.count; i++) {
		const char *key = fates[i].new_key;
		size_t *seen;

		if (fates[i].ignored || !key)
			continue;
		seen = map_get(&taken, str_of(key));
		while (seen && map_get(&taken, str_of(key)))
			key = arena_printf(scratch, "%s#%zu", fates[i].new_key, ++*seen + 1);
		*map_slot_borrowed(scratch, &taken, str_of(key)) = &repeats[i];
		run->steps.items[i].key = arena_strdup(arena, key);
	}
}

static void
remove_steps(struct arena *arena, struct run *run, struct fate *fates)
{
	size_t kept = 0;

	for (size_t i = 0; i < run->steps.count; i++) {
		struct step step = run->steps.items[i];

		if (step.parent != NO_STEP)
			step.parent = fates[step.parent].index;
		fates[i].index = fates[i].ignored ? step.parent : (int32_t)kept;
		if (!fates[i].ignored)
			run->steps.items[kept++] = step;
		else if (step.outcome == STEP_FAILED && !step.group)
			run_warn(arena, run, "the rules ignore a step that failed, at line %u",
			         step.line);
	}
	if (kept == 0 && run->steps.count > 0)
		run_warn(arena, run, "the rules ignore every step");
	run->steps.count = kept;
}

static void
relink(struct run *run, const struct fate *fates)
{
	size_t edges = 0, notes = 0;

	VEC_EACH(edge, &run->edges) {
		if (!fates[edge->step].ignored && !fates[edge->needs].ignored)
			run->edges.items[edges++] =
				(struct edge){fates[edge->step].index, fates[edge->needs].index};
	}
	run->edges.count = edges;
	VEC_EACH(note, &run->notes) {
		if (note->step != NO_STEP && fates[note->step].ignored)
			continue;
		if (note->step != NO_STEP)
			note->step = fates[note->step].index;
		run->notes.items[notes++] = *note;
	}
	run->notes.count = notes;
}

int
key_rules_apply(const struct key_rules *rules, struct arena *arena, struct run *run,
                struct err *err)
{
	struct arena *scratch = arena_open();
	struct fate *fates = ARENA_ARRAY(scratch, struct fate, run->steps.count);
	int result = 0;

	for (size_t i = 0; result == 0 && i < run->steps.count; i++)
		result = decide(rules, scratch, run->steps.items[i].key, &fates[i], err);
	if (result == 0) {
		ignore_emptied_groups(run, fates);
		give_new_keys(arena, scratch, run, fates);
		remove_steps(arena, run, fates);
		relink(run, fates);
	}
	arena_close(scratch);
	return result;
}
