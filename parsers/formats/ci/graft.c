/* A run is built first, so that its keys and durations are those of the tool's log alone. */
#include "parsers/formats/ci/graft.h"

#include "parsers/build.h"

/* For rounding, and for the clock of another machine. */
#define CLOCK_SLACK (5 * SECOND)

/* A log that a job only prints, or one in another zone, is not on the job's clock. */
static bool
fits(const struct site *site, const struct draft *inner)
{
	return msec_known(site->from) && msec_known(inner->start) &&
	       inner->start >= site->from - CLOCK_SLACK &&
	       msec_max(inner->start, inner->end) <=
	               (msec_known(site->until) ? site->until + CLOCK_SLACK : site->from + DAY);
}

static struct span *
copy_step(const struct site *site, const struct step *step, msec origin)
{
	struct draft *draft = site->draft;
	struct span *span = draft_add_span(draft, str_of(step->key), step->line);

	span->error = arena_strdup(draft->parse->arena, step->error);
	span->lock = arena_strdup(draft->parse->arena, step->lock);
	span->start = msec_add(origin, step->start);
	span->end = msec_add(span->start, step->duration);
	span->printed = step->duration;
	span->resolution = span->printed_resolution = step->resolution;
	span->wait = step->wait;
	span->attempts = step->attempts;
	span->outcome = step->outcome;
	span->lower_bound = step->lower_bound;
	span->group = step->group;
	span->background = step->background;
	if (!msec_known(site->until) && !step->background)
		draft->end = msec_max(draft->end, span->end);
	return span;
}

static void
copy_run(struct arena *scratch, const struct site *site, const struct run *run, msec origin,
         struct findings *findings)
{
	struct span **spans = ARENA_ARRAY(scratch, struct span *, run->steps.count);

	findings->running.count = 0;
	for (size_t i = 0; i < run->steps.count; i++) {
		const struct step *step = &run->steps.items[i];

		spans[i] = copy_step(site, step, origin);
		spans[i]->parent = step->parent == NO_STEP ? site->parent : spans[step->parent];
		findings->failed_step |= step->outcome == STEP_FAILED && !step->background;
		if (step->outcome == STEP_UNFINISHED && !step->background) {
			findings->unfinished_step = true;
			*VEC_PUSH(site->draft->parse->arena, &findings->running) = spans[i];
		}
	}
	VEC_EACH(edge, &run->edges)
		draft_add_edge(site->draft, spans[edge->step], spans[edge->needs]);
	VEC_EACH(note, &run->notes) {
		struct span *span = note->step == NO_STEP ? site->parent : spans[note->step];

		draft_add_note(site->draft,
		               (struct span_note){span, NULL, msec_add(origin, note->at),
		                                  note->line, note->count},
		               str_of(note->text));
	}
	if (run->error)
		findings->error = arena_strdup(site->draft->parse->arena, run->error);
	findings->ended_well = run->outcome == RUN_OK;
}

static void
report(const struct site *site, const struct guest *guest, const struct err *err)
{
	if (err->kind == ERR_LIMIT)
		parse_fail(site->draft->parse, err->kind, "%s", err->text);
	else
		draft_warn(site->draft, "%s output is left out: %s", guest->format->name,
		           err->text);
}

static void
warn_of_run(const struct site *site, const char *tool, const struct run *run, bool placed)
{
	if (run->steps.count == 0)
		return;
	VEC_EACH(warning, &run->warnings)
		draft_warn(site->draft, "%s: %s", tool, *warning);
	if (!placed && msec_known(run->resolution))
		draft_warn(
			site->draft,
			"%s: its times from line %u are not on the job's clock, so its steps have "
			"durations but no starts; --format %s shows its own timeline",
			tool, run->steps.items[0].line, tool);
}

static void
graft_draft(const struct site *site, const struct guest *guest, struct draft *inner,
            struct findings *findings)
{
	struct arena *scratch = arena_open();
	struct run *run = run_new(scratch, guest->format->name);
	struct err err;

	if (build_run(scratch, inner, run, &err) < 0) {
		report(site, guest, &err);
	} else {
		bool placed = fits(site, inner);

		copy_run(scratch, site, run, placed ? inner->start : MSEC_UNKNOWN, findings);
		warn_of_run(site, guest->format->name, run, placed);
	}
	arena_close(scratch);
}

void
graft(const struct site *site, const struct guest *guest, struct findings *findings)
{
	if (!guest->state) {
		draft_warn(site->draft,
		           "a %s document that the job prints is left out; try --format %s",
		           guest->format->name, guest->format->name);
	} else if (guest->parse.error.kind != ERR_NONE) {
		report(site, guest, &guest->parse.error);
	} else {
		VEC_EACH(inner, &guest->parse.drafts) {
			if (!(*inner)->dropped && site->draft->parse->error.kind == ERR_NONE)
				graft_draft(site, guest, *inner, findings);
		}
	}
}
