#include "parsers/formats/terraform/runs.h"

#include <stdlib.h>

/* Old TF_LOG stamps are local time with no zone, and zones are at least this far apart. */
#define ZONE_STEP (15 * MINUTE)

/* An apply begins at once after its plan, unless something else comes between them. */
#define PLAN_PAUSE MINUTE
/* An init that is followed by so long a silence prepared some other command. */
#define INIT_PAUSE (10 * MINUTE)
/* A clock is doubted only on the word of a step that took this long, unless it stands still. */
#define LEAST_TELLING_DURATION (5 * SECOND)

#define CONCISE_ADVICE                                                                             \
	"its total counts changes, but it shows none; apply without -concise, or with -json"

enum {
	MAX_UNITS = 10000
};

/* What the units of a run add up to. */
struct run_tally {
	enum run_outcome outcome;
	const char *error;
	size_t finished;
	bool blamed;
	bool builds;
	bool destroys;
	bool applies;
	bool plans;
	bool has_plan_end;
	bool has_work;
	bool past_init;
	bool has_init;
	bool hid_changes;
	bool out_of_order; /* a step's line is not where its time was stamped */
};

struct unit *
runs_unit(struct runs *runs, struct str name)
{
	struct arena *arena = runs->parse->arena;
	struct unit *unit = map_get(&runs->units, name);

	if (unit)
		return unit;
	unit = ARENA_NEW(arena, struct unit);
	unit->name = (struct str){arena_str(arena, name), name.len};
	*map_slot_borrowed(arena, &runs->units, unit->name) = unit;
	if (runs->units.count > MAX_UNITS)
		parse_fail(runs->parse, ERR_LIMIT, "it has more than %d Terragrunt units; split it",
		           MAX_UNITS);
	return unit;
}

struct str
runs_known_name(const struct runs *runs, struct str directory)
{
	struct str rest = str_first(directory, KEY_MAX_BYTES), above;

	while (str_starts(directory, "/") && str_take_until(&rest, "/", &above)) {
		if (rest.len > 0 && map_get(&runs->units, rest))
			return rest;
	}
	return directory;
}

/* Several units write here, and nothing says which wrote what. */
static bool
is_shared(const struct terraform_command *command, const struct unit *unit)
{
	return unit->name.len == 0 && command->roster.listed > 1;
}

static void
activate(struct runs *runs, struct unit *unit, struct stamp stamp)
{
	struct terraform_command *command = &runs->command;

	if (!command->draft) {
		command->draft = parse_begin_run(runs->parse);
		if (unit->wrapped && command->opening.kind == STAMP_NONE)
			command->opening = command->wrapper_opening;
		if (command->opening.kind == stamp.kind && stamp.kind != STAMP_NONE)
			draft_tick(command->draft, command->opening);
	}
	if (unit->active)
		return;
	unit->active = true;
	unit->ledger = (struct ledger){.draft = command->draft};
	unit->ledger.will_apply = command->verb == VERB_APPLY;
	unit->phases = phases_new();
	if (command->verb != VERB_UNKNOWN && unit->name.len == 0)
		phases_begin(&unit->phases, command->echo, command->verb == VERB_INIT);
	unit->trace = (struct trace){0};
	unit->trace_at = MSEC_UNKNOWN;
	unit->clock_known = unit->other_clock = false;
	*VEC_PUSH(runs->parse->arena, &command->units) = unit;
}

static bool
can_begin_run(enum terraform_event_kind kind)
{
	return kind != EVENT_NONE && kind != EVENT_ANSWERED && kind != EVENT_PROVISIONING &&
	       kind != EVENT_PLAN_ENDS && kind != EVENT_INTERRUPTED && kind != EVENT_ERROR;
}

static bool
is_off_trace_clock(struct unit *unit, struct stamp stamp)
{
	if (!unit->clock_known && msec_known(unit->trace_at) && stamp.kind != STAMP_NONE) {
		unit->clock_known = true;
		unit->other_clock = llabs(stamp.at - unit->trace_at) >= ZONE_STEP;
	}
	return unit->other_clock;
}

static void
warn_of_pause(struct draft *draft, const struct unit *unit, const struct terraform_event *event,
              msec at)
{
	msec pause = msec_sub(at, draft->end);

	if (event->kind == EVENT_START && unit->ledger.phase == PHASE_PLANNED &&
	    !unit->ledger.prompted && unit->name.len == 0 && pause > PLAN_PAUSE)
		draft_warn(
			draft,
			"the wall time includes %s between the plan and the first change; they may "
			"be two commands",
			msec_format(pause).text);
}

/* Terragrunt runs init again to read a unit's outputs, which begins nothing. */
static bool
begins_next_run(const struct runs *runs, const struct unit *unit,
                const struct terraform_event *event, msec at)
{
	if (!unit->active || is_shared(&runs->command, unit))
		return false;
	if (unit->name.len == 0 && phases_only_init(&unit->phases) && event->kind != EVENT_NONE)
		return msec_known(unit->phases.init_end.at) && event->kind != EVENT_ERROR &&
		       (event->kind == EVENT_INIT_BEGINS ||
		        msec_sub(at, unit->phases.init_end.at) > INIT_PAUSE);
	if (event->kind == EVENT_INIT_BEGINS)
		return unit->name.len == 0 && unit->ledger.retries == 0 &&
		       (unit->ledger.phase != PHASE_NEW || unit->ledger.errored);
	return ledger_is_over(&unit->ledger, event);
}

/* Other programs go on writing "Error:" when Terraform has ended. */
static bool
is_foreign_error(const struct unit *unit, const struct terraform_event *event)
{
	return event->kind == EVENT_ERROR &&
	       (unit->ledger.phase >= PHASE_PLAN_ENDED || unit->ledger.errored ||
	        (phases_only_init(&unit->phases) && unit->phases.init_end.line > 0));
}

void
runs_record(struct runs *runs, struct unit *unit, struct terraform_event *event, struct stamp stamp)
{
	bool marks_phase_only = event->kind == EVENT_INIT_BEGINS ||
	                        event->kind == EVENT_INIT_ENDS || event->kind == EVENT_ANSWERED;

	if (event->kind == EVENT_UNREADABLE) {
		runs->command.unreadable++;
		return;
	}
	if (runs->command.roster.summarised || begins_next_run(runs, unit, event, stamp.at))
		runs_end(runs);
	if (!unit->active && !can_begin_run(event->kind))
		return;
	activate(runs, unit, stamp);
	if (is_foreign_error(unit, event)) {
		diagnostic_begin(&unit->ledger.diagnostic, runs->command.draft);
		return;
	}
	runs->command.draft->last_line = event->line;
	runs->command.draft->removes |=
		event->action == ACTION_DESTROY &&
		(event->kind == EVENT_APPLIED || event->kind == EVENT_NO_CHANGES);
	if (is_off_trace_clock(unit, stamp))
		stamp = NO_STAMP;
	warn_of_pause(runs->command.draft, unit, event, stamp.at);
	event->at = marks_phase_only && !unit->wrapped ? draft_clock(runs->command.draft, stamp)
	                                               : draft_tick(runs->command.draft, stamp);
	if (unit->ledger.phase < PHASE_APPLYING)
		phases_record(&unit->phases, event);
	ledger_record(&unit->ledger, event);
}

void
runs_trace(struct runs *runs, struct unit *unit, struct str message, struct stamp stamp,
           uint32_t line)
{
	struct terraform_command *command = &runs->command;

	if (command->roster.summarised)
		runs_end(runs);
	if (unit->active && trace_is_banner(message) && !is_shared(command, unit)) {
		bool worked = unit->trace.walks.count > 0 || unit->ledger.phase != PHASE_NEW;

		/* Terragrunt runs init before a unit, and output after it. */
		if (unit->name.len == 0)
			runs_end(runs);
		else if (!worked)
			unit->trace = (struct trace){0};
	}
	if (!command->draft && unit->name.len == 0)
		command->opening = NO_STAMP;
	activate(runs, unit, stamp);
	unit->trace_at = draft_tick(command->draft, stamp);
	phases_begin(&unit->phases, (struct milestone){unit->trace_at, line}, false);
	trace_message(runs->parse, &unit->trace, message, unit->trace_at, line);
}

/* Absolute paths begin with a checkout's place, which is no part of a unit's identity. */
static size_t
common_directory(const struct terraform_command *command)
{
	struct str common = {0};
	size_t count = 0;

	VEC_EACH(item, &command->units) {
		struct str name = (*item)->name, last;

		if (!str_starts(name, "/"))
			continue;
		if (count++ == 0)
			common = name;
		while (!(str_same(common, str_first(name, common.len)) &&
		         (name.len == common.len || name.data[common.len] == '/')))
			str_take_last(&common, "/", &last);
	}
	if (count == 1 && command->roster.listed > 1) {
		struct str last;

		str_take_last(&common, "/", &last);
	}
	return common.len + 1;
}

static bool
hides_changes(const struct ledger *ledger)
{
	return ledger->announced > 0 && ledger->completed == 0 && ledger->running == 0;
}

static void
warn_of_unit(const struct terraform_command *command, const struct unit *unit)
{
	const struct ledger *ledger = &unit->ledger;

	if (hides_changes(ledger))
		draft_warn(command->draft, CONCISE_ADVICE);
	else if (ledger->phase == PHASE_APPLIED && ledger->completed < ledger->announced)
		draft_warn(command->draft,
		           "the log shows only %lld of the %lld changes in its total",
		           (long long)ledger->completed, (long long)ledger->announced);
	else if (ledger_exceeds_total(ledger))
		draft_warn(command->draft,
		           "the log shows %lld changes, but its total counts %lld; it may hold "
		           "parts of several commands",
		           (long long)ledger->completed, (long long)ledger->announced);
	if (ledger->running > 0 && ledger_outcome(ledger) == RUN_INCOMPLETE)
		draft_warn(command->draft, "it ends with no total and no error: it was cut off or "
		                           "killed, or its errors went to stderr (add 2>&1)");
	if (is_shared(command, unit) && ledger->operations.count > 0)
		draft_warn(command->draft,
		           "the lines of %zu Terragrunt units have no prefix, so equal "
		           "addresses cannot be told apart",
		           command->roster.listed);
}

static void
close_unit(const struct terraform_command *command, struct unit *unit, struct str name,
           struct run_tally *tally)
{
	struct ledger *ledger = &unit->ledger;
	enum run_outcome outcome;
	bool only_init = phases_only_init(&unit->phases) && !ledger->errored;

	trace_close(&unit->trace, ledger, &unit->phases);
	/* A trace has no total, and repeats what the other forms say. */
	if (msec_known(unit->trace_at))
		ledger->uncounted = ledger->completed;
	outcome = only_init && unit->phases.init_end.line > 0 ? RUN_OK : ledger_outcome(ledger);
	warn_of_unit(command, unit);
	tally->hid_changes |= hides_changes(ledger);
	tally->has_init |= unit->phases.init_end.line > 0;
	tally->out_of_order |= msec_known(unit->trace_at) || ledger->retries > 0;
	ledger_close(ledger, outcome, name);
	phases_write(&unit->phases, ledger, outcome, name);
	unit->active = false;
	if (only_init && outcome == RUN_OK)
		return;
	tally->past_init |= !only_init;
	if (tally->outcome != RUN_FAILED && outcome != RUN_OK)
		tally->outcome = outcome;
	if (outcome == RUN_FAILED && !tally->error)
		tally->error = ledger->error;
	tally->finished += outcome == RUN_OK ? MAX(ledger->totals, 1) : 0;
	tally->blamed |= ledger->error_has_step;
	tally->builds |= ledger->builds;
	tally->destroys |= ledger->destroys;
	tally->applies |= ledger->phase == PHASE_APPLYING || ledger->phase == PHASE_APPLIED ||
	                  (ledger->will_apply && ledger->phase != PHASE_PLAN_ENDED);
	tally->plans |= unit->trace.is_plan ||
	                (outcome == RUN_OK && ledger_is_plan(ledger) && !ledger->no_changes);
	tally->has_plan_end |= unit->trace.is_plan || ledger->phase == PHASE_PLAN_ENDED;
	tally->has_work |= ledger->operations.count > 0 && !ledger->no_changes;
}

/* All units run one command, so beside one that applies, a plan is an apply that was cut off. */
static void
share_verb(const struct terraform_command *command)
{
	bool applies = false;

	VEC_EACH(unit, &command->units)
		applies |= (*unit)->ledger.phase == PHASE_APPLYING ||
		           (*unit)->ledger.phase == PHASE_APPLIED;
	VEC_EACH(unit, &command->units)
		(*unit)->ledger.will_apply |= applies && (*unit)->name.len > 0;
}

/* Terragrunt's own account is a check on what its units have shown. */
static void
check_against_wrapper(const struct terraform_command *command, const struct run_tally *tally)
{
	const struct roster *roster = &command->roster;
	struct draft *draft = command->draft;
	bool counted = roster->succeeded + roster->failed > 0;
	size_t expected = counted ? (size_t)roster->succeeded : roster->listed;
	bool units_missing = tally->past_init && tally->finished < expected;

	if (counted && roster->failed == 0 && draft->outcome == RUN_FAILED) {
		draft_warn(draft, "Terragrunt's summary counts no failed unit; it may have been "
		                  "told to ignore the error");
	} else if (roster->failed > 0 || (command->wrapper_gave_up && tally->applies) ||
	           (command->wrapper_error && !counted &&
	            (draft->outcome != RUN_OK || units_missing))) {
		draft->outcome = RUN_FAILED;
	} else if (units_missing && draft->outcome != RUN_FAILED) {
		draft->outcome = RUN_INCOMPLETE;
		draft_warn(draft,
		           "the log shows the end of only %zu of the %zu units in Terragrunt's %s",
		           tally->finished, expected, counted ? "summary" : "list");
	}
}

static void
settle_outcome(const struct terraform_command *command, const struct run_tally *tally)
{
	struct draft *draft = command->draft;

	draft->outcome = tally->outcome;
	check_against_wrapper(command, tally);
	if (draft->outcome == RUN_FAILED && !tally->blamed)
		draft->error = tally->error ? tally->error : command->wrapper_error;
	if (!draft->error && !tally->blamed && command->roster.failed > 0)
		draft->error = "Terragrunt's summary counts failed units";
}

static void
settle_kind(const struct terraform_command *command, const struct run_tally *tally)
{
	struct draft *draft = command->draft;

	if (!tally->past_init && draft->outcome != RUN_FAILED) {
		draft->kind = RUN_AUXILIARY;
		draft->title = "init";
		draft->preparatory = true;
		draft->dropped = draft->spans.count == 0;
	} else if (!tally->applies && (tally->plans || command->verb == VERB_PLAN)) {
		draft->kind = RUN_AUXILIARY;
		draft->title = "plan";
		if (!tally->has_plan_end && command->verb != VERB_PLAN)
			draft_warn(draft,
			           "it ends with the plan; if it was an apply, the log is cut off");
	} else if (tally->destroys && !tally->builds) {
		draft->kind = RUN_TEARDOWN;
		draft->title = "destroy";
	} else if (tally->applies) {
		draft->title = "apply";
	} else if (!tally->has_work) {
		draft->idle = true;
		draft->preparatory = draft->outcome == RUN_INCOMPLETE;
		draft->dropped = draft->preparatory && draft->spans.count == 0;
	}
}

/* A job that prints a finished log stamps all its lines at once. */
static void
drop_false_clock(struct draft *draft)
{
	msec first = MSEC_UNKNOWN, last = MSEC_UNKNOWN, longest = 0;

	VEC_EACH(item, &draft->spans) {
		const struct span *span = *item;

		if (span->once_unnamed)
			continue;
		first = msec_min(first, msec_min(span->start, span->end));
		last = msec_max(last, msec_max(span->start, span->end));
		if (msec_known(span->start) && msec_known(span->end))
			longest = msec_max(longest, span->printed);
	}
	if (longest < (last == first ? 2 * SECOND : LEAST_TELLING_DURATION) ||
	    2 * (last - first) >= longest)
		return;
	draft_warn(draft,
	           "its timestamps are ignored: they put a step of %s within %s, as when a "
	           "job prints a finished log",
	           msec_format(longest).text, msec_format(last - first).text);
	VEC_EACH(span, &draft->spans) {
		(*span)->start = (*span)->end = MSEC_UNKNOWN;
		(*span)->dropped |= (*span)->once_unnamed;
	}
	draft->date = draft->dated ? draft->start : MSEC_UNKNOWN;
	draft->start = draft->end = draft->resolution = MSEC_UNKNOWN;
}

void
runs_end(struct runs *runs)
{
	struct terraform_command *command = &runs->command;
	struct run_tally tally = {.outcome = RUN_OK};
	size_t common = common_directory(command);

	share_verb(command);
	VEC_EACH(unit, &command->units) {
		struct str name = (*unit)->name;

		close_unit(command, *unit, str_skip(name, str_starts(name, "/") ? common : 0),
		           &tally);
	}
	if (command->draft) {
		settle_outcome(command, &tally);
		settle_kind(command, &tally);
		drop_false_clock(command->draft);
		command->draft->stamped_live = !tally.out_of_order;
		runs->hid_changes |= tally.hid_changes;
		if (command->draft->idle && !command->draft->preparatory &&
		    !(command->draft->outcome == RUN_FAILED && tally.has_init))
			*VEC_PUSH(runs->parse->arena, &runs->checks) = command->draft;
		if (command->unreadable > 0)
			draft_warn(command->draft, "lines that could not be read: %zu",
			           command->unreadable);
		if (!msec_known(command->draft->start) && tally.has_work && tally.applies)
			draft_warn(command->draft,
			           "the log has no clock: durations are in whole seconds "
			           "and the wall time is unknown; -json has both");
	}
	*command = (struct terraform_command){0};
}

/* Beside a real run, "No changes" is a drift check and an error with no init is another command's.
 */
void
runs_finish(struct runs *runs)
{
	bool has_real_run = false, has_steps = false;

	runs_end(runs);
	VEC_EACH(item, &runs->parse->drafts) {
		const struct draft *draft = *item;

		has_real_run |= !draft->dropped && draft->kind != RUN_AUXILIARY && !draft->idle;
		has_steps |= draft->outcome == RUN_FAILED;
		VEC_EACH(span, &draft->spans)
			has_steps |= !(*span)->dropped && (*span)->outcome != STEP_SKIPPED;
	}
	VEC_EACH(draft, &runs->checks) {
		if (has_real_run)
			(*draft)->kind = RUN_AUXILIARY;
	}
	if (runs->hid_changes && !has_steps)
		parse_fail(runs->parse, ERR_INVALID, CONCISE_ADVICE);
}
