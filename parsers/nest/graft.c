#include "parsers/nest/graft.h"

#include "parsers/build.h"

/* For rounding, and for the clock of another machine. */
#define CLOCK_SLACK (5 * SECOND)

static struct tenant
tenant_of(const struct guest *guest, struct draft *draft)
{
	struct tenant tenant = {guest, draft, NULL,
	                        draft->first_line ? draft->first_line : UINT32_MAX,
	                        draft->last_line};

	VEC_EACH(span, &draft->spans) {
		/* A phase may begin at the shell's echo, which is the command's line. */
		if ((*span)->line > 0 && !(*span)->once_unnamed)
			tenant.first_line = MIN(tenant.first_line, (*span)->line);
		tenant.last_line = MAX(tenant.last_line, MAX((*span)->line, (*span)->end_line));
	}
	tenant.first_line = tenant.first_line == UINT32_MAX ? tenant.last_line : tenant.first_line;
	return tenant;
}

static int
compare_first_lines(const void *left, const void *right)
{
	const struct tenant *a = left, *b = right;

	return a->first_line != b->first_line ? COMPARE(a->first_line, b->first_line)
	                                      : COMPARE(a->order, b->order);
}

tenant_list
tenants_of(struct arena *arena, const guest_list *guests)
{
	tenant_list tenants = {0};

	VEC_EACH(guest, guests) {
		uint32_t reached = 0;

		VEC_EACH(draft, &(*guest)->parse.drafts) {
			struct tenant tenant = tenant_of(*guest, *draft);

			if ((*draft)->dropped || ((*guest)->parse.error.kind != ERR_NONE &&
			                          (*draft)->outcome != RUN_FAILED))
				continue;
			/* A tool's runs keep their order, even in a list that has the newest first.
			 */
			tenant.first_line = reached = MAX(tenant.first_line, reached);
			tenant.last_line = MAX(tenant.last_line, reached);
			tenant.order = tenants.count;
			*VEC_PUSH(arena, &tenants) = tenant;
		}
	}
	VEC_SORT(&tenants, compare_first_lines);
	return tenants;
}

bool
tenant_build(struct arena *arena, struct tenant *tenant)
{
	struct run *run;
	struct err err;

	if (build_run(arena, tenant->draft, &run, &err) < 0) {
		parse_fail(tenant->guest->parse.host, err.kind, "%s", err.text);
		return false;
	}
	tenant->run = run;
	return true;
}

void
graft_complaints(struct draft *draft, const guest_list *guests)
{
	VEC_EACH(guest, guests) {
		if ((*guest)->parse.error.kind != ERR_NONE)
			draft_warn(draft, "%s output is left out: %s", (*guest)->tool.format->name,
			           (*guest)->parse.error.text);
	}
}

/* A log that a job only prints, or one in another zone, is not on the job's clock. */
static bool
fits(const struct site *site, const struct draft *inner)
{
	return msec_known(site->from) && msec_known(inner->start) &&
	       inner->start >= site->from - CLOCK_SLACK &&
	       msec_max(inner->start, inner->end) <=
	               (msec_known(site->until) ? site->until + CLOCK_SLACK : site->from + DAY);
}

struct span *
graft_step(const struct site *site, const struct step *step, msec origin)
{
	struct draft *draft = site->draft;
	struct span *span = draft_add_span(draft, str_of(step->key), step->line);

	span->error = arena_strdup(draft->parse->arena, step->error);
	span->lock = arena_strdup(draft->parse->arena, step->lock);
	span->name = arena_strdup(draft->parse->arena, step->name);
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
	span->end_line = step->end_line;
	span->continuous = step->continuous;
	span->manual = step->manual;
	span->once_unnamed = step->once_unnamed;
	span->dropped = step->once_unnamed && site->embedded;
	if (!msec_known(site->until) && !step->background)
		draft->end = msec_max(draft->end, span->end);
	return span;
}

static bool
is_newly_read(const struct format *format)
{
	return format->forms[0]->bid && !format_is_original(format->name);
}

static void
copy_run(const struct site *site, const struct tenant *tenant, msec origin,
         struct findings *findings)
{
	const struct run *run = tenant->run;
	struct draft *draft = site->draft;
	size_t first = draft->spans.count;
	struct span **spans;

	findings->running.count = 0;
	VEC_EACH(step, &run->steps) {
		struct span *span = graft_step(site, step, origin);

		span->tool = tenant->guest->tool.format;
		span->parent = step->parent == NO_STEP
		                       ? site->parent
		                       : draft->spans.items[first + (size_t)step->parent];
		span->once_unnamed |=
			guest_reads_documents(tenant->guest) || is_newly_read(span->tool);
		span->dropped |= tenant->draft->command &&
		                 tenant->draft->command->index == step - run->steps.items;
		if (step->background || span->dropped)
			continue;
		findings->failed_step |= step->outcome == STEP_FAILED;
		if (step->outcome == STEP_UNFINISHED) {
			findings->unfinished_step = true;
			*VEC_PUSH(draft->parse->arena, &findings->running) = span;
		}
	}
	spans = run->steps.count > 0 ? draft->spans.items + first : NULL;
	for (size_t i = 0; spans && i < run->edges.count; i++)
		draft_add_edge(draft, spans[run->edges.items[i].step],
		               spans[run->edges.items[i].needs]);
	VEC_EACH(note, &run->notes) {
		struct span *span =
			note->step == NO_STEP || !spans ? site->parent : spans[note->step];

		draft_add_note(draft,
		               (struct span_note){span, NULL, msec_add(origin, note->at),
		                                  note->line, note->count},
		               str_of(note->text));
	}
	if (run->error)
		findings->error = arena_strdup(draft->parse->arena, run->error);
	findings->ended_well = run->outcome == RUN_OK;
}

static void
warn_of_run(const struct site *site, const struct run *run, bool placed)
{
	if (run->steps.count == 0 || site->embedded)
		return;
	VEC_EACH(warning, &run->warnings)
		draft_warn(site->draft, "%s: %s", run->format, *warning);
	if (!placed && msec_known(run->resolution))
		draft_warn(
			site->draft,
			"%s: its times from line %u are not on the %s's clock, so its steps have "
			"durations but no starts; --format %s shows its own timeline",
			run->format, run->steps.items[0].line,
			site->draft->parse->format->hosts ? "job" : "script", run->format);
}

struct lodging
graft(const struct site *site, const struct tenant *tenant, struct findings *findings)
{
	const struct run *run = tenant->run;
	struct lodging lodging = {.tool = tenant->guest->tool.format,
	                          .run = run,
	                          .command = site->parent,
	                          .first = site->draft->spans.count,
	                          .count = run->steps.count,
	                          .deploys = run->kind != RUN_AUXILIARY && !tenant->draft->idle &&
	                                     !tenant->draft->removes,
	                          .failed = run->outcome == RUN_FAILED,
	                          .placed = fits(site, tenant->draft)};

	copy_run(site, tenant, lodging.placed ? tenant->draft->start : MSEC_UNKNOWN, findings);
	warn_of_run(site, run, lodging.placed);
	return lodging;
}

/* The deployments of one tool. */
struct tool_use {
	size_t commands;
	size_t in_command; /* the latest */
	const struct lodging *latest;
};

static bool
is_retry(const struct lodging *lodging, const struct lodging *before)
{
	return before && before->failed &&
	       str_same(str_of(before->command ? before->command->key : NULL),
	                str_of(lodging->command ? lodging->command->key : NULL));
}

/* A tool's second deployment in one command, and each after it, is a command of its own. */
static void
scope_lodging(struct draft *draft, const struct lodging *lodging, size_t ordinal, bool by_command)
{
	struct span *own = NULL;

	if (ordinal > 1 && lodging->count > 0) {
		own = draft_add_span(draft,
		                     str_of(arena_printf(draft->parse->arena, "%s#%zu",
		                                         lodging->tool->name, ordinal)),
		                     draft->spans.items[lodging->first]->line);
		own->parent = lodging->command;
		own->scope = by_command ? own->parent : NULL;
		own->group = own->once_unnamed = true;
	}
	for (size_t i = 0; i < lodging->count && (own || by_command); i++) {
		struct span *span = draft->spans.items[lodging->first + i];
		bool outermost = !span->parent || !span->parent->tool;

		if (outermost && own)
			span->parent = own;
		span->scope = outermost ? span->parent : span->parent->scope;
		span->once_unnamed |= span->scope != NULL;
	}
}

void
graft_scope_keys(struct draft *draft, const lodging_list *lodgings)
{
	struct arena *scratch = arena_open();
	size_t *ordinals = ARENA_ARRAY(scratch, size_t, lodgings->count);
	struct map uses = {0};

	VEC_EACH(lodging, lodgings) {
		void **slot = map_slot_borrowed(scratch, &uses, str_of(lodging->tool->name));
		struct tool_use *use = *slot = *slot ? *slot : ARENA_NEW(scratch, struct tool_use);

		if (!lodging->deploys)
			continue;
		if (!is_retry(lodging, use->latest)) {
			use->in_command = use->latest && use->latest->command == lodging->command
			                          ? use->in_command + 1
			                          : 1;
			use->commands += use->in_command == 1;
		}
		ordinals[lodging - lodgings->items] = use->in_command;
		use->latest = lodging;
	}
	VEC_EACH(lodging, lodgings) {
		const struct tool_use *use = map_get(&uses, str_of(lodging->tool->name));

		scope_lodging(draft, lodging, ordinals[lodging - lodgings->items],
		              use->commands > 1);
	}
	arena_close(scratch);
}
