/* Chooses the rows of a timeline: which are in sight, which are folded, and which left out. */
#include <stdlib.h>

#include "core/html/timeline.h"

enum {
	MOST_ROWS = 5000,
	/* A run of no more steps than this is shown whole. */
	FEW_ROWS = 40,
	/* Of a larger one, these are in sight if they weigh this fraction of the scale. */
	NOTABLE_ROWS = 24,
	NOTABLE_DIVISOR = 100,
	/* A second counts this many times when it is on the critical path, or is a cause. */
	CRITICAL_WEIGHT = 3,
	CAUSE_WEIGHT = 10,
	/* Of the waits, which often have one culprit, only the longest few count. */
	WEIGHED_WAITS = 3,
};

struct plan {
	struct arena *arena;
	struct timeline *timeline;
	struct lane *lanes; /* the run's steps in order, then the removed ones */
	size_t count;
	struct map by_key;
};

static struct lane *
find_lane(const struct plan *plan, const char *key)
{
	return map_get(&plan->by_key, str_of(key));
}

static struct lane *
add_lane(struct plan *plan, const struct run *run, const struct step *step)
{
	struct lane *lane = &plan->lanes[plan->count++];

	lane->key = step->key;
	if (step->parent != NO_STEP)
		lane->parent = find_lane(plan, run->steps.items[step->parent].key);
	if (!lane->parent)
		lane->parent = &plan->timeline->root;
	*map_slot_borrowed(plan->arena, &plan->by_key, str_of(step->key)) = lane;
	return lane;
}

static void
add_run(struct plan *plan, const struct profile *profile)
{
	VEC_EACH(step, &profile->run->steps) {
		struct lane *lane = add_lane(plan, profile->run, step);

		lane->now = step;
		lane->timing = profile_timing(profile, step);
		if (!step->background)
			lane->weight = (double)msec_max(lane->timing->own, 0) *
			               (lane->timing->critical ? CRITICAL_WEIGHT : 1);
	}
	for (size_t i = 0; i < MIN(profile->waits.count, WEIGHED_WAITS); i++)
		plan->lanes[profile->waits.items[i].step].weight +=
			(double)profile->waits.items[i].time;
	VEC_EACH(note, &profile->run->notes) {
		if (note->step != NO_STEP)
			*VEC_PUSH(plan->arena, &plan->lanes[note->step].notes) = note;
	}
	for (size_t i = 0; i < MIN(profile->root_causes.count, HTML_MOST_LISTED); i++)
		plan->lanes[profile->root_causes.items[i]].named = true;
}

static void
add_diff(struct plan *plan, const struct diff *diff)
{
	size_t named = 0;

	VEC_EACH(change, &diff->changes) {
		struct lane *lane = find_lane(plan, change->key);

		if (!lane)
			lane = add_lane(plan, plan->timeline->before, change->before);
		lane->change = change;
		lane->before = change->before;
	}
	VEC_EACH(cause, &diff->causes) {
		struct lane *lane = cause->change ? find_lane(plan, cause->change->key) : NULL;

		if (!lane)
			continue;
		lane->weight += (double)llabs(cause->delta) * CAUSE_WEIGHT;
		lane->named |= named++ < HTML_MOST_LISTED;
	}
	if (diff->off_path.count > 0)
		find_lane(plan, diff->off_path.items[0]->key)->named = true;
}

static bool
has_starts(const struct run *run)
{
	VEC_EACH(step, &run->steps) {
		if (msec_known(step->start))
			return msec_known(run->resolution);
	}
	return false;
}

static msec
reach(const struct timeline *timeline, const struct step *step)
{
	if (!step)
		return MSEC_UNKNOWN;
	return timeline->clock ? msec_max(step->start, step_end(step)) : step->duration;
}

static void
choose_scale(struct plan *plan)
{
	struct timeline *timeline = plan->timeline;
	const struct run *run = timeline->profile->run, *before = timeline->before;
	msec length = 0;

	timeline->run_has_clock = has_starts(run);
	timeline->clock = timeline->run_has_clock && (!before || has_starts(before));
	if (timeline->clock)
		length = msec_max(run->duration, before ? before->duration : 0);
	for (size_t i = 0; i < plan->count; i++)
		length = msec_max(length, msec_max(reach(timeline, plan->lanes[i].now),
		                                   reach(timeline, plan->lanes[i].before)));
	timeline->scale.length = msec_max(length, 0);
}

static int
compare_weight(const void *left, const void *right)
{
	const struct lane *a = *(struct lane *const *)left, *b = *(struct lane *const *)right;

	if (a->named != b->named)
		return COMPARE(b->named, a->named);
	return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a, b);
}

static msec
start_of(const struct lane *lane)
{
	msec start = lane->now ? lane->now->start : lane->before->start;

	return msec_known(start) ? start : MSEC_LONGEST;
}

static int
compare_start(const void *left, const void *right)
{
	const struct lane *a = *(struct lane *const *)left, *b = *(struct lane *const *)right;

	return start_of(a) != start_of(b) ? COMPARE(start_of(a), start_of(b)) : COMPARE(a, b);
}

/* Gives a lane and those around it rows, if there is room for them all. */
static void
keep(struct plan *plan, struct lane *lane, size_t *room)
{
	size_t needed = 0;

	for (const struct lane *up = lane; !up->kept; up = up->parent)
		needed++;
	if (needed > *room)
		return;
	*room -= needed;
	for (; !lane->kept; lane = lane->parent) {
		lane->kept = true;
		*VEC_PUSH(plan->arena, &lane->parent->children) = lane;
	}
}

static void
choose_rows(struct plan *plan, size_t room)
{
	struct lane **ranking = ARENA_ARRAY(plan->arena, struct lane *, plan->count);
	double least = (double)plan->timeline->scale.length / NOTABLE_DIVISOR;

	for (size_t i = 0; i < plan->count; i++)
		ranking[i] = &plan->lanes[i];
	sort_items(ranking, plan->count, sizeof(*ranking), compare_weight);
	for (size_t i = 0; i < plan->count; i++) {
		struct lane *lane = ranking[i];

		keep(plan, lane, &room);
		if (plan->count > FEW_ROWS && !lane->named &&
		    (i >= NOTABLE_ROWS || lane->weight < least))
			continue;
		for (; !lane->notable; lane = lane->parent)
			lane->notable = true;
	}
}

struct timeline *
html_timeline_plan(struct html *html, const struct profile *profile, const struct diff *diff)
{
	struct timeline *timeline = ARENA_NEW(html->arena, struct timeline);
	size_t most = profile->run->steps.count + (diff ? diff->changes.count : 0);
	struct plan plan = {html->arena, timeline, ARENA_ARRAY(html->arena, struct lane, most)};
	int (*order)(const void *, const void *);

	*timeline = (struct timeline){.profile = profile, .root = {.kept = true, .notable = true}};
	add_run(&plan, profile);
	if (diff && diff->baseline) {
		timeline->diff = diff;
		timeline->before = diff->baseline->usual;
		add_diff(&plan, diff);
	}
	choose_scale(&plan);
	choose_rows(&plan, html->options->all_steps ? plan.count : MOST_ROWS);
	order = timeline->clock ? compare_start : compare_weight;
	VEC_SORT(&timeline->root.children, order);
	for (size_t i = 0; i < plan.count; i++) {
		struct lane *lane = &plan.lanes[i];

		VEC_SORT(&lane->children, order);
		timeline->left_out += !lane->kept;
		if (lane->kept)
			*map_slot_borrowed(html->arena, &html->ids, str_of(lane->key)) =
				arena_printf(html->arena, "step-%zu", i + 1);
	}
	return timeline;
}
