/*
 * A step begins as long after what it waited for as it really did. Edges and locks say what that
 * was. Without them it is at least one of the steps that ended as it began, and at most all that
 * had ended by then, so the run is played once for each of those.
 */
#include "core/profile/rerun.h"

#include <math.h>
#include <stdlib.h>

enum {
	/* How many tied steps are looked at, which keeps the work linear. */
	MOST_TIES = 32,
	MOST_WORKERS = 256,
	/* Without edges, one step in so many must take over a worker for there to be a limit. */
	REFILL_DIVISOR = 3,
	FEWEST_REFILLS = 3,
	/* Of a change, the part that another order among the workers may add or save. */
	LUCK_DIVISOR = 4,
	ROW_DIVISOR = 10,
};

enum bound {
	FEWEST_NEEDS,
	MOST_NEEDS,
};

/* A step that the clock places. */
struct placed_step {
	int32_t step;
	int32_t scope; /* its nearest such ancestor */
	msec start, end;
	step_list needs; /* by an edge or a lock */
	step_list ties;  /* where its predecessor is inferred: the steps that may be it */
	msec lead;       /* from the last of what it waited for to its start */
	msec new_start, new_end;
	int32_t stretched_by; /* the group around it whose time is changed; or NO_STEP */
	bool has_edges;
	bool played;
};

/* The steps in one step, or in the run. */
struct scope {
	VEC(struct placed_step *) by_start;
	struct placed_step **by_end;
	size_t workers; /* 0 unless edges show steps waiting for one */
	size_t crowd;   /* how many seem to share the work, with or without edges; or 0 */
	msec *free_at;  /* for each worker */
	msec growth;
	msec unplaced; /* the sum of the durations in it that have no start */
};

struct rerun {
	struct arena *arena;
	const struct profile *profile;
	struct placed_step *parts; /* for each step; `step` is NO_STEP if it is not placed */
	struct scope *scopes;      /* for each step, and for the run at NO_STEP */
	const msec *growth;
	enum bound bound;
};

static int
compare_starts(const void *left, const void *right)
{
	const struct placed_step *a = *(struct placed_step *const *)left,
				 *b = *(struct placed_step *const *)right;

	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	return a->end != b->end ? COMPARE(a->end, b->end) : COMPARE(a->step, b->step);
}

static int
compare_ends(const void *left, const void *right)
{
	const struct placed_step *a = *(struct placed_step *const *)left,
				 *b = *(struct placed_step *const *)right;

	return a->end != b->end ? COMPARE(a->end, b->end) : compare_starts(left, right);
}

static msec
tie_window(const struct rerun *rerun)
{
	return MAX(rerun->profile->run->resolution, REACTION_MS);
}

static bool
can_follow(const struct rerun *rerun, const struct placed_step *part,
           const struct placed_step *earlier)
{
	return earlier->step != NO_STEP && earlier->step != part->scope &&
	       compare_starts(&earlier, &part) < 0 &&
	       earlier->end - part->start <=
	               MAX(rerun->profile->run->resolution,
	                   rerun->profile->run->steps.items[earlier->step].resolution);
}

static void
place_steps(struct rerun *rerun)
{
	const struct run *run = rerun->profile->run;
	struct map last_holders = {0};

	VEC_EACH(step, &run->steps) {
		int32_t i = (int32_t)(step - run->steps.items), up = step->parent;
		bool placed = step_is_work(step) && msec_known(step_end(step));

		up = up == NO_STEP || rerun->parts[up].step != NO_STEP ? up
		                                                       : rerun->parts[up].scope;
		rerun->parts[i] =
			(struct placed_step){placed ? i : NO_STEP, up, step->start, step_end(step)};
		if (placed)
			*VEC_PUSH(rerun->arena, &rerun->scopes[up].by_start) = &rerun->parts[i];
		else if (step_is_work(step) && rerun->profile->timings[i].leaf)
			rerun->scopes[up].unplaced += msec_max(step->duration, 0);
	}
	VEC_EACH(edge, &run->edges) {
		struct placed_step *part = &rerun->parts[edge->step];

		part->has_edges = rerun->parts[edge->needs].has_edges = true;
		if (part->step != NO_STEP && can_follow(rerun, part, &rerun->parts[edge->needs]))
			*VEC_PUSH(rerun->arena, &part->needs) = edge->needs;
	}
	for (int32_t i = NO_STEP; i < (int32_t)run->steps.count; i++) {
		VEC_SORT(&rerun->scopes[i].by_start, compare_starts);
		VEC_EACH(part, &rerun->scopes[i].by_start) {
			const char *lock = run->steps.items[(*part)->step].lock;
			struct placed_step **holder;

			if (!lock)
				continue;
			holder = (struct placed_step **)map_slot_borrowed(
				rerun->arena, &last_holders, str_of(lock));
			if (*holder && can_follow(rerun, *part, *holder))
				*VEC_PUSH(rerun->arena, &(*part)->needs) = (*holder)->step;
			*holder = *part;
		}
	}
}

static msec
ready_at(const struct rerun *rerun, const struct placed_step *part)
{
	msec ready = part->scope == NO_STEP ? 0 : rerun->parts[part->scope].start;

	VEC_EACH(need, &part->needs)
		ready = MAX(ready, rerun->parts[*need].end);
	return ready;
}

static const struct placed_step *
inferred_predecessor(const struct rerun *rerun, const struct placed_step *part)
{
	const struct timing *timing = &rerun->profile->timings[part->step];
	const struct placed_step *before =
		timing->link == LINK_INFERRED ? &rerun->parts[timing->predecessor] : NULL;

	if (!before || !can_follow(rerun, part, before) ||
	    (part->has_edges && part->start - ready_at(rerun, part) <= tie_window(rerun)))
		return NULL;
	return before;
}

/* There is a limit if steps keep beginning just as the most that ever work together are reached. */
static void
count_workers(const struct rerun *rerun, struct scope *scope)
{
	size_t count = scope->by_start.count, ended = 0, most = 0, refills = 0, late = 0;
	bool has_edges = false;

	for (size_t i = 0; i < count; i++) {
		const struct placed_step *part = scope->by_start.items[i];

		while (ended < i && scope->by_end[ended]->end <= part->start)
			ended++;
		refills = i + 1 - ended > most ? 0 : refills + (i + 1 - ended == most);
		most = MAX(most, i + 1 - ended);
		has_edges |= part->has_edges;
		late += part->has_edges && inferred_predecessor(rerun, part);
	}
	if (most > MOST_WORKERS)
		return;
	scope->workers = late > 0 && refills >= late / 2 + 1 ? most : 0;
	scope->crowd = scope->workers > 0 || (!has_edges && refills * REFILL_DIVISOR >= count &&
	                                      refills >= FEWEST_REFILLS)
	                       ? most
	                       : 0;
}

/* `ended` is how many of the scope's steps ended by this one's start. */
static void
find_ties(struct rerun *rerun, const struct scope *scope, struct placed_step *part, size_t ended)
{
	const struct placed_step *before = inferred_predecessor(rerun, part);

	if (!before)
		return;
	*VEC_PUSH(rerun->arena, &part->ties) = before->step;
	part->lead = part->start -
	             (ended > 0 ? MAX(scope->by_end[ended - 1]->end, before->end) : before->end);
	for (size_t i = ended - MIN(ended, MOST_TIES);
	     i < MIN(scope->by_start.count, ended + MOST_TIES); i++) {
		const struct placed_step *other = scope->by_end[i];

		if (other != before && llabs(other->end - before->end) <= tie_window(rerun) &&
		    other->end > before->start && can_follow(rerun, part, other))
			*VEC_PUSH(rerun->arena, &part->ties) = other->step;
	}
}

/* The one that has been idle for the shortest time, or else the first to be free. */
static msec *
choose_worker(const struct scope *scope, msec ready)
{
	msec *best = scope->free_at;

	for (msec *each = best + 1; each < scope->free_at + scope->workers; each++) {
		if (*each <= ready ? *best > ready || *each > *best : *each < *best)
			best = each;
	}
	return best;
}

static void
study_scope(struct rerun *rerun, struct scope *scope)
{
	size_t count = scope->by_start.count, ended = 0;

	scope->by_end = arena_copy(rerun->arena, scope->by_start.items, count,
	                           sizeof(struct placed_step *));
	sort_items(scope->by_end, count, sizeof(struct placed_step *), compare_ends);
	count_workers(rerun, scope);
	scope->free_at = ARENA_ARRAY(rerun->arena, msec, scope->workers);
	VEC_EACH(item, &scope->by_start) {
		struct placed_step *part = *item;
		msec ready = ready_at(rerun, part);

		while (ended < count && scope->by_end[ended]->end <= part->start)
			ended++;
		if (scope->workers > 0) {
			msec *worker = choose_worker(scope, ready);

			ready = MAX(ready, *worker);
			*worker = part->end;
		}
		part->lead = part->start - ready;
		if (scope->workers == 0)
			find_ties(rerun, scope, part, ended);
	}
}

struct rerun *
rerun_open(struct arena *arena, const struct profile *profile)
{
	size_t count = profile->run->steps.count;
	struct rerun *rerun = ARENA_NEW(arena, struct rerun);

	*rerun = (struct rerun){arena, profile, ARENA_ARRAY(arena, struct placed_step, count),
	                        ARENA_ARRAY(arena, struct scope, count + 1) + 1};
	place_steps(rerun);
	for (int32_t i = NO_STEP; i < (int32_t)count; i++) {
		if (rerun->scopes[i].by_start.count > 0)
			study_scope(rerun, &rerun->scopes[i]);
	}
	return rerun;
}

/* `all_ended` is the new end of all that had ended when it really began. */
static msec
start_by_ties(const struct rerun *rerun, const struct placed_step *part, msec all_ended)
{
	msec start = rerun->bound == MOST_NEEDS ? all_ended + part->lead : MSEC_UNKNOWN;

	VEC_EACH(tie, &part->ties) {
		const struct placed_step *other = &rerun->parts[*tie];
		msec moved = part->start + other->new_end - other->end;

		start = rerun->bound == MOST_NEEDS ? MAX(start, moved) : msec_min(start, moved);
	}
	return start;
}

static msec
allow_for_order(const struct rerun *rerun, const struct scope *scope, msec moved, msec more_work)
{
	msec shared = more_work / (msec)scope->crowd, luck = llabs(more_work) / LUCK_DIVISOR;

	if (rerun->bound == MOST_NEEDS)
		return MAX(moved, MIN(MAX(moved, shared) + luck, MAX(more_work, 0)));
	return MIN(moved, MAX(MIN(moved, shared) - luck, MIN(more_work, 0)));
}

/* In a group whose time is changed, every moment moves in proportion. Its first step fixes it. */
static msec
stretch(struct rerun *rerun, const struct placed_step *part, msec time)
{
	struct placed_step *group = &rerun->parts[part->stretched_by];
	double share = (double)rerun->growth[part->stretched_by] /
	               (double)MAX(group->end - group->start, 1);

	if (!group->played)
		group->new_start = part->new_start - (part->start - group->start);
	group->played = true;
	return group->new_start + time - group->start +
	       llround((double)(time - group->start) * share);
}

static msec
play_scope(struct rerun *rerun, int32_t index, msec start, msec new_start, msec end)
{
	struct scope *scope = &rerun->scopes[index];
	msec last = start, new_last = new_start, all_ended = new_start, more_work = 0;
	size_t ended = 0;

	for (size_t i = 0; i < scope->workers; i++)
		scope->free_at[i] = new_start;
	VEC_EACH(item, &scope->by_start) {
		struct placed_step *part = *item;
		msec ready = new_start, *worker = NULL;

		for (; scope->by_end[ended]->played && scope->by_end[ended]->end <= part->start;
		     ended++)
			all_ended = MAX(all_ended, scope->by_end[ended]->new_end);
		VEC_EACH(need, &part->needs) {
			const struct placed_step *other = &rerun->parts[*need];

			ready = MAX(ready, other->played ? other->new_end
			                                 : other->end + new_start - start);
		}
		if (scope->workers > 0) {
			worker = choose_worker(scope, ready);
			ready = MAX(ready, *worker);
		}
		part->new_start =
			part->ties.count == 0
				? ready + part->lead
				: MAX(start_by_ties(rerun, part, all_ended),
		                      ready + MIN(part->start - ready_at(rerun, part), 0));
		part->new_end =
			play_scope(rerun, part->step, part->start, part->new_start, part->end);
		if (part->stretched_by != NO_STEP) {
			part->new_end = stretch(rerun, part, part->end);
			part->new_start = stretch(rerun, part, part->start);
		}
		part->played = true;
		if (worker)
			*worker = part->new_end;
		last = MAX(last, part->end);
		new_last = MAX(new_last, part->new_end);
		more_work += part->new_end - part->new_start - (part->end - part->start);
	}
	if (scope->crowd > 1)
		new_last = new_start + last - start +
		           allow_for_order(rerun, scope, new_last - new_start - (last - start),
		                           more_work);
	return MIN(MAX(new_last + end - last + scope->growth, new_start), MSEC_LONGEST);
}

/* Steps with no start came one after another if together they just fill what they lie in. */
static bool
is_in_a_row(const struct rerun *rerun, int32_t scope)
{
	const struct run *run = rerun->profile->run;
	msec length = scope == NO_STEP ? run->duration : run->steps.items[scope].duration;

	return llabs(rerun->scopes[scope].unplaced - length) * ROW_DIVISOR <= length;
}

/* Any other step with no start may have held up what it lies in, or not at all. */
static msec
play(struct rerun *rerun, const msec *growth, enum bound bound)
{
	const struct run *run = rerun->profile->run;

	rerun->bound = bound;
	rerun->growth = growth;
	rerun->scopes[NO_STEP].growth = 0;
	for (int32_t i = 0; i < (int32_t)run->steps.count; i++) {
		const struct step *step = &run->steps.items[i];
		struct placed_step *part = &rerun->parts[i];
		bool is_extent = step->group && msec_known(part->end);

		part->played = false;
		part->stretched_by = step->parent == part->scope
		                             ? NO_STEP
		                             : rerun->parts[step->parent].stretched_by;
		if (is_extent && growth[i] != 0 && part->stretched_by == NO_STEP)
			part->stretched_by = i;
		rerun->scopes[i].growth = growth[i];
		if (part->step == NO_STEP && !is_extent && growth[i] != 0 &&
		    ((growth[i] > 0) == (bound == MOST_NEEDS) || is_in_a_row(rerun, part->scope)))
			rerun->scopes[part->scope].growth += growth[i];
	}
	return play_scope(rerun, NO_STEP, 0, 0, run->duration);
}

struct time_range
rerun_wall_time(struct rerun *rerun, const msec *growth)
{
	msec low = play(rerun, growth, FEWEST_NEEDS), high = play(rerun, growth, MOST_NEEDS);

	return (struct time_range){MIN(low, high), MAX(low, high)};
}

/* A step that was not on the critical path before goes first. */
const char *
rerun_next_limit(struct rerun *rerun, const msec *growth)
{
	struct arena *scratch = arena_open();
	struct run run = *rerun->profile->run;
	const struct profile *profile;
	const char *key = NULL;
	msec most = 0;

	run.duration = play(rerun, growth, MOST_NEEDS);
	run.steps.items =
		arena_copy(scratch, run.steps.items, run.steps.count, sizeof(struct step));
	for (size_t i = 0; i < run.steps.count; i++) {
		const struct placed_step *part = &rerun->parts[i];

		if (part->step == NO_STEP)
			continue;
		run.steps.items[i].start = MAX(part->new_start, 0);
		run.steps.items[i].duration = part->new_end - part->new_start;
	}
	profile = profile_with_hints(scratch, &run, (struct path_hints){.path_only = true});
	VEC_EACH(leg, &profile->legs) {
		msec length = leg->to - leg->from;
		msec weight =
			length + (length >= SECOND && !rerun->profile->timings[leg->step].critical
		                          ? run.duration
		                          : 0);

		if (growth[leg->step] == 0 && rerun->parts[leg->step].stretched_by == NO_STEP &&
		    weight > most) {
			most = weight;
			key = run.steps.items[leg->step].key;
		}
	}
	arena_close(scratch);
	return key;
}
