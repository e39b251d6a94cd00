#include "parsers/build.h"

#include <stdlib.h>

#include "core/base/text.h"
#include "core/model/series.h"
#include "parsers/format.h"
#include "parsers/jumps.h"
#include "parsers/secrets/redact.h"

/* Leaves room for the "#200000" of a repeated key. */
#define KEY_STEM_BYTES (KEY_MAX_BYTES - 16)

struct builder {
	struct arena *arena;
	struct arena *scratch;
	struct draft *draft;
	struct run *run;
	struct map repeats; /* for unique_key */
};

/* Settles the duration into `printed`, and its resolution into `printed_resolution`. */
static void
reconcile(struct span *span, msec clock_resolution)
{
	msec measured = msec_sub(span->end, span->start);

	if (!msec_known(span->resolution))
		span->resolution = msec_max(clock_resolution, 1);
	if (msec_known(measured)) {
		msec excess = msec_sub(measured, span->printed);
		bool finer_and_agrees = msec_known(excess) &&
		                        span->resolution < span->printed_resolution &&
		                        llabs(excess) <= span->printed_resolution;

		if (!msec_known(excess) || finer_and_agrees || (span->lower_bound && excess > 0)) {
			span->printed = MAX(measured, 0);
			span->printed_resolution = span->resolution;
		} else if (-excess > MAX(span->resolution, span->printed_resolution)) {
			/* The start line was held in a buffer and stamped late. */
			span->start = MSEC_UNKNOWN;
		}
	}
	if (!msec_known(span->start))
		span->start = msec_sub(span->end, span->printed);
}

static bool
takes_extent_of_children(const struct span *span)
{
	return span->group && !msec_known(span->start) && !msec_known(span->end) &&
	       !msec_known(span->printed);
}

static int
outcome_severity(enum step_outcome outcome)
{
	static const int severity[] = {[STEP_SKIPPED] = 0,
	                               [STEP_OK] = 1,
	                               [STEP_CANCELLED] = 2,
	                               [STEP_UNFINISHED] = 3,
	                               [STEP_FAILED] = 4};

	return severity[outcome];
}

static void
stretch_group(struct span *group, const struct span *child)
{
	if (child->background && !group->background)
		return;
	group->start = msec_min(group->start, child->start);
	group->end = msec_max(group->end, msec_add(child->start, child->printed));
	group->printed = msec_sub(group->end, group->start);
	if (msec_known(child->printed))
		group->printed_resolution =
			MAX(group->printed_resolution, child->printed_resolution);
	group->lower_bound |= child->lower_bound;
	if (outcome_severity(child->outcome) > outcome_severity(group->outcome))
		group->outcome = child->outcome;
}

/* Removes dropped spans, from the list and from the chains of parents. */
static int
prune(struct draft *draft, struct err *err)
{
	size_t kept = 0;

	VEC_EACH(item, &draft->spans) {
		struct span *span = *item;
		int depth = 1;

		for (struct span *up = span->parent; up; up = up->parent) {
			if (++depth > RUN_MAX_DEPTH)
				return err_set(err, ERR_LIMIT,
				               "the step at line %u is nested more than %d deep",
				               span->line, RUN_MAX_DEPTH);
		}
		while (span->parent && span->parent->dropped)
			span->parent = span->parent->parent;
		if (!span->dropped)
			draft->spans.items[kept++] = span;
	}
	draft->spans.count = kept;
	return 0;
}

static void
settle_times(struct builder *b)
{
	struct draft *draft = b->draft;
	bool *derived = ARENA_ARRAY(b->scratch, bool, draft->spans.count);
	bool own_end = msec_known(draft->end), own_start = msec_known(draft->start);

	for (size_t i = 0; i < draft->spans.count; i++) {
		struct span *span = draft->spans.items[i];

		span->index = (int32_t)i;
		derived[i] = takes_extent_of_children(span);
		if (derived[i]) {
			span->outcome = STEP_SKIPPED;
			span->printed_resolution = 1;
		}
		if (!own_end && !span->background)
			draft->end = msec_max(draft->end, msec_max(span->start, span->end));
	}
	VEC_EACH(item, &draft->spans) {
		struct span *span = *item;

		if (derived[span->index])
			continue;
		if (span->outcome == STEP_UNFINISHED) {
			span->lower_bound = true;
			if (!msec_known(span->end) && msec_known(span->start))
				span->end = draft->end;
		}
		reconcile(span, draft->resolution);
		if (!own_start && !span->background)
			draft->start = msec_min(draft->start, span->start);
		if (!own_end && !span->background)
			draft->end = msec_max(draft->end, msec_add(span->start, span->printed));
		for (struct span *up = span->parent; up && derived[up->index]; up = up->parent)
			stretch_group(up, span);
	}
}

/* A run begins no later than its first step, also when its first line was stamped late. */
static void
settle_extent(struct builder *b)
{
	struct draft *draft = b->draft;
	struct span whole = {.printed = draft->printed,
	                     .printed_resolution = SECOND,
	                     .resolution = MSEC_UNKNOWN};
	msec named_start = draft->start;

	VEC_EACH(span, &draft->spans) {
		if (!(*span)->background)
			draft->start = msec_min(draft->start, (*span)->start);
		if (!(*span)->background && !(*span)->once_unnamed)
			named_start = msec_min(named_start, (*span)->start);
	}
	b->run->widened = MIN(draft->widened + msec_max(msec_sub(named_start, draft->start), 0),
	                      MSEC_LONGEST);
	whole.start = draft->start;
	whole.end = draft->end;
	reconcile(&whole, draft->resolution);
	b->run->duration =
		msec_known(whole.printed) ? MIN(whole.printed, MSEC_LONGEST) : MSEC_UNKNOWN;
	if (draft->date >= 0)
		b->run->started_at = draft->date;
	if (!msec_known(draft->start))
		return;
	b->run->resolution = msec_max(draft->resolution, 1);
	if (draft->dated && draft->start >= 0)
		b->run->started_at = draft->start;
}

static int
compare_starts(const void *left, const void *right)
{
	const struct span *a = *(struct span *const *)left, *b = *(struct span *const *)right;

	if (msec_known(a->start) != msec_known(b->start))
		return msec_known(a->start) ? -1 : 1;
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->index, b->index);
}

static const char *
clean_name(struct builder *b, const char *name, size_t limit)
{
	return text_clean(b->arena, str_of(redact_key(b->scratch, name)), limit);
}

const char *
unique_key(struct arena *arena, struct arena *scratch, struct map *taken, const char *wanted)
{
	size_t *repeats = map_get(taken, str_of(wanted));
	const char *key = wanted,
		   *stem = repeats ? text_clean(scratch, str_of(wanted), KEY_STEM_BYTES) : NULL;

	while (repeats && map_get(taken, str_of(key)))
		key = arena_printf(arena, "%s#%zu", stem, ++*repeats + 1);
	*map_slot_borrowed(scratch, taken, str_of(key)) = ARENA_NEW(scratch, size_t);
	return key;
}

static const char *
key_for(struct builder *b, const struct span *span)
{
	const char *name = span->key[0] ? span->key : "-";

	if (span->scope && !span->scope->dropped)
		name = arena_printf(b->scratch, "%s" SCOPE_SEPARATOR "%s",
		                    b->run->steps.items[span->scope->index].key, name);
	name = clean_name(b, name, KEY_STEM_BYTES);
	return unique_key(b->arena, b->scratch, &b->repeats, name);
}

static msec
in_range(msec time)
{
	return msec_known(time) ? MIN(MAX(time, 0), MSEC_LONGEST) : MSEC_UNKNOWN;
}

/* All text passes here, so it is redacted even if a parser has not made an excerpt of it. */
static const char *
redact_or_null(struct arena *arena, const char *text, size_t limit)
{
	return text ? redact_text(arena, str_of(text), limit) : NULL;
}

static void
add_step(struct builder *b, struct span *span)
{
	struct step *step;

	if (span->index != NO_STEP)
		return;
	if (span->parent)
		add_step(b, span->parent);
	span->index = (int32_t)b->run->steps.count;
	step = run_add_step(b->arena, b->run, key_for(b, span));
	step->error = redact_or_null(b->arena, span->error, EXCERPT_MAX_BYTES);
	step->name = span->name ? clean_name(b, span->name, TEXT_MAX_BYTES) : NULL;
	step->lock = span->lock ? clean_name(b, span->lock, TEXT_MAX_BYTES) : NULL;
	step->start = in_range(msec_sub(span->start, b->draft->start));
	step->duration = in_range(span->printed);
	step->wait = in_range(span->wait);
	step->resolution = MAX(in_range(span->printed_resolution), 1);
	step->parent = span->parent ? span->parent->index : NO_STEP;
	step->attempts = span->attempts;
	step->line = span->line;
	step->source = b->run->sources.count ? span->source : 0;
	step->outcome = span->outcome;
	step->lower_bound = span->lower_bound && msec_known(step->duration);
	step->group = span->group;
	step->background = span->background;
	step->end_line = span->end_line == span->line ? 0 : span->end_line;
	step->continuous = span->continuous;
	step->manual = span->manual;
	step->once_unnamed = span->once_unnamed;
	if (span->tool) {
		step->tool = arena_strdup(b->arena, span->tool->name);
		step->key_version = span->tool->key_version;
	}
}

static void
add_links(struct builder *b)
{
	VEC_EACH(edge, &b->draft->edges) {
		if (!edge->span->dropped && !edge->needs->dropped)
			*VEC_PUSH(b->arena, &b->run->edges) =
				(struct edge){edge->span->index, edge->needs->index};
	}
	VEC_EACH(note, &b->draft->notes) {
		if (note->span && note->span->dropped)
			continue;
		*VEC_PUSH(b->arena, &b->run->notes) = (struct note){
			.text = arena_strdup(b->arena, note->text),
			.at = in_range(msec_sub(note->at, b->draft->start)),
			.step = note->span ? note->span->index : NO_STEP,
			.line = note->line,
			.count = note->count,
		};
	}
}

static void
add_warnings(struct builder *b, const text_list *warnings)
{
	VEC_EACH(warning, warnings)
		run_warn(b->arena, b->run, "%s",
		         redact_text(b->scratch, str_of(*warning), TEXT_MAX_BYTES));
}

static void
add_header(struct builder *b)
{
	const struct draft *draft = b->draft;

	b->run->key_version = draft->parse->format->key_version;
	b->run->naming = draft->names_nothing ? 0 : RUN_NAMING;
	b->run->first_line = draft->first_line;
	b->run->kind = draft->kind;
	b->run->outcome = draft->outcome;
	b->run->title = redact_or_null(b->arena, draft->title, TEXT_MAX_BYTES);
	b->run->error = redact_or_null(b->arena, draft->error, EXCERPT_MAX_BYTES);
	if (draft->commit)
		label_set(b->arena, &b->run->labels, LABEL_COMMIT,
		          clean_name(b, draft->commit, KEY_MAX_BYTES / 4));
	add_warnings(b, &draft->parse->warnings);
	add_warnings(b, &draft->warnings);
	if (draft->parse->sources.count < 2)
		return;
	VEC_EACH(source, &draft->parse->sources)
		*VEC_PUSH(b->arena, &b->run->sources) =
			redact_or_null(b->arena, *source, TEXT_MAX_BYTES);
}

int
build_run(struct arena *arena, struct draft *draft, struct run **built, struct err *err)
{
	struct run *run = *built = run_new(arena, draft->parse->format->name);
	struct builder b = {.arena = arena, .draft = draft, .run = run};

	if (prune(draft, err) < 0)
		return -1;
	b.scratch = arena_open();
	jumps_mend(b.scratch, draft);
	add_header(&b);
	settle_times(&b);
	settle_extent(&b);
	VEC_SORT(&draft->spans, compare_starts);
	VEC_EACH(span, &draft->spans)
		(*span)->index = NO_STEP;
	run->steps.items = ARENA_ARRAY(arena, struct step, draft->spans.count);
	run->steps.capacity = draft->spans.count;
	map_reserve(b.scratch, &b.repeats, draft->spans.count);
	VEC_EACH(span, &draft->spans)
		add_step(&b, *span);
	add_links(&b);
	arena_close(b.scratch);
	return 0;
}
