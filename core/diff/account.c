/*
 * Accounts for a change in wall time, by laying the run's critical path beside the usual one.
 *
 * A step on both paths costs exactly its own change. Between two such steps the paths may take
 * different ways, a detour. The time that a detour gained or lost goes to the changed steps of the
 * longer way, less the slack that they had. What no step's work explains is waiting, as
 * far as the runs show any.
 */
#include <stdlib.h>

#include "core/diff/queueing.h"
#include "core/diff/unplaced.h"

enum {
	/* Slack up to this fraction of a step's change means that it all but drove the path. */
	NEAR_CRITICAL_DIVISOR = 4,
	/* One step is named for the waiting if it has this percentage of it. */
	MAIN_WAIT_PERCENT = 70,
	/* One blank is named for time with no name if it has this fraction of it. */
	BLANK_DIVISOR = 4,
};

/* One of the two runs. */
struct side {
	const struct profile *profile;
	const struct step *steps; /* those that changes point to: for a baseline, the medians */
	struct change **changes;
	const msec *pauses; /* ahead of each step */
	msec *starts;       /* of each step, on the clock of the legs */
	bool *on_path;
	bool *holds_placed; /* a step inside it has a start */
	size_t next;        /* the first leg that is not yet accounted for */
	msec time;          /* up to which it is accounted for */
};

struct account {
	struct tally *tally;
	struct match *match;
	struct side now;
	struct side usual;
	const struct unplaced *unplaced;
	struct queueing queueing;
	bool *booked;  /* for each change */
	msec renamed;  /* the time of steps that only one run's agent names */
	msec unnetted; /* slack that was used up, but is not taken off any step */
};

static int32_t
index_in(const struct side *side, const struct step *step)
{
	return (int32_t)(step - side->steps);
}

static bool
is_on(const struct side *side, const struct step *step)
{
	return step && side->on_path[index_in(side, step)];
}

static bool
is_on_both(const struct account *account, const struct change *change)
{
	return is_on(&account->now, change->after) && is_on(&account->usual, change->before);
}

/* By how much a step outlived its parent. Only the times of a real run can tell. */
static msec
overrun_of(const struct side *side, const struct step *step)
{
	const struct step *steps = side->profile->run->steps.items;
	const struct step *real = &steps[index_in(side, step)];
	msec overrun;

	if (step->parent == NO_STEP || steps[step->parent].outcome == STEP_SKIPPED)
		return MSEC_UNKNOWN;
	overrun = msec_sub(step_end(real), step_end(&steps[step->parent]));
	return overrun > step->resolution
	               ? msec_add(overrun, msec_sub(step->duration, real->duration))
	               : MSEC_UNKNOWN;
}

/* A step's own time, without any by which it clearly outlived its parent. */
static msec
own_time(const struct side *side, const struct step *step)
{
	msec own, overrun;

	if (!step || step->outcome == STEP_SKIPPED)
		return 0;
	own = side->holds_placed[index_in(side, step)] || step->group
	              ? side->profile->timings[index_in(side, step)].own
	              : step->duration;
	overrun = overrun_of(side, step);
	if (msec_known(own) && overrun > step->resolution + own / 2)
		return MAX(own - overrun, 0);
	return own;
}

static msec
own_change(const struct account *account, const struct change *change)
{
	msec delta = msec_sub(own_time(&account->now, change->after),
	                      own_time(&account->usual, change->before));
	bool cut_short = change->kind == CHANGE_FAILED || change->kind == CHANGE_UNFINISHED ||
	                 (change->before && change->after && change->after->lower_bound &&
	                  !change->before->lower_bound) ||
	                 (!change->after && account->match->run->outcome != RUN_OK);

	return !msec_known(delta) || (cut_short && delta < 0) ? 0 : delta;
}

/* Books a step once, with at most `limit` of its change. Returns what it booked. */
static msec
book(struct account *account, const struct change *change, msec limit)
{
	bool *booked = &account->booked[change - account->match->diff->changes.items];
	msec own = own_change(account, change), delta = MAX(MIN(own, limit), -limit);
	struct cause *entry;
	msec inside = 0;

	if (*booked || delta == 0)
		return 0;
	*booked = true;
	if (change->renaming) {
		account->renamed += delta;
		return delta;
	}
	if (change->after)
		inside = unplaced_book(account->unplaced, account->tally, change->after, delta);
	if (inside == delta)
		return delta;
	entry = tally_book_step(account->tally, change, delta - inside);
	entry->absorbed = own - delta;
	if (change->before && change->before->outcome != STEP_SKIPPED)
		entry->before = own_time(&account->usual, change->before);
	if (change->after)
		entry->after = msec_sub(own_time(&account->now, change->after), inside);
	return delta;
}

/* One side of a detour: its legs from `side->next` up to `end`. */
struct way {
	struct side *side;
	size_t end;
	msec length;
};

#define EACH_LEG(leg, way)                                                                         \
	for (const struct leg *leg = (way)->side->profile->legs.items + (way)->side->next;         \
	     leg < (way)->side->profile->legs.items + (way)->end; leg++)

/* Leaves out the steps on both paths, such as parents and steps that only changed places. */
static struct way
measure_way(const struct account *account, struct side *side, size_t end, msec until)
{
	struct way way = {side, end, until - side->time};

	EACH_LEG(leg, &way)
	{
		if (is_on_both(account, side->changes[leg->step]))
			way.length -= leg->to - leg->from;
	}
	return way;
}

static bool
has_kind(const struct way *way, enum change_kind kind)
{
	EACH_LEG(leg, way)
	{
		if (way->side->changes[leg->step]->kind == kind)
			return true;
	}
	return false;
}

/* Books the steps of one kind in full, and takes them out of the way's length. */
static void
book_kind(struct account *account, struct way *way, enum change_kind kind)
{
	EACH_LEG(leg, way)
	{
		if (way->side->changes[leg->step]->kind == kind)
			way->length -=
				llabs(book(account, way->side->changes[leg->step], INT64_MAX));
	}
}

/* Takes `slack` off the entries from `first` on that point the way of `sign`, in proportion. */
static void
net_slack(struct account *account, size_t first, msec slack, int sign)
{
	struct tally *tally = account->tally;
	msec whole = 0;

	for (size_t i = first; i < tally->entries.count; i++)
		whole += MAX(sign * tally->entries.items[i].delta, 0);
	if (slack <= whole / NEAR_CRITICAL_DIVISOR) {
		account->unnetted -= sign * slack;
		return;
	}
	slack = MIN(slack, whole);
	for (size_t i = first; i < tally->entries.count && whole > 0; i++) {
		struct cause *entry = &tally->entries.items[i];
		msec size = MAX(sign * entry->delta, 0);
		msec share = size == whole ? slack
		                           : (msec)((double)slack * (double)size / (double)whole);

		entry->delta -= sign * share;
		entry->absorbed += sign * share;
		tally->total -= sign * share;
		slack -= share;
		whole -= size;
	}
}

static void
account_for_detour(struct account *account, struct way now, struct way usual)
{
	const struct way *longer, *shorter;
	size_t first;
	msec open;
	int sign;

	/* One step in place of another is two findings, and neither is the other's slack. */
	if (has_kind(&now, CHANGE_ADDED) && has_kind(&usual, CHANGE_REMOVED)) {
		book_kind(account, &now, CHANGE_ADDED);
		book_kind(account, &usual, CHANGE_REMOVED);
	}
	sign = now.length >= usual.length ? 1 : -1;
	longer = sign > 0 ? &now : &usual;
	shorter = sign > 0 ? &usual : &now;
	open = longer->length - shorter->length;
	first = account->tally->entries.count;
	EACH_LEG(leg, longer)
	open -= sign * book(account, longer->side->changes[leg->step], INT64_MAX);
	if (open < 0)
		net_slack(account, first, -open, sign);
	/* An inferred path can miss a step that the other path shows. */
	EACH_LEG(leg, shorter)
	{
		const struct change *change = shorter->side->changes[leg->step];

		if (open > 0 && change->kind == (sign > 0 ? CHANGE_SLOWER : CHANGE_FASTER) &&
		    sign * own_change(account, change) > 0)
			open -= sign * book(account, change, open);
	}
}

/* The gaps from the way's last step of its own to the step at which the paths meet again. */
static msec
gap_at_end(const struct account *account, const struct way *way)
{
	const struct leg *legs = way->side->profile->legs.items;
	msec gap = 0;

	for (size_t i = way->end; i > 0 && i >= way->side->next; i--) {
		gap += legs[i].from - legs[i - 1].to;
		if (!is_on_both(account, way->side->changes[legs[i - 1].step]))
			break;
	}
	return gap;
}

/*
 * A gap ahead of a step on both paths belongs to neither way, so its change is waiting whatever
 * their steps did. But one that longer work has all but filled was slack.
 */
static void
account_for_meeting(struct account *account, struct way now, struct way usual)
{
	msec change = gap_at_end(account, &now) - gap_at_end(account, &usual);
	bool filled = change < 0 && usual.length - now.length < -change / NEAR_CRITICAL_DIVISOR;

	if (!filled && llabs(change) > 2 * MAX(rounding_of(account->match), REACTION_MS)) {
		queueing_settle(&account->queueing, change);
		now.length -= change;
	}
	account_for_detour(account, now, usual);
}

/* The leg of the usual path at which the two paths meet again, plus one, for each usual step. */
static size_t *
index_meeting_points(const struct account *account)
{
	const struct profile *usual = account->usual.profile;
	size_t *places = ARENA_ARRAY(account->match->scratch, size_t, usual->run->steps.count);

	for (size_t i = 0; i < usual->legs.count; i++) {
		if (usual->timings[usual->legs.items[i].step].leaf)
			places[usual->legs.items[i].step] = i + 1;
	}
	return places;
}

static void
pass_leg(struct side *side, size_t leg)
{
	side->next = leg + 1;
	side->time = side->profile->legs.items[leg].to;
}

/* Accounts for every detour up to the last step that both paths share. */
static void
walk_both_paths(struct account *account)
{
	struct side *now = &account->now, *usual = &account->usual;
	const size_t *places = index_meeting_points(account);

	for (size_t i = 0; i < now->profile->legs.count; i++) {
		const struct leg *leg = &now->profile->legs.items[i];
		const struct step *before = now->changes[leg->step]->before;
		size_t place = before ? places[index_in(usual, before)] : 0;

		if (place <= usual->next || !now->profile->timings[leg->step].leaf)
			continue;
		account_for_meeting(account, measure_way(account, now, i, leg->from),
		                    measure_way(account, usual, place - 1,
		                                usual->profile->legs.items[place - 1].from));
		pass_leg(now, i);
		pass_leg(usual, place - 1);
	}
}

static const struct leg *
last_leg(const struct side *side)
{
	return &side->profile->legs.items[side->profile->legs.count - 1];
}

static struct way
rest_of_way(const struct account *account, struct side *side)
{
	return measure_way(account, side, side->profile->legs.count, last_leg(side)->to);
}

/*
 * A run that stopped early saved no time: it has the usual work from there on still to do. Returns
 * that as a change in time, or 0 if it stopped on a way of its own, which does not tell how much.
 */
static msec
account_for_early_end(struct account *account)
{
	const struct side *now = &account->now;
	struct way way = rest_of_way(account, &account->now);
	msec reached = account->usual.time;

	EACH_LEG(leg, &way)
	book(account, now->changes[leg->step], INT64_MAX);
	VEC_EACH(leg, &now->profile->legs) {
		const struct change *change = now->changes[leg->step];
		msec done;

		if (!change->before || !now->profile->timings[leg->step].leaf)
			continue;
		done = msec_min(change->before->duration, change->after->duration);
		reached = msec_max(
			reached,
			msec_add(account->usual.starts[index_in(&account->usual, change->before)],
		                 done));
	}
	reached = MIN(reached, last_leg(&account->usual)->to);
	if (way.side->time < last_leg(now)->to && reached == account->usual.time)
		return 0;
	return reached - last_leg(&account->usual)->to;
}

static bool
is_script(const struct side *side)
{
	return strcmp(side->profile->run->format, SCRIPT_FORMAT) == 0;
}

static msec
time_outside_steps(const struct side *side, msec length)
{
	const struct profile *profile = side->profile;
	const struct leg *legs = profile->legs.items;
	msec time = legs[0].from + length - last_leg(side)->to;

	/* A script's commands do not queue, so between them it ran something that left no mark. */
	for (size_t i = 1; i < profile->legs.count && is_script(side); i++) {
		const struct step *next = &side->steps[legs[i].step];

		time += next->tool || next->manual ? 0 : legs[i].from - legs[i - 1].to;
	}
	return time;
}

static msec
longest_gap(const struct profile *profile)
{
	const struct leg *legs = profile->legs.items;
	msec longest = 0;

	for (size_t i = 1; i < profile->legs.count; i++)
		longest = MAX(longest, legs[i].from - legs[i - 1].to);
	return longest > MAX(profile->run->resolution, REACTION_MS) ? longest : 0;
}

/* The time between the step's predecessor and its start, or the wait that the log reports. */
static msec
wait_before(const struct side *side, const struct step *step)
{
	return step ? msec_max(side->pauses[index_in(side, step)], step->wait) : 0;
}

static const char *
find_blocker(const struct profile *profile, int32_t step)
{
	int32_t blocker = profile->timings[step].predecessor;

	VEC_EACH(wait, &profile->waits) {
		if (wait->step == step && wait->blocker != NO_STEP)
			blocker = wait->blocker;
	}
	return blocker == NO_STEP ? NULL : profile->run->steps.items[blocker].key;
}

static msec
usual_length(const struct account *account, const struct blank *blank, msec usual_wall)
{
	const struct side *usual = &account->usual;
	const struct change *next =
		blank->before == NO_STEP ? NULL : account->now.changes[blank->before];

	if (blank->after == NO_STEP)
		return usual->profile->legs.items[0].from;
	return next ? wait_before(usual, next->before) : usual_wall - last_leg(usual)->to;
}

/* The blank that grew most, if that is a good part of `delta`. Waiting lies between steps. */
static const struct blank *
find_blank(const struct account *account, msec delta, bool waiting, msec usual_wall)
{
	const struct blank *found = NULL;
	msec most = delta / BLANK_DIVISOR;

	VEC_EACH(blank, &account->now.profile->blanks) {
		bool between = blank->after != NO_STEP && blank->before != NO_STEP;
		msec growth = blank->to - blank->from - usual_length(account, blank, usual_wall);

		if (delta > 0 && growth > most &&
		    (between == waiting || is_script(&account->now))) {
			most = growth;
			found = blank;
		}
	}
	return found;
}

static void
book_waiting(struct account *account, msec waiting, msec usual_wall)
{
	struct cause *entry = tally_book(account->tally, CAUSE_QUEUED, SCOPE_WAITS, waiting);
	const struct side *side = waiting > 0 ? &account->now : &account->usual;
	msec most = llabs(waiting) * MAIN_WAIT_PERCENT / 100;

	entry->blank = find_blank(account, waiting, true, usual_wall);
	if (waiting > 0)
		account->match->diff->overlap.longest_gap_before =
			longest_gap(account->usual.profile);
	VEC_EACH(leg, &side->profile->legs) {
		const struct change *change = side->changes[leg->step];
		msec growth = wait_before(&account->now, change->after) -
		              wait_before(&account->usual, change->before);

		/* A step of one run only has no pause to compare, but outranks a lesser one. */
		if ((waiting > 0 ? growth : -growth) > most) {
			most = llabs(growth);
			entry->change = change->after && (change->before || change->after->wait > 0)
			                        ? change
			                        : NULL;
		}
	}
	if (!entry->change)
		return;
	entry->key = entry->change->key;
	entry->count = 1;
	entry->before = wait_before(&account->usual, entry->change->before);
	entry->after = wait_before(&account->now, entry->change->after);
	entry->waited_for =
		find_blocker(account->now.profile, index_in(&account->now, entry->change->after));
}

static struct side
open_side(struct arena *scratch, const struct profile *profile, const struct run *run,
          struct change **changes, const msec *pauses)
{
	struct side side = {.profile = profile,
	                    .steps = run->steps.items,
	                    .changes = changes,
	                    .pauses = pauses,
	                    .starts = ARENA_ARRAY(scratch, msec, run->steps.count),
	                    .on_path = ARENA_ARRAY(scratch, bool, run->steps.count),
	                    .holds_placed = ARENA_ARRAY(scratch, bool, run->steps.count),
	                    .time = profile->legs.items[0].from};

	VEC_EACH(leg, &profile->legs) {
		side.on_path[leg->step] = true;
		side.starts[leg->step] = leg->from;
	}
	for (size_t i = run->steps.count; i-- > 0;) {
		const struct step *step = &run->steps.items[i];

		if (!side.on_path[i] || !profile->timings[i].leaf)
			side.starts[i] = step->start;
		if (step->parent != NO_STEP && (side.holds_placed[i] || msec_known(step->start)))
			side.holds_placed[step->parent] = true;
	}
	return side;
}

void
account_for_wall_time(struct tally *tally, struct usual_path path)
{
	const struct profile *usual = path.profile;
	struct match *match = tally->match;
	struct diff *diff = match->diff;
	struct account account = {.tally = tally, .match = match};
	msec outside, rest, waiting, unreached = 0;

	/* A summary may give the wall time and the stages' lengths, but not when they began. */
	if (diff->profile->legs.count == 0 || usual->legs.count == 0) {
		account_for_stages(tally);
		return;
	}
	account.queueing = queueing_measure(match, usual);
	account.now = open_side(match->scratch, diff->profile, match->run, match->of_run,
	                        account.queueing.pauses_now);
	account.usual = open_side(match->scratch, usual, match->usual, match->of_usual,
	                          account.queueing.pauses_usual);
	account.unplaced = unplaced_find(match);
	account.booked = ARENA_ARRAY(match->scratch, bool, diff->changes.count);
	VEC_EACH(leg, &diff->profile->legs) {
		if (is_on_both(&account, match->of_run[leg->step]))
			book(&account, match->of_run[leg->step], INT64_MAX);
	}
	walk_both_paths(&account);
	if (match->run->outcome == RUN_OK)
		account_for_detour(&account, rest_of_way(&account, &account.now),
		                   rest_of_way(&account, &account.usual));
	else
		unreached = account_for_early_end(&account);
	outside = time_outside_steps(&account.now, diff->after) -
	          time_outside_steps(&account.usual, path.length) + account.renamed;
	tally_book(tally, CAUSE_UNEXPLAINED, SCOPE_SLACK, account.unnetted);
	/* What the medians lack of the median wall time is left for the remainder. */
	rest = diff->after - path.length - outside - unreached - tally->total;
	waiting = queueing_share(match, &account.queueing, rest);
	/* Such as the rest of a step that failed early. */
	if (match->run->outcome != RUN_OK && waiting - rest > 2 * rounding_of(match))
		unreached += rest - waiting;
	tally_book(tally, CAUSE_REMOVED, SCOPE_UNREACHED, unreached);
	if (waiting != 0)
		book_waiting(&account, waiting, path.length);
	if (llabs(outside) > rounding_of(match))
		tally_book(tally, CAUSE_UNEXPLAINED, SCOPE_OUTSIDE, outside)->blank =
			find_blank(&account, outside, false, path.length);
}
