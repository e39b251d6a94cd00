/* Turns a playbook's tasks into spans: chooses the clock, the keys and the failures that count. */
#include "parsers/formats/ansible/playbook.h"

#include "parsers/jumps.h"

#define SUMMARY_RESOLUTION ((msec)10)

/* profile_tasks' clock wins, as no buffer delays it. It is set to the stamps if there are any. */
static msec
time_of(const struct playbook *playbook, struct task_moment moment)
{
	if (!playbook->profiled)
		return moment.stamp;
	if (!msec_known(moment.elapsed))
		return moment.stamp;
	return moment.elapsed + (msec_known(playbook->origin) ? playbook->origin : 0);
}

static void
write_extent(struct playbook *playbook)
{
	struct draft *draft = playbook->draft;
	struct task_moment end = playbook->latest;

	draft_clock(draft, playbook->first_stamp);
	if (!playbook->profiled) {
		draft->start = playbook->first_stamp.at;
		draft->end = end.stamp;
		draft->stamped_live = true;
		return;
	}
	draft->resolution = 1;
	draft->start = time_of(playbook, (struct task_moment){MSEC_UNKNOWN, 0});
	draft->end = time_of(playbook, end);
	if (!playbook->recapped ||
	    !msec_known(playbook->tasks.items[playbook->tasks.count - 1]->end.elapsed))
		draft->end = msec_max(draft->end, end.stamp);
}

static struct span *
span_of_play(struct draft *draft, struct play *play, struct map *batches)
{
	struct arena *arena = draft->parse->arena;
	void **slot;
	size_t *count;

	if (play->span)
		return play->span;
	slot = map_slot_borrowed(arena, batches, str_of(play->name));
	if (!*slot)
		*slot = ARENA_NEW(arena, size_t);
	count = *slot;
	play->span = draft_add_span(draft, str_of(play->name), play->line);
	play->span->group = true;
	if (++*count > 1)
		play->span->key = arena_printf(arena, "%s#%zu", play->name, *count);
	return play->span;
}

static void
write_tasks(struct playbook *playbook)
{
	struct draft *draft = playbook->draft;
	struct map batches = {0};

	for (size_t i = 0; i < playbook->tasks.count; i++) {
		struct task *task = playbook->tasks.items[i];
		struct span *play = task->play ? span_of_play(draft, task->play, &batches) : NULL;
		struct span *span = draft_add_span(draft, str_of(task->name), task->line);

		task->span = span;
		span->parent = play;
		if (play)
			span->key =
				arena_printf(draft->parse->arena, "%s / %s", play->key, span->key);
		span->start = time_of(playbook, task->start);
		span->end = time_of(playbook, task->end);
		span->end_line = i + 1 < playbook->tasks.count ? playbook->tasks.items[i + 1]->line
		                                               : draft->last_line;
		span->manual = task->asks;
		span->attempts += task->retries;
		if (i + 1 < playbook->tasks.count || playbook->recapped || msec_known(span->end))
			span->outcome = task->skipped && !task->worked ? STEP_SKIPPED : STEP_OK;
	}
}

static void
write_init(const struct playbook *playbook)
{
	const struct draft *draft = playbook->draft;
	struct span *span;

	if (!msec_known(playbook->echoed_at) || playbook->echoed_at >= draft->start)
		return;
	span = draft_add_span(playbook->draft, str_of("ansible (init)"), playbook->echo_line);
	span->start = playbook->echoed_at;
	span->end = draft->start;
	span->end_line = draft->first_line;
	span->outcome = STEP_OK;
	span->continuous = span->once_unnamed = true;
}

static struct str
describe(struct arena *arena, const struct failure *failure, const char *lead)
{
	return str_of(arena_printf(arena, "%s%s: %s", lead, failure->host->name,
	                           reason_text(arena, &failure->reason)));
}

/* The recap says which failures were fatal. Without it, those after which a host fell silent. */
static void
write_failures(struct playbook *playbook)
{
	struct draft *draft = playbook->draft;
	struct arena *arena = draft->parse->arena;
	bool blamed = false;

	VEC_EACH(item, &playbook->failures) {
		const struct failure *failure = *item;
		const struct host *host = failure->host;
		struct span *span = failure->task->span;
		struct span_note note = {span, .at = MSEC_UNKNOWN, .line = failure->line};
		bool last_word = !host->tallied && !failure->ignored && host->task == failure->task;

		if (!span)
			continue;
		if (failure->fatal || last_word) {
			if (span->outcome != STEP_FAILED)
				span_fail(draft, span, describe(arena, failure, ""));
			span->lower_bound = !msec_known(span->end);
			span->end = msec_known(span->end) ? span->end : draft->end;
			blamed = true;
		} else if (draft->notes.count < RUN_MAX_NOTES) {
			draft_add_note(draft, note,
			               describe(arena, failure,
			                        failure->ignored ? "ignored on " : "rescued on "));
		}
	}
	if (playbook->recapped && (blamed || playbook->recap.failures > 0))
		draft_fail(draft, str_of(blamed ? "" : "the recap counts failed hosts"));
	else if (playbook->error)
		draft_fail(draft, str_of(playbook->error));
}

/* A row can be given to a task only if no other has its name: rows are sorted, and sum batches. */
static void
write_summary(struct playbook *playbook)
{
	struct draft *draft = playbook->draft;
	struct map named = {0};
	struct span ambiguous;

	VEC_EACH(task, &playbook->tasks) {
		void **slot = map_slot_borrowed(draft->parse->arena, &named, str_of((*task)->name));

		*slot = *slot ? &ambiguous : (*task)->span;
	}
	VEC_EACH(row, &playbook->summary) {
		struct span *span = map_get(&named, str_of(row->name));

		if (!span || span == &ambiguous || msec_known(span->printed)) {
			span = draft_add_span(draft, str_of(row->name), row->line);
			span->outcome = STEP_OK;
		}
		span->printed = row->duration;
		span->printed_resolution = SUMMARY_RESOLUTION;
		span->lower_bound = false;
	}
	draft_warn(draft, "the durations are from profile_tasks' summary, which lists only the "
	                  "slowest tasks and adds up serial batches");
}

/* On a clock of whole seconds, many a real task looks like that. */
bool
playbook_holds_banners(const struct playbook *playbook)
{
	if (playbook->first_stamp.resolution >= SECOND)
		return playbook->answered > 0 && playbook->answered_now == playbook->answered;
	return playbook->answered_now * 2 > playbook->answered;
}

bool
playbook_lacks_tasks(const struct playbook *playbook)
{
	return playbook->recap.changed > playbook->shown.changed &&
	       (playbook->tasks.count > 0 || playbook->summary.count == 0);
}

/* The builder mends a jump that a task's times show, and names it. */
static bool
shows_jump(const struct playbook *playbook)
{
	VEC_EACH(task, &playbook->tasks) {
		if (msec_sub((*task)->start.stamp, (*task)->end.stamp) >= LEAST_JUMP)
			return true;
	}
	return false;
}

static void
warn_of_doubts(const struct playbook *playbook)
{
	struct draft *draft = playbook->draft;
	msec duration = msec_sub(draft->end, draft->start);

	if (playbook_lacks_tasks(playbook))
		draft_warn(draft,
		           "the recap counts %lld changes, but the log shows only %lld, so tasks "
		           "are missing",
		           (long long)playbook->recap.changed, (long long)playbook->shown.changed);
	else if (playbook->tasks.count == 0 && playbook->recap.ok > 0 &&
	         playbook->summary.count == 0)
		draft_warn(draft,
		           "the recap counts tasks, but none is shown; check display_ok_hosts");
	else if (playbook->tasks.count == 0 && playbook->summary.count == 0 && playbook->recapped)
		draft_warn(draft, "no task is shown; check that the plays matched hosts");
	if (playbook->tasks.count > 0 && !playbook->first_play)
		draft_warn(draft, "the log begins inside a play, so earlier tasks are missing");
	if (playbook->late_banners)
		draft_warn(draft,
		           "banners are printed late: hidden tasks are missing, and with the "
		           "free strategy a task's time is not its own");
	if (playbook->profiled || !msec_known(duration))
		return;
	if (playbook->clock_went_back && !shows_jump(playbook))
		draft_warn(draft, "the clock goes back during the run, so some times are wrong");
	if (playbook->answered > 1 && playbook_holds_banners(playbook) &&
	    (draft->resolution < SECOND || duration > (msec)playbook->answered * SECOND))
		draft_warn(draft,
		           "results have the times of their banners, so task times are not "
		           "to be trusted (hidden hosts, the free strategy, or a log printed "
		           "afterwards); enable profile_tasks");
}

/* The recap, the summary and profile_tasks' clock all count from the start of the command. */
void
playbook_append(struct playbook *playbook, const struct playbook *next)
{
	struct draft *draft = playbook->draft;
	struct arena *arena = draft->parse->arena;

	VEC_EACH(task, &next->tasks)
		*VEC_PUSH(arena, &playbook->tasks) = *task;
	VEC_EACH(failure, &next->failures)
		*VEC_PUSH(arena, &playbook->failures) = *failure;
	VEC_EACH(warning, &next->draft->warnings)
		draft_warn(draft, "%s", *warning);
	playbook->shown.ok += next->shown.ok;
	playbook->shown.perhaps_ok += next->shown.perhaps_ok;
	playbook->shown.changed += next->shown.changed;
	playbook->answered += next->answered;
	playbook->answered_now += next->answered_now;
	playbook->profiled |= next->profiled;
	playbook->late_banners |= next->late_banners;
	playbook->clock_went_back |= next->clock_went_back;
	playbook->origin = msec_min(playbook->origin, next->origin);
	playbook->latest.stamp = next->latest.stamp;
	playbook->latest.elapsed = msec_max(playbook->latest.elapsed, next->latest.elapsed);
	playbook->summary = next->summary;
	playbook->hosts = next->hosts;
	playbook->recap = next->recap;
	playbook->tallies = next->tallies;
	playbook->recapped = next->recapped;
	playbook->error = next->error;
	draft->printed = next->draft->printed;
	draft->last_line = next->draft->last_line;
	next->draft->dropped = true;
}

bool
playbook_write(struct playbook *playbook)
{
	struct draft *draft = playbook->draft;
	const struct task *last;

	playbook->profiled &= playbook->tasks.count > 0;
	write_extent(playbook);
	write_init(playbook);
	write_tasks(playbook);
	last = playbook->tasks.count ? playbook->tasks.items[playbook->tasks.count - 1] : NULL;
	/* A log that is cut inside the recap may have lost a failed host, or the last time. */
	if (playbook->recapped && playbook->tallies >= MIN(playbook->hosts.count, 1) &&
	    !playbook_lacks_tasks(playbook) &&
	    !(last && playbook->profiled && !msec_known(last->span->end)))
		draft->outcome = RUN_OK;
	write_failures(playbook);
	warn_of_doubts(playbook);
	if (msec_known(draft->start))
		return true;
	if (playbook->summary.count > 0)
		write_summary(playbook);
	return playbook->summary.count > 0 || !last;
}
