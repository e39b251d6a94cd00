/* What `show` says: how a run ended, its timeline, and its longest steps and waits. */
#include "core/base/map.h"
#include "core/report/content.h"

enum {
	TIMELINE_CRITICAL_ROWS = 12,
	TIMELINE_OTHER_ROWS = 5,
	/* A step is drawn if its own time is this fraction of the longest. */
	TIMELINE_DIVISOR = 50,
	/* An outermost parent on the critical path is drawn if it is this fraction of the run. */
	STAGE_DIVISOR = 10,
	WIDEST_BAR = 40,
	MOST_LONGEST = 8,
	MOST_WAITS = 5,
	MOST_NOTES = 5,
};

static const char *
describe_steps(struct page *page, const struct run *run)
{
	size_t counts[STEP_OUTCOME_COUNT] = {0}, work = 0, background = 0;
	const char *text;

	VEC_EACH(step, &run->steps) {
		background += step->background && !step->group;
		if (!step->background && !step->group) {
			counts[step->outcome]++;
			work++;
		}
	}
	text = text_count(page->arena, work, "step");
	for (enum step_outcome outcome = STEP_FAILED; outcome < STEP_OUTCOME_COUNT; outcome++) {
		if (counts[outcome] > 0)
			text = arena_printf(page->arena, "%s, %zu %s", text, counts[outcome],
			                    step_outcome_name(outcome));
	}
	return background ? arena_printf(page->arena, "%s, and %zu periodic", text, background)
	                  : text;
}

static void
put_headline(struct page *page, const struct show_report *report)
{
	static const char *const verbs[] = {[RUN_OK] = "took",
	                                    [RUN_FAILED] = "failed after",
	                                    [RUN_INCOMPLETE] = "breaks off after"};
	const struct run *run = report->profile->run;
	const char *time = "has no clock", *about = run->format;

	if (run->steps.count == 0 && run->outcome == RUN_OK)
		time = "had nothing to do";
	else if (msec_known(run->duration))
		time = arena_printf(page->arena, "%s %s", verbs[run->outcome],
		                    msec_format(run->duration).text);
	page_headline(
		page, run->outcome == RUN_OK ? TONE_GOOD : TONE_BAD, run_outcome_name(run->outcome),
		arena_printf(page->arena, "%s %s: %s%s", report->name, time,
	                     describe_steps(page, run), phrase_unnamed(page, report->profile)));
	if (run->title)
		about = arena_printf(page->arena, "%s, %s", about, run->title);
	if (run->kind != RUN_DEPLOYMENT)
		about = arena_printf(page->arena, "%s (%s)", about, run_kind_name(run->kind));
	if (msec_known(run->started_at))
		about = arena_printf(page->arena, "%s, started %s", about,
		                     msec_format_date(run->started_at / SECOND * SECOND).text);
	if (report->runs_in_file > 1)
		about = arena_printf(page->arena, "%s; the log holds %zu runs", about,
		                     report->runs_in_file);
	page_paragraph(page, TONE_FAINT, about);
}

struct axis {
	size_t columns;
	msec length;
};

static void
draw(const struct axis *axis, char *bar, msec from, msec to, char ink)
{
	msec columns = (msec)axis->columns;
	msec first = MIN(MAX(from, 0) * columns / axis->length, columns - 1);
	msec end = MIN((to * columns + axis->length / 2) / axis->length, columns);

	memset(bar + first, ink, (size_t)MAX(end - first, 1));
}

static const char *
draw_step(struct page *page, const struct axis *axis, const struct step *step, bool critical)
{
	char *bar = arena_printf(page->arena, "|%*s|", (int)axis->columns, "");

	if (step->wait > 0)
		draw(axis, bar + 1, step->start - step->wait, step->start, '.');
	draw(axis, bar + 1, step->start, step_end(step), critical ? '#' : '=');
	return bar;
}

/* Marks the longest steps on the critical path and off it, those that failed, and the stages. */
static bool *
choose_timeline_steps(struct page *page, const struct profile *profile)
{
	bool *chosen = ARENA_ARRAY(page->arena, bool, profile->run->steps.count);
	size_t room[] = {TIMELINE_OTHER_ROWS, TIMELINE_CRITICAL_ROWS};

	VEC_EACH(step, &profile->longest) {
		const struct timing *timing = &profile->timings[*step];

		if (timing->own <
		    profile->timings[profile->longest.items[0]].own / TIMELINE_DIVISOR)
			break;
		chosen[*step] = room[timing->critical] > 0;
		room[timing->critical] -= chosen[*step];
	}
	VEC_EACH(wait, &profile->waits)
		chosen[wait->step] |= wait == profile->waits.items &&
		                      wait->time > profile->run->duration / STAGE_DIVISOR;
	for (size_t i = 0; i < MIN(profile->root_causes.count, TIMELINE_OTHER_ROWS); i++)
		chosen[profile->root_causes.items[i]] |=
			profile->timings[profile->root_causes.items[i]].own > 0;
	VEC_EACH(index, &profile->critical_path) {
		const struct step *step = &profile->run->steps.items[*index];

		chosen[*index] |= step->parent == NO_STEP && !profile->timings[*index].leaf &&
		                  step->duration > profile->run->duration / STAGE_DIVISOR;
	}
	return chosen;
}

/* Adds those that begin from `from` until before `to`, in order. */
static void
add_blanks(struct page *page, struct table *table, const struct axis *axis,
           const struct profile *profile, msec from, msec to)
{
	const struct blank *blank;

	while ((blank = next_shown_blank(profile, from, to))) {
		char *bar = arena_printf(page->arena, "|%*s|", (int)axis->columns, "");
		struct row *row = table_add(page, table, msec_format(blank->to - blank->from).text,
		                            phrase_blank_name(page, profile->run, blank));

		draw(axis, bar + 1, blank->from, blank->to, '?');
		row->cells[0] = bar;
		row->key_is_prose = true;
		row->tone = TONE_WARNING;
		from = blank->to;
	}
}

/* The rows so far that a step may be indented under, outermost first. */
struct outline {
	int32_t steps[RUN_MAX_DEPTH + 1];
	int depth;
};

static bool
is_inside(const struct run *run, const struct step *step, int32_t outer)
{
	while (step->parent > outer)
		step = &run->steps.items[step->parent];
	return step->parent == outer;
}

static const char *
indent_key(struct page *page, struct outline *outline, const struct run *run,
           const struct step *step)
{
	while (outline->depth > 0 && !is_inside(run, step, outline->steps[outline->depth - 1]))
		outline->depth--;
	outline->steps[outline->depth++] = (int32_t)(step - run->steps.items);
	return arena_printf(page->arena, "%*s%s", 2 * (outline->depth - 1), "", step->key);
}

static void
put_timeline(struct page *page, const struct profile *profile)
{
	const struct run *run = profile->run;
	size_t width = page->style->width, timed = 0, drawn = 0;
	struct axis axis = {width ? MIN(MAX(width / 3, 10), WIDEST_BAR) : WIDEST_BAR,
	                    run->duration};
	struct table table = {.title = "Timeline", .chart = true};
	const bool *chosen = choose_timeline_steps(page, profile);
	struct outline outline = {0};
	bool waits = false;
	msec reached = 0;

	if (profile->critical_path.count == 0 || axis.length <= 0)
		return;
	VEC_EACH(step, &run->steps) {
		bool critical = profile_timing(profile, step)->critical;
		struct row *row;

		if (step->background || step->group || !msec_known(step_end(step)))
			continue;
		timed++;
		if (!chosen[step - run->steps.items] && !page->style->all_steps)
			continue;
		add_blanks(page, &table, &axis, profile, reached, step->start);
		reached = MAX(reached, step->start);
		drawn++;
		row = table_add(page, &table, phrase_duration(page, step),
		                indent_key(page, &outline, run, step));
		row->cells[0] = draw_step(page, &axis, step, critical);
		row->tone = critical ? TONE_STRONG : TONE_PLAIN;
		waits |= step->wait > 0;
	}
	add_blanks(page, &table, &axis, profile, reached, run->duration);
	table.headings[0] = arena_printf(page->arena, "0%*s", (int)axis.columns + 1,
	                                 msec_format(axis.length).text);
	table.footnote = arena_printf(
		page->arena, "# critical path%s   = other work%s%s   %zu of %s",
		profile->path_inferred ? " (inferred from timing)" : "",
		waits ? "   . waiting" : "", drawn < table.rows.count ? "   ? no name" : "", drawn,
		text_count(page->arena, timed, "step"));
	page_table(page, &table);
}

static void
add_long_step(struct page *page, struct table *table, const struct profile *profile, int32_t index)
{
	const struct step *step = &profile->run->steps.items[index];
	const struct timing *timing = &profile->timings[index];
	const char *place = phrase_place(page, profile->run, step);
	struct row *row = table_add(page, table,
	                            timing->leaf ? phrase_duration(page, step)
	                                         : msec_format(timing->own).text,
	                            step->key);

	if (!timing->leaf)
		row_remark(page, row, "%s with the steps in it", phrase_duration(page, step));
	if (step->outcome != STEP_OK)
		row_remark(page, row, "%s", step_outcome_name(step->outcome));
	if (step->attempts > 1)
		row_remark(page, row, "%u attempts", step->attempts);
	if (step->manual)
		row_remark(page, row, "waiting for a person");
	else if (timing->critical)
		row_remark(page, row, "critical");
	else if (step_end(step) > profile->run->duration + step->resolution &&
	         msec_known(profile->run->duration))
		row_remark(page, row, "went on after the run ended");
	else if (timing->slack >= SECOND)
		row_remark(page, row, "%s", phrase_slack(page, timing));
	if (place)
		row_remark(page, row, "%s", place);
}

static void
put_longest(struct page *page, const struct profile *profile)
{
	struct table table = {.title = "Longest steps"};

	VEC_EACH(step, &profile->longest) {
		if (table_is_full(page, &table, MOST_LONGEST, profile->longest.count))
			break;
		add_long_step(page, &table, profile, *step);
	}
	page_table(page, &table);
}

static void
put_waits(struct page *page, const struct profile *profile)
{
	const struct step *steps = profile->run->steps.items;
	struct table table = {.title = "Longest waits"};

	VEC_EACH(wait, &profile->waits) {
		struct row *row;

		if (table_is_full(page, &table, MOST_WAITS, profile->waits.count))
			break;
		row = table_add(page, &table, msec_format(wait->time).text, steps[wait->step].key);
		if (steps[wait->step].duration > 0 ||
		    (steps[wait->step].duration == 0 && wait->blocker != NO_STEP))
			row_remark(page, row, "then worked %s",
			           phrase_duration(page, &steps[wait->step]));
		if (msec_known(wait->held))
			row_remark(page, row, "%s held the lock for %s", steps[wait->blocker].key,
			           msec_format(wait->held).text);
		else if (wait->blocker != NO_STEP)
			row_remark(page, row, "needed %s", steps[wait->blocker].key);
	}
	page_table(page, &table);
}

/* Recovered failures cost time, and nothing else in the report shows why. */
static void
put_retries(struct page *page, const struct run *run)
{
	struct table table = {.title = "Retried"};
	bool *noted = ARENA_ARRAY(page->arena, bool, run->steps.count);
	size_t total = 0;

	VEC_EACH(note, &run->notes) {
		if (note->step != NO_STEP)
			noted[note->step] = true;
	}
	VEC_EACH(step, &run->steps)
		total += step->attempts > 1 && step->outcome == STEP_OK && !step->background;
	VEC_EACH(step, &run->steps) {
		struct row *row;

		if (step->attempts <= 1 || step->outcome != STEP_OK || step->background)
			continue;
		if (table_is_full(page, &table, MOST_NOTES, total))
			break;
		row = table_add(page, &table, phrase_duration(page, step), step->key);
		row_remark(page, row, "%u attempts", step->attempts);
		if (step->error && !noted[step - run->steps.items])
			row_detail(page, row, "%s", step->error);
	}
	page_table(page, &table);
}

/* A note, and the other steps that have the same text, as after a cache miss. */
struct note_group {
	struct note first;
	size_t other_steps;
};

typedef VEC(struct note_group) group_list;

static int
compare_groups(const void *left, const void *right)
{
	const struct note *a = &((const struct note_group *)left)->first;
	const struct note *b = &((const struct note_group *)right)->first;

	if (a->count != b->count)
		return COMPARE(b->count, a->count);
	return a->line != b->line ? COMPARE(a->line, b->line) : strcmp(a->text, b->text);
}

static group_list
group_notes(struct page *page, const struct run *run)
{
	group_list groups = {.items =
	                             ARENA_ARRAY(page->arena, struct note_group, run->notes.count)};
	struct map by_text = {0};

	VEC_EACH(note, &run->notes) {
		void **slot = map_slot_borrowed(page->arena, &by_text, str_of(note->text));
		struct note_group *same = page->style->all_steps ? NULL : *slot;
		uint32_t count = MAX(note->count, 1);

		if (!same) {
			same = *slot = &groups.items[groups.count++];
			same->first = *note;
		} else {
			count += MIN(same->first.count, UINT32_MAX - count);
			same->other_steps += note->step != same->first.step;
			if (note->line > 0 && note->line < same->first.line)
				same->first = *note;
		}
		same->first.count = count;
	}
	VEC_SORT(&groups, compare_groups);
	return groups;
}

static void
put_notes(struct page *page, const struct run *run)
{
	struct table table = {.title = "Notes from the log"};
	group_list groups = group_notes(page, run);

	VEC_EACH(group, &groups) {
		const struct note *note = &group->first;
		struct row *row;

		if (table_is_full(page, &table, MOST_NOTES, groups.count))
			break;
		row = table_add(page, &table, arena_printf(page->arena, "%ux", note->count),
		                note->step == NO_STEP ? "the run"
		                                      : run->steps.items[note->step].key);
		if (note->line > 0)
			row_remark(page, row, "line %u", note->line);
		if (group->other_steps > 0)
			row_remark(page, row, "also in %s",
			           text_count(page->arena, group->other_steps, "other step"));
		row_detail(page, row, "%s", note->text);
	}
	page_table(page, &table);
}

void
content_show_lists(struct page *page, const struct profile *profile)
{
	content_blanks(page, profile);
	put_longest(page, profile);
	put_waits(page, profile);
	put_retries(page, profile->run);
	put_notes(page, profile->run);
}

void
content_show(struct page *page, const struct show_report *report)
{
	put_headline(page, report);
	content_what_if(page, report);
	content_root_causes(page, report->profile, NULL);
	put_timeline(page, report->profile);
	content_show_lists(page, report->profile);
}
