#include "parsers/formats/terraform/ledger.h"

#include "core/base/clipped.h"

static struct str
key_of(struct clipped *key, const struct address *address, enum action action)
{
	static const char *const suffixes[ACTION_REPLACE + 1] = {
		[ACTION_DESTROY] = " (destroy)", [ACTION_REFRESH] = " (refresh)",
		[ACTION_OPEN] = " (open)",       [ACTION_RENEW] = " (renew)",
		[ACTION_CLOSE] = " (close)",
	};

	if (address->index.len == 0)
		return CLIPPED_JOIN(key, address->resource, str_of(suffixes[action]));
	return CLIPPED_JOIN(key, address->resource, str_of("["), address->index, str_of("]"),
	                    str_of(suffixes[action]));
}

static struct operation *
find(const struct ledger *ledger, const struct terraform_event *event, enum action action)
{
	struct clipped key;

	return map_get(&ledger->latest, key_of(&key, &event->address, action));
}

static bool
is_change(enum action action)
{
	return action == ACTION_APPLY || action == ACTION_DESTROY;
}

static struct operation *
add_operation(struct ledger *ledger, const struct terraform_event *event, enum action action)
{
	struct arena *arena = ledger->draft->parse->arena;
	struct operation *operation = ARENA_NEW(arena, struct operation);
	struct clipped key;

	operation->key = arena_str(arena, key_of(&key, &event->address, action));
	operation->block = arena_str(arena, str_first(event->address.local, KEY_MAX_BYTES));
	operation->action = action;
	operation->line = event->line;
	operation->once_unnamed = event->once_unnamed;
	operation->last_seen = MSEC_UNKNOWN;
	*map_slot_borrowed(arena, &ledger->latest, str_of(operation->key)) = operation;
	*VEC_PUSH(arena, &ledger->operations) = operation;
	if (ledger->operations.count > 2 * (size_t)RUN_MAX_STEPS)
		parse_fail(ledger->draft->parse, ERR_LIMIT,
		           "a run has more than %d steps; split the deployment", RUN_MAX_STEPS);
	ledger->builds |= action == ACTION_APPLY;
	ledger->destroys |= action == ACTION_DESTROY;
	return operation;
}

static struct span *
span_of(struct ledger *ledger, struct operation *operation, uint32_t line)
{
	if (!operation->span)
		operation->span = draft_add_span(ledger->draft, str_of(operation->key), line);
	return operation->span;
}

static void
set_running(struct ledger *ledger, struct operation *operation, bool running)
{
	ledger->running -= operation->running;
	operation->running = running;
	ledger->running += running;
}

static void
plan(struct ledger *ledger, const struct terraform_event *event, enum action action)
{
	if (!find(ledger, event, action))
		add_operation(ledger, event, action);
}

static struct operation *
begin(struct ledger *ledger, const struct terraform_event *event)
{
	struct operation *known = find(ledger, event, event->action), *operation = known;

	if (known && known->span && known->retry < ledger->retries) {
		known->span->attempts += known->span->outcome != STEP_OK;
		if (known->span->outcome == STEP_OK)
			known->span->start = MSEC_UNKNOWN;
		known->span->outcome = STEP_UNFINISHED;
		known->span->lower_bound = false;
		known->span->end = known->span->printed = MSEC_UNKNOWN;
	} else if (!known || known->span) {
		operation = add_operation(ledger, event, event->action);
		if (known)
			operation->older = known->running ? known : known->older;
	}
	span_of(ledger, operation, event->line);
	operation->retry = ledger->retries;
	operation->deposed = event->deposed;
	set_running(ledger, operation, true);
	if (is_change(event->action))
		ledger->phase = PHASE_APPLYING;
	else if (ledger->phase == PHASE_NEW)
		ledger->phase = PHASE_PREPARING;
	return operation;
}

static void
start(struct ledger *ledger, const struct terraform_event *event)
{
	struct operation *operation = begin(ledger, event);

	operation->span->start = msec_min(operation->span->start, event->at);
	operation->last_seen = event->at;
}

static void
progress(struct ledger *ledger, const struct terraform_event *event)
{
	struct operation *operation = find(ledger, event, event->action);

	if (!operation || !operation->span)
		operation = begin(ledger, event);
	if (!operation->running)
		return;
	operation->span->printed = msec_max(operation->span->printed, event->elapsed);
	operation->last_seen = event->at;
}

/* The one that is running, or else the one that began last or is planned; or NULL. */
static struct operation *
find_by_address(const struct ledger *ledger, const struct terraform_event *event)
{
	struct operation *best = NULL;

	for (enum action action = ACTION_APPLY; action <= ACTION_CLOSE; action++) {
		struct operation *operation = find(ledger, event, action);

		if (operation && (operation->running ||
		                  (operation->span && operation->span->outcome == STEP_FAILED)))
			return operation;
		if (!best && operation && operation->action != ACTION_REFRESH)
			best = operation;
	}
	return best;
}

static void
provision(const struct ledger *ledger, const struct terraform_event *event)
{
	struct operation *operation = msec_known(event->at) ? find_by_address(ledger, event) : NULL;

	if (operation && operation->running)
		operation->last_seen = event->at;
}

static void
end(struct ledger *ledger, const struct terraform_event *event)
{
	struct operation *operation = find(ledger, event, event->action);
	struct span *span;

	if (operation && !operation->running && operation->older) {
		struct operation *ended = operation;

		operation = ended->older;
		ended->older = operation->older;
	}
	if (!operation || !operation->running)
		operation = begin(ledger, event);
	set_running(ledger, operation, false);
	span = operation->span;
	span->end = event->at;
	span->end_line = event->line;
	span->printed =
		span->attempts > 1 && msec_known(span->start) ? MSEC_UNKNOWN : event->elapsed;
	span->outcome = event->kind == EVENT_COMPLETE ? STEP_OK : STEP_FAILED;
	if (event->kind == EVENT_COMPLETE && is_change(event->action)) {
		ledger->completed++;
		ledger->uncounted += event->address.mode == MODE_DATA;
	}
	/* Terraform prints its errors when all work has ended, so that was another program's. */
	if (ledger->errored && !ledger->error_is_sure) {
		ledger->errored = false;
		ledger->error = NULL;
	}
}

/* A failed operation has no end line: it lasted at least until it was last heard of. */
static void
stop(struct ledger *ledger, struct operation *operation, enum step_outcome outcome)
{
	struct span *span = span_of(ledger, operation, operation->line);

	if (operation->running) {
		span->end = operation->last_seen;
		span->lower_bound = true;
	}
	set_running(ledger, operation, false);
	span->outcome = outcome;
}

static void
blame_block(struct ledger *ledger, const struct terraform_event *event)
{
	struct arena *arena = ledger->draft->parse->arena;
	struct clipped key;
	void **slot;

	if (ledger->block_errors.count >= ledger->operations.count)
		return;
	slot = map_slot(arena, &ledger->block_errors,
	                CLIPPED_JOIN(&key, event->block_type, str_of("."), event->block_name));
	if (!*slot)
		*slot = diagnostic_excerpt(&ledger->diagnostic, ledger->draft, event->text);
}

static void
blame(struct ledger *ledger, const struct terraform_event *event)
{
	struct operation *operation =
		event->address.resource.len > 0 ? find_by_address(ledger, event) : NULL;

	if (!event->same_error)
		diagnostic_begin(&ledger->diagnostic, ledger->draft);
	if (!ledger->error || (event->kind == EVENT_ERROR_PLACED && !ledger->error_is_sure))
		ledger->error = diagnostic_excerpt(&ledger->diagnostic, ledger->draft, event->text);
	ledger->errored = true;
	ledger->error_is_sure |= event->kind == EVENT_ERROR_PLACED;
	if (event->block_name.len > 0)
		blame_block(ledger, event);
	if (!operation)
		return;
	if (!span_of(ledger, operation, event->line)->error && event->text.len > 0)
		operation->span->error =
			diagnostic_excerpt(&ledger->diagnostic, ledger->draft, event->text);
	stop(ledger, operation, ledger->interrupted ? STEP_CANCELLED : STEP_FAILED);
	ledger->error_has_step |= !ledger->interrupted;
}

static void
reach(struct ledger *ledger, enum phase phase)
{
	ledger->phase = MAX(ledger->phase, phase);
}

void
ledger_record(struct ledger *ledger, const struct terraform_event *event)
{
	switch (event->kind) {
	case EVENT_PREPARING:
		if (event->address.resource.len > 0)
			reach(ledger, PHASE_PREPARING);
		break;
	case EVENT_PLANNED:
		if (event->action == ACTION_REPLACE)
			plan(ledger, event, ACTION_DESTROY);
		plan(ledger, event, event->action == ACTION_REPLACE ? ACTION_APPLY : event->action);
		reach(ledger, PHASE_LISTING);
		break;
	case EVENT_PLAN_BEGINS:
		reach(ledger, PHASE_LISTING);
		break;
	case EVENT_NO_CHANGES:
	case EVENT_PLAN_TOTAL:
		ledger->no_changes = event->kind == EVENT_NO_CHANGES;
		ledger->errored &= ledger->error_is_sure;
		reach(ledger, PHASE_PLANNED);
		break;
	case EVENT_PLAN_ENDS:
		if (ledger->phase == PHASE_PLANNED && !ledger->no_changes)
			ledger->phase = PHASE_PLAN_ENDED;
		break;
	case EVENT_PROMPT:
		ledger->prompted = ledger->will_apply = true;
		break;
	case EVENT_START:
		start(ledger, event);
		break;
	case EVENT_PROGRESS:
		progress(ledger, event);
		break;
	case EVENT_PROVISIONING:
		provision(ledger, event);
		break;
	case EVENT_COMPLETE:
	case EVENT_ERRORED:
		end(ledger, event);
		ledger->error_has_step |= event->kind == EVENT_ERRORED;
		break;
	case EVENT_APPLIED:
		ledger->phase = PHASE_APPLIED;
		ledger->totals++;
		ledger->announced += event->changes;
		ledger->destroys |= event->action == ACTION_DESTROY;
		ledger->errored &= ledger->error_is_sure;
		break;
	case EVENT_INTERRUPTED:
		ledger->interrupted = true;
		break;
	case EVENT_ERROR:
	case EVENT_ERROR_PLACED:
		blame(ledger, event);
		break;
	default:
		break;
	}
	if (event->detail.len > 0)
		diagnostic_add_detail(&ledger->diagnostic, event->detail);
}

static bool
has_ended(const struct ledger *ledger)
{
	return ledger->phase >= PHASE_PLAN_ENDED ||
	       (ledger->errored && (ledger->error_is_sure || ledger->running == 0));
}

static bool
cannot_start(const struct ledger *ledger, const struct terraform_event *event)
{
	const struct operation *known = find(ledger, event, event->action);

	/* A read that follows the plan is in the plan. */
	if (event->action == ACTION_READ && ledger->phase == PHASE_PLANNED)
		return !known || known->span;
	if (event->action == ACTION_REFRESH)
		return ledger->phase >= PHASE_PLANNED;
	return is_change(event->action) &&
	       (ledger->no_changes || (known && known->span && known->retry == ledger->retries &&
	                               !known->deposed && !event->deposed));
}

bool
ledger_is_over(const struct ledger *ledger, const struct terraform_event *event)
{
	switch (event->kind) {
	case EVENT_BANNER:
		return ledger->phase != PHASE_NEW || ledger->errored;
	case EVENT_LOCKING:
	case EVENT_PREPARING:
		/* Up to 0.12, reading a data source during the apply is worded as a refresh. */
		return has_ended(ledger) ||
		       (ledger->phase >= PHASE_PLANNED && event->address.mode != MODE_DATA);
	case EVENT_PLAN_BEGINS:
	case EVENT_NO_CHANGES:
		return has_ended(ledger) || ledger->phase >= PHASE_PLANNED;
	case EVENT_START:
		return has_ended(ledger) || cannot_start(ledger, event);
	case EVENT_PLANNED:
	case EVENT_PLAN_TOTAL:
	case EVENT_PROGRESS:
	case EVENT_COMPLETE:
		return ledger->phase >= PHASE_PLAN_ENDED;
	case EVENT_ERROR_PLACED:
		return ledger->phase == PHASE_APPLIED;
	case EVENT_APPLIED:
		return ledger->phase >= PHASE_PLAN_ENDED || ledger->error_is_sure;
	default:
		return false;
	}
}

void
ledger_retry(struct ledger *ledger)
{
	ledger->retries++;
	ledger->uncounted = ledger->completed;
	ledger->phase = PHASE_NEW;
	ledger->errored = ledger->error_is_sure = ledger->error_has_step = false;
	ledger->error = NULL;
}

struct span *
ledger_span(const struct ledger *ledger, const struct terraform_event *event)
{
	const struct operation *operation = find(ledger, event, event->action);

	return operation ? operation->span : NULL;
}

struct span *
ledger_claim(struct ledger *ledger, const struct terraform_event *event)
{
	struct operation *operation = find(ledger, event, event->action);

	if (!operation || (operation->claimed && event->action == ACTION_DESTROY))
		operation = add_operation(ledger, event, event->action);
	operation->claimed = true;
	set_running(ledger, operation, false);
	return span_of(ledger, operation, event->line);
}

bool
ledger_is_plan(const struct ledger *ledger)
{
	return ledger->phase == PHASE_PLAN_ENDED ||
	       (ledger->phase == PHASE_PLANNED && !ledger->will_apply);
}

bool
ledger_exceeds_total(const struct ledger *ledger)
{
	return ledger->phase == PHASE_APPLIED && ledger->running == 0 &&
	       ledger->completed - ledger->uncounted > ledger->announced;
}

enum run_outcome
ledger_outcome(const struct ledger *ledger)
{
	if (ledger->errored || (ledger->error_has_step && ledger->phase != PHASE_APPLIED))
		return RUN_FAILED;
	if (ledger->phase == PHASE_APPLIED)
		return ledger->completed < ledger->announced || ledger_exceeds_total(ledger)
		               ? RUN_INCOMPLETE
		               : RUN_OK;
	return ledger_is_plan(ledger) ? RUN_OK : RUN_INCOMPLETE;
}

/* Terraform lets running work end before it prints errors, so what has not ended has failed. */
static void
settle_running(struct ledger *ledger, struct operation *operation, enum run_outcome outcome)
{
	const char *error = map_get(&ledger->block_errors, str_of(operation->block));

	if (outcome == RUN_OK || ledger->phase == PHASE_APPLIED) {
		stop(ledger, operation, STEP_OK);
	} else if (ledger->errored && !ledger->interrupted) {
		stop(ledger, operation, STEP_FAILED);
		operation->span->error = error;
		if (!error && !ledger->error_has_step && ledger->block_errors.count == 0)
			operation->span->error = ledger->error;
	} else if (outcome == RUN_FAILED && !ledger->error_has_step) {
		stop(ledger, operation, STEP_CANCELLED);
	}
}

static bool
is_quick_refresh(const struct operation *operation)
{
	msec took = msec_sub(operation->span->end, operation->span->start);

	return operation->action == ACTION_REFRESH && operation->span->outcome == STEP_OK &&
	       (!msec_known(took) || took < SLOW_REFRESH);
}

const char *
key_in_unit(struct arena *arena, struct str unit, const char *key)
{
	return unit.len > 0 ? arena_printf(arena, "[%.*s] %s", STR_ARG(unit), key) : key;
}

void
ledger_close(struct ledger *ledger, enum run_outcome outcome, struct str unit)
{
	bool changed = ledger->phase != PHASE_APPLIED && !ledger->no_changes, blamed = false;

	diagnostic_end(&ledger->diagnostic, ledger->draft);
	VEC_EACH(item, &ledger->operations)
		changed |= (*item)->span &&
		           (is_change((*item)->action) || (*item)->action == ACTION_INVOKE);
	VEC_EACH(item, &ledger->operations) {
		struct operation *operation = *item;

		if (operation->running)
			settle_running(ledger, operation, outcome);
		if (!operation->span && outcome != RUN_OK && ledger->phase < PHASE_PLAN_ENDED)
			span_of(ledger, operation, operation->line)->outcome = STEP_SKIPPED;
		if (!operation->span)
			continue;
		blamed |= operation->span->outcome == STEP_FAILED;
		/* With no clock and no change, the reads alone would stand for the whole run. */
		operation->span->once_unnamed =
			operation->once_unnamed || (outcome == RUN_OK && !changed);
		operation->span->dropped =
			is_quick_refresh(operation) ||
			(operation->span->once_unnamed && !msec_known(ledger->draft->start));
		operation->span->key =
			key_in_unit(ledger->draft->parse->arena, unit, operation->key);
	}
	ledger->error_has_step = blamed;
}
