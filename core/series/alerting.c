/* The life of an alert: it opens, may get worse or partly better, and ends. */
#include "core/series/stages.h"

/* One subject under an alert. */
struct member {
	struct subject subject;
	msec usual;
	msec slow; /* at its latest level */
	msec worst;
};

/* An alert's own readings: those of its one member, or the sum of all. */
struct course {
	VEC(struct member) members;
	int64_t level_run; /* the first at the latest level */
	bool is_new_work;
	msec usual;
	msec slow;
	msec worst; /* the highest level so far */
	struct sample all;
	struct sample healthy;
};

void
alerting_add_entry(struct arena *arena, struct transition *t, struct alert *alert,
                   struct alert_entry entry)
{
	VEC_DETACH(arena, &alert->entries);
	*VEC_PUSH(arena, &alert->entries) = entry;
	alert->changed_at = entry.at;
	alert->note = entry.note ? entry.note : alert->note;
	if (entry.action != ACTION_WORSENED)
		alert->state = (enum alert_state)entry.action;
	*VEC_PUSH(arena, &t->updates) =
		(struct alert_update){(size_t)(alert - t->next.alerts.items), true};
}

static void
announce(struct hearing *hearing, struct alert *alert, enum alert_action action)
{
	alerting_add_entry(hearing->c->arena, hearing->t, alert,
	                   (struct alert_entry){hearing->c->event->entry.at, action});
}

static const char *
commit_of(const struct comparison *c, int64_t run)
{
	const struct tracks *const all[] = {c->series->recent, c->series->pinned};

	for (size_t i = 0; i < COUNT_OF(all) && all[i]; i++) {
		for (size_t at = 0; at < all[i]->column_count; at++) {
			if (all[i]->columns[at].run == run)
				return arena_strdup(c->arena, all[i]->columns[at].commit);
		}
	}
	return NULL;
}

struct alert *
alerting_open(struct hearing *hearing, const char *key, struct finding finding, msec cost,
              const char *reason)
{
	const struct comparison *c = hearing->c;
	struct alert *alert = VEC_PUSH(c->arena, &hearing->t->next.alerts);

	*alert = (struct alert){.id = -(int64_t)++hearing->opened,
	                        .key = key,
	                        .run_kind = c->now->profile->run->kind,
	                        .first_run = finding.first_run,
	                        .opened_run = c->event->number,
	                        .opened_at = c->event->entry.at,
	                        .usual = finding.before,
	                        .now = finding.after,
	                        .cost = msec_known(c->now->column.wall) ? cost : MSEC_UNKNOWN,
	                        .current = finding.after,
	                        .current_run = c->event->number,
	                        .reason = reason,
	                        .good_commit = commit_of(c, finding.good_run),
	                        .slow_commit = commit_of(c, finding.first_run)};
	announce(hearing, alert, ACTION_OPENED);
	*VEC_PUSH(c->arena, &hearing->symptoms) =
		(struct symptom){alert, msec_max(finding.before, 0), finding.after};
	return alert;
}

void
alerting_add_change(struct hearing *hearing, struct subject *subject, struct finding finding,
                    msec cost, const struct alert *alert)
{
	*VEC_PUSH(hearing->c->arena, &hearing->t->next.changes) =
		(struct change_point){subject->key,
	                              alert ? alert->id : 0,
	                              finding.first_run,
	                              hearing->c->event->number,
	                              finding.before,
	                              finding.after,
	                              cost};
	subject->holder = alert;
	subject->trend = 0;
}

static void
add_member(const struct comparison *c, struct course *course, const struct change_point *point)
{
	struct member member = {comparison_subject(c, point->key), point->before, MSEC_UNKNOWN};

	for (const struct change_link *link = member.subject.changes; link; link = link->next) {
		if (link->point->alert_id != point->alert_id)
			continue;
		if (!msec_known(member.slow) && link->point != point)
			return;
		member.slow = link->point->after;
		member.worst = MAX(member.worst, member.slow);
		if (link->point != point)
			course->level_run = MAX(course->level_run, link->point->first_run);
	}
	if (!msec_known(member.slow))
		return;
	/* A new step may have replaced another. */
	if (!msec_known(point->before))
		member.usual = MAX(point->after - msec_max(point->cost, 0), 0);
	course->is_new_work |= !msec_known(point->before);
	course->usual += member.usual;
	course->slow += member.slow;
	course->worst += member.worst;
	*VEC_PUSH(c->arena, &course->members) = member;
}

/* A run that lacks new work has recovered from it, unless it lacks much else too. */
static bool
does_the_rest(const struct comparison *c, const struct course *course, const struct peer_run *peer)
{
	int64_t most = 0;

	VEC_EACH(other, &c->peers)
		most = MAX(most, other->column.steps);
	return (peer->column.steps + (int64_t)course->members.count) * 4 >= most * 3;
}

/* A run with at least half of the members' growth gives a reading, scaled to all of them. */
static void
pool_members(const struct comparison *c, struct course *course)
{
	struct share {
		msec time, usual, slow;
	} *shares = ARENA_ARRAY(c->arena, struct share, c->peers.count);

	VEC_EACH(member, &course->members) {
		size_t at = 0;

		comparison_readings(c, &member->subject, &course->all);
		for (size_t i = 0; i < c->peers.count; i++) {
			while (at < course->all.count &&
			       course->all.items[at].run < c->peers.items[i].column.run)
				at++;
			if (at == course->all.count ||
			    course->all.items[at].run != c->peers.items[i].column.run)
				continue;
			shares[i] = (struct share){shares[i].time + course->all.items[at].time,
			                           shares[i].usual + member->usual,
			                           shares[i].slow + member->slow};
		}
	}
	course->all.count = course->all.pinned = 0;
	VEC_EACH(peer, &c->peers) {
		struct share share = shares[peer - c->peers.items];
		msec growth = share.slow - share.usual, whole = course->slow - course->usual;

		if (course->is_new_work ? !share.slow && !does_the_rest(c, course, peer)
		                        : growth * 2 < whole || growth <= 0)
			continue;
		if (!course->is_new_work)
			share.time = course->usual + (msec)((double)(share.time - share.usual) *
			                                    (double)whole / (double)growth);
		sample_add(&course->all, peer->column.run, MAX(share.time, 0));
	}
}

/* False if the run says nothing of the alert. If the total is a member, it alone counts. */
static bool
follow(const struct comparison *c, const struct alert *alert, struct course *course)
{
	const struct member *head = NULL;

	VEC_EACH(point, &c->series->changes) {
		size_t count = course->members.count;

		if (point->alert_id != alert->id)
			continue;
		add_member(c, course, point);
		if (!point->key && count == course->members.count && !c->total.holder)
			return false;
	}
	VEC_EACH(member, &course->members)
		head = !member->subject.key || (course->members.count == 1 && !course->is_new_work)
		               ? member
		               : head;
	if (head) {
		course->usual = head->usual;
		course->slow = head->slow;
		course->worst = head->worst;
		comparison_readings(c, &head->subject, &course->all);
		comparison_learned(c, &head->subject, &course->healthy);
	} else {
		pool_members(c, course);
		course->healthy = course->all;
		course->healthy.count =
			course->is_new_work ? 0
					    : sample_count_before(&course->all, alert->first_run);
	}
	return sample_count_before(&course->all, c->event->number) < course->all.count;
}

/* The present time of what the alert names. */
static msec
current_time(const struct comparison *c, const struct alert *alert, const struct course *course)
{
	const struct sample *sample = &course->all;
	struct sample own;
	msec time;

	if (alert->key && course->members.count > 1) {
		struct subject named = comparison_subject(c, alert->key);

		comparison_readings(c, &named, &own);
		sample = own.count ? &own : sample;
	}
	time = sample_latest(sample);
	return alert->key ? time : MAX(msec_max(alert->usual, 0) + time - course->usual, 0);
}

/* True if it is worse than ever. */
static bool
find_new_level(struct hearing *hearing, const struct alert *alert, const struct course *course)
{
	const struct comparison *c = hearing->c;
	struct sample sample = course->all;
	struct finding found;
	bool worse;

	sample_drop_before(&sample, MAX(course->level_run, alert->first_run));
	worse = finding_confirm(c, &sample, 1, FEWEST_READINGS, 1, alert->opened_run, &found);
	if (!worse &&
	    !finding_confirm(c, &sample, -1, FEWEST_READINGS, 1, alert->opened_run, &found))
		return false;
	VEC_EACH(member, &course->members) {
		struct finding own;

		comparison_readings(c, &member->subject, &sample);
		own = finding_at(c, &sample, found.first_run);
		own.before = member->slow;
		if (own.length > 0)
			alerting_add_change(hearing, &member->subject, own,
			                    own.critical ? own.after - own.before : 0, alert);
	}
	return worse && thresholds_reached(found.after - course->worst, course->worst,
	                                   c->series->policy->thresholds);
}

static void
resolve(struct hearing *hearing, struct alert *alert, int64_t first_good_run)
{
	alert->closed_run = hearing->c->event->number;
	alert->last_slow_run = first_good_run - 1;
	announce(hearing, alert, ACTION_RESOLVED);
}

static void
note_present(struct hearing *hearing, struct alert *alert, msec current, struct symptom symptom)
{
	struct transition *t = hearing->t;

	alert->current = current;
	alert->current_run = hearing->c->event->number;
	*VEC_PUSH(hearing->c->arena, &hearing->symptoms) = symptom;
	*VEC_PUSH(hearing->c->arena, &t->updates) = (struct alert_update){
		(size_t)(alert - t->next.alerts.items),
		.is_slow = symptom_is_slow(&symptom, hearing->c->series->policy->thresholds)};
}

/* One with no members is about a budget alone. */
static void
review_budget(struct hearing *hearing, struct alert *alert)
{
	struct sample sample;
	size_t within = budgets_streak(hearing->c, alert->key, false, alert->opened_run, &sample);

	if (sample_count_before(&sample, hearing->c->event->number) == sample.count)
		return;
	note_present(hearing, alert, sample_latest(&sample),
	             (struct symptom){alert, .over_budget = within == 0});
	if (within >= FEWEST_READINGS)
		resolve(hearing, alert, sample.items[sample.count - within].run);
}

static void
review_level(struct hearing *hearing, struct alert *alert)
{
	const struct comparison *c = hearing->c;
	struct course *course = ARENA_NEW(c->arena, struct course);
	const struct sample *all = &course->all;
	struct sample durations;
	size_t back, over;

	if (!follow(c, alert, course)) {
		/* No run will ever again be like those that an earlier release merged or cut short.
		 */
		if (!alert->key && alert->opened_run < c->named_since &&
		    c->event->number >= MAX(c->named_since, alert->current_run) + SETTLED_READINGS)
			resolve(hearing, alert, c->named_since);
		return;
	}
	over = alert->key ? budgets_streak(c, alert->key, true, 0, &durations) : 0;
	note_present(
		hearing, alert, current_time(c, alert, course),
		(struct symptom){alert, course->usual, all->items[all->count - 1].time, over > 0});
	back = over ? 0
	            : finding_recovery(c, all, &course->healthy, course->usual, course->slow,
	                               alert->opened_run);
	if (back > 0)
		resolve(hearing, alert, all->items[all->count - back].run);
	else if (find_new_level(hearing, alert, course))
		announce(hearing, alert, ACTION_WORSENED);
}

/* A person has said that it does not matter, or has pinned runs that are mostly from its time. */
static bool
is_overruled(const struct series *series, const struct alert *alert)
{
	const struct tracks *pinned = series->pinned;

	return (alert->key && any_pattern_matches(&series->policy->ignored_steps, alert->key)) ||
	       (pinned && pinned->column_count > 0 && alert_has_changes(alert, &series->changes) &&
	        pinned->columns[(pinned->column_count - 1) / 2].run >= alert->first_run);
}

void
alerting_review(struct hearing *hearing)
{
	const struct series *series = hearing->c->series;

	VEC_EACH(alert, &hearing->t->next.alerts) {
		if (!alert_is_live(alert))
			continue;
		if (is_overruled(series, alert))
			resolve(hearing, alert, alert->first_run);
		else if (alert_has_changes(alert, &series->changes))
			review_level(hearing, alert);
		else
			review_budget(hearing, alert);
	}
}
