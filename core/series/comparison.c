#include "core/series/comparison.h"

#include "core/profile/retime.h"
#include "core/series/subject.h"
#include "core/stats/change.h"

enum {
	/* A run is compared if so many of its steps have a usual time, or a quarter of them. */
	FEWEST_KNOWN = 3,
	/* A series is steady if so many runs did the same work, or all of a younger one's. */
	STEADY_RUNS = 16,
	/* In any other series it takes so many runs of the same work to say what is usual. */
	TELLING_PEERS = 8,
};

static void
index_changes(struct comparison *c)
{
	for (size_t i = c->series->changes.count; i-- > 0;) {
		const struct change_point *point = &c->series->changes.items[i];
		void **slot = map_slot_borrowed(c->arena, &c->changes,
		                                str_of(point->key ? point->key : TOTAL_SLOT));
		struct change_link change = {
			point, alerts_find(&c->series->alerts, point->alert_id), *slot};

		*slot = arena_copy(c->arena, &change, 1, sizeof(change));
	}
}

static void
add_peers(struct comparison *c, const struct tracks *tracks, size_t most)
{
	for (size_t i = tracks ? tracks->column_count - MIN(tracks->column_count, most) : 0;
	     tracks && i < tracks->column_count; i++) {
		struct peer_run peer = {tracks->columns[i], tracks == c->series->pinned,
		                        .at_level = true};

		if (tracks == c->event->earlier)
			peer.column.run = trial_number(c, peer.column.run);
		if (msec_known(peer.column.work) &&
		    (c->peers.count == 0 || peer.column.run > comparison_own_peer(c)->column.run))
			*VEC_PUSH(c->arena, &c->peers) = peer;
	}
}

static void
list_peers(struct comparison *c)
{
	struct peer_run own = {c->now->column, .at_level = true};

	add_peers(c, c->series->pinned, MAX_BASELINE_RUNS);
	add_peers(c, c->series->recent,
	          c->peers.count ? CHANGE_LONGEST - TRIAL_RUNS - 1 : c->series->recent->kept);
	add_peers(c, c->event->earlier, TRIAL_RUNS);
	own.column.run = trial_number(c, INT64_MAX);
	*VEC_PUSH(c->arena, &c->peers) = own;
	VEC_EACH(peer, &c->peers) {
		peer->total = msec_known(peer->column.wall) ? peer->column.wall : peer->column.work;
		peer->absent = peer->column.work;
		peer->lacking = own.column.work;
		peer->named_otherwise =
			peer->column.naming != own.column.naming &&
			msec_known(msec_max(peer->column.once_unnamed, own.column.once_unnamed));
		if (!peer->named_otherwise)
			continue;
		/* Steps that only give time a name are no other work, unless the wall time lacked
		 * it. */
		c->named_since = peer->column.run + 1;
		peer->absent += peer->column.widened - msec_max(peer->column.once_unnamed, 0);
		peer->lacking += own.column.widened - msec_max(own.column.once_unnamed, 0);
	}
}

/* A run in which a step that matters was at another level says nothing of the usual total. */
static void
mark_other_levels(struct comparison *c, const struct subject *subject, const struct sample *all)
{
	for (const struct change_link *change = subject->changes; change; change = change->next) {
		if (change->point->cost == 0 || !change_is_in_force(change, all))
			continue;
		VEC_EACH(peer, &c->peers)
			peer->at_level &= change_spares(c, change, peer->column.run, peer->pinned);
	}
}

/* The learned readings leave out an earlier stay that was reverted. */
static size_t
count_arrival(const struct comparison *c, const struct subject *subject, const struct sample *all,
              const struct sample *learned)
{
	size_t count = learned->count;

	if (subject->holder)
		return msec_known(subject->usual) ? 0 : MIN(all->count, c->peers.count);
	if (msec_known(subject->by_changes) || count == 0 || count > ARRIVAL_RUNS ||
	    count >= c->peers.count || learned->items[0].run <= subject->since ||
	    c->peers.items[c->peers.count - count - 1].named_otherwise)
		return 0;
	return learned->items[0].run == c->peers.items[c->peers.count - count].column.run ? count
	                                                                                  : 0;
}

static void
share_with_peers(struct comparison *c, const struct subject *subject, const struct sample *all)
{
	const struct reading *now = &subject->seen->reading, *reading = all->items + all->count;

	for (struct peer_run *peer = c->peers.items + c->peers.count; peer-- > c->peers.items;) {
		while (reading > all->items && reading[-1].run > peer->column.run)
			reading--;
		if (reading == all->items || reading[-1].run != peer->column.run) {
			peer->newer += subject->arrived ? now->time : 0;
			continue;
		}
		peer->absent -= reading[-1].time;
		peer->lacking -= now->time;
		if (subject->ignored && (reading[-1].critical || now->critical))
			peer->total += msec_max(subject->usual, 0) - reading[-1].time;
	}
}

static void
add_step(struct comparison *c, const struct observed *seen)
{
	struct subject *subject = VEC_PUSH(c->arena, &c->steps);
	struct sample all, filtered;
	const struct sample *learned = &all;

	*subject = subject_new(c, seen->step->key);
	subject->seen = seen;
	*map_slot_borrowed(c->arena, &c->by_key, str_of(subject->key)) = subject;
	comparison_readings(c, subject, &all);
	if (subject->changes || c->named_since > 0) {
		comparison_learned(c, subject, &filtered);
		learned = &filtered;
	}
	subject_find_usual(c, subject, learned);
	/* Time that has just got a name is taken to be as it always was. */
	if (!msec_known(subject->usual) && c->peers.count > 1 &&
	    comparison_own_peer(c)[-1].named_otherwise &&
	    (seen->step->once_unnamed || subject->recent)) {
		subject->usual = seen->reading.time;
		subject->usual_duration = seen->reading.duration;
	}
	subject->arrived = count_arrival(c, subject, &all, learned);
	c->known += msec_known(subject->usual) || subject->holder;
	share_with_peers(c, subject, &all);
	mark_other_levels(c, subject, &all);
}

/* Work is the same if the steps that only one run has could not reach half of the threshold. */
static bool
is_same_work(const struct comparison *c, const struct peer_run *peer, bool but_for_arrivals)
{
	const struct peer_run *own = comparison_own_peer(c);
	msec newer = but_for_arrivals ? peer->newer : 0;
	double differing = (double)(MAX(peer->absent - newer, 0) + peer->lacking - newer);

	return msec_known(peer->column.wall) == msec_known(own->column.wall) &&
	       differing * 200 <=
	               (double)MIN(peer->total, own->total) * c->series->policy->thresholds.percent;
}

static void
find_same_work(struct comparison *c)
{
	size_t before = 0;

	c->steady = true;
	for (size_t back = 1; back <= MIN(c->peers.count, STEADY_RUNS); back++) {
		const struct peer_run *peer = &c->peers.items[c->peers.count - back];

		c->steady &= is_same_work(c, peer, true);
		before += !is_same_work(c, peer, false);
	}
	c->steady &= before == 0 || before >= FEWEST_READINGS;
	VEC_EACH(peer, &c->peers)
		peer->same_work =
			peer == comparison_own_peer(c) || is_same_work(c, peer, c->steady);
}

/* A change of the total belongs to the work that its runs did, while those are remembered. */
static const struct change_link *
changes_of_this_work(const struct comparison *c, const struct change_link *change)
{
	bool remembered = false, same_work = false;
	struct change_link own;

	if (!change)
		return NULL;
	VEC_EACH(peer, &c->peers) {
		bool inside = peer->column.run >= change->point->first_run &&
		              peer->column.run <= change->point->found_run;

		remembered |= inside;
		same_work |= inside && peer->same_work;
	}
	own = *change;
	own.next = changes_of_this_work(c, change->next);
	return (remembered ? same_work : c->steady) ? arena_copy(c->arena, &own, 1, sizeof(own))
	                                            : own.next;
}

struct run *
comparison_retime(const struct comparison *c, const msec *growth, double pause_scale)
{
	const struct run *run = c->now->profile->run;
	msec *by_step = ARENA_ARRAY(c->arena, msec, run->steps.count), work = c->now->column.work;
	struct run *retimed;

	for (size_t i = 0; i < c->steps.count; i++) {
		by_step[c->steps.items[i].seen->step - run->steps.items] = growth[i];
		work += growth[i];
	}
	retimed = retime(c->arena, c->now->profile, by_step, pause_scale);
	if (!msec_known(run->duration))
		retimed->duration = work;
	retimed->duration = MAX(retimed->duration - run_manual_time(run), 0);
	return retimed;
}

struct run *
comparison_at_usual_times(const struct comparison *c, bool with_new_steps)
{
	msec *growth = ARENA_ARRAY(c->arena, msec, c->steps.count), idle = c->now->column.idle;

	VEC_EACH(step, &c->steps) {
		if (msec_known(step->usual) || step->holder || !with_new_steps)
			growth[step - c->steps.items] =
				msec_max(step->usual, 0) - step->seen->reading.time;
	}
	return comparison_retime(c, growth,
	                         c->idle.usual >= 0 && idle > c->idle.usual
	                                 ? (double)c->idle.usual / (double)idle
	                                 : 1);
}

static void
add_run_subjects(struct comparison *c)
{
	struct sample sample;
	size_t peers;

	c->idle = subject_new(c, IDLE_KEY);
	comparison_learned(c, &c->idle, &sample);
	subject_find_usual(c, &c->idle, &sample);
	mark_other_levels(c, &c->idle, &sample);
	c->total = subject_new(c, NULL);
	c->total.changes = changes_of_this_work(c, c->total.changes);
	VEC_EACH(step, &c->steps)
		c->total.since =
			MAX(c->total.since, step->seen->reading.critical ? step->since : 0);
	comparison_learned(c, &c->total, &sample);
	subject_find_usual(c, &c->total, &sample);
	peers = c->total.spread.count;
	c->by_peers = peers >= TELLING_PEERS || (peers > 0 && (c->steady || sample.pinned));
	c->expected = c->by_peers || c->total.holder ? c->total.usual
	                                             : comparison_at_usual_times(c, true)->duration;
}

bool
comparison_has_enough(const struct comparison *c)
{
	return c->peers.items[0].column.run < c->event->number &&
	       (c->known >= FEWEST_KNOWN || c->known * 4 >= c->steps.count);
}

const struct column *
comparison_model(const struct tracks *tracks)
{
	static const struct column none = {0};
	const struct column *end = tracks->column_count ? tracks->columns + tracks->column_count
	                                                : &none,
			    *first = end - MIN(tracks->column_count, TRACK_READINGS),
			    *model = &none;
	int64_t best = 0;

	for (const struct column *column = first; column < end; column++) {
		int64_t steps = 0;

		for (const struct column *other = first; other < end; other++)
			steps += other->keys == column->keys && msec_known(other->work)
			                 ? other->steps
			                 : 0;
		/* A stray log is one run, and small applies are few steps. */
		if (steps > 0 && steps * column->steps >= best) {
			best = steps * column->steps;
			model = column;
		}
	}
	return model;
}

struct comparison *
comparison_make(struct arena *arena, const struct series *series, const struct series_event *event)
{
	struct comparison *c = ARENA_NEW(arena, struct comparison);
	const struct observation *now = event->seen;

	*c = (struct comparison){arena, series, event, now};
	/* Sized at once, as the index points into it. */
	c->steps.items = ARENA_ARRAY(arena, struct subject, c->steps.capacity = now->steps.count);
	map_reserve(arena, &c->by_key, now->steps.count);
	index_changes(c);
	list_peers(c);
	VEC_EACH(seen, &now->steps)
		add_step(c, seen);
	find_same_work(c);
	add_run_subjects(c);
	return c;
}
