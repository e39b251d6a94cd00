/*
 * Refreshing, reading and planning are one walk of the graph, so they nest:
 *     terraform (init)
 *     terraform (plan)           or (load plan), when a saved one is applied
 *         terraform (lock)       all of it is a wait
 *         terraform (refresh)    only where the log says when a refresh ends
 *             data.aws_ami.base
 *     terraform (prompt)
 */
#include "parsers/formats/terraform/phases.h"

#include "parsers/jumps.h"

/* Nobody answers sooner: the line was stamped when it was begun, and not at the answer. */
#define QUICKEST_ANSWER (SECOND / 4)

struct phase_writer {
	const struct phases *phases;
	const struct ledger *ledger;
	enum run_outcome outcome;
	struct str unit;
};

struct phases
phases_new(void)
{
	const struct milestone never = {MSEC_UNKNOWN, 0};

	return (struct phases){never, never, never, never, never, never, never, never, never};
}

static bool
has_come(struct milestone milestone)
{
	return milestone.line > 0 || msec_known(milestone.at);
}

static void
note_first(struct milestone *milestone, struct milestone now)
{
	if (!has_come(*milestone))
		*milestone = now;
}

void
phases_begin(struct phases *phases, struct milestone milestone, bool is_init)
{
	note_first(is_init ? &phases->init_start : &phases->began, milestone);
}

bool
phases_only_init(const struct phases *phases)
{
	return has_come(phases->init_start) && !has_come(phases->began);
}

/* What had begun, by a banner or under `lapwing run`, turns out to have begun with init. */
static void
begin_init(struct phases *phases, struct milestone now)
{
	if (has_come(phases->init_end) || has_come(phases->planned))
		return;
	note_first(&phases->init_start, has_come(phases->began) ? phases->began : now);
	phases->began = phases_new().began;
}

static void
record_after_init(struct phases *phases, const struct terraform_event *event, struct milestone now)
{
	note_first(&phases->began, now);
	if (has_come(phases->locking))
		note_first(&phases->locked, now);
	if (has_come(phases->asked) &&
	    (event->kind != EVENT_ANSWERED || msec_sub(now.at, phases->asked.at) > QUICKEST_ANSWER))
		note_first(&phases->answered, now);
	if (event->kind == EVENT_LOCKING)
		note_first(&phases->locking, now);
	else if (event->kind == EVENT_PLAN_TOTAL || event->kind == EVENT_NO_CHANGES)
		note_first(&phases->planned, now);
	else if (event->kind == EVENT_PROMPT)
		note_first(&phases->asked, now);
	phases->refreshed |= event->action == ACTION_REFRESH || event->kind == EVENT_PLAN_BEGINS;
}

void
phases_record(struct phases *phases, const struct terraform_event *event)
{
	struct milestone now = {event->at, event->line};
	bool is_error = event->kind == EVENT_ERROR || event->kind == EVENT_ERROR_PLACED;

	if (event->kind == EVENT_NONE)
		return;
	phases->latest = now;
	if (event->kind == EVENT_INIT_BEGINS || event->kind == EVENT_INIT_ENDS)
		begin_init(phases, now);
	else if (!is_error || !phases_only_init(phases) || has_come(phases->init_end))
		record_after_init(phases, event, now);
	if (event->kind == EVENT_INIT_ENDS && phases_only_init(phases))
		note_first(&phases->init_end, now);
}

/* A clock that has jumped back is left for the builder to mend. */
static msec
end_of(struct milestone from, struct milestone to)
{
	return to.line > from.line && msec_sub(from.at, to.at) >= LEAST_JUMP
	               ? to.at
	               : msec_max(from.at, to.at);
}

/* A phase with no end ended with the command, and in the same way. */
static struct span *
add_phase(const struct phase_writer *writer, const char *key, struct milestone from,
          struct milestone to)
{
	const struct ledger *ledger = writer->ledger;
	struct draft *draft = ledger->draft;
	struct span *span = draft_add_span(
		draft, str_of(key_in_unit(draft->parse->arena, writer->unit, key)), from.line);

	span->once_unnamed = true;
	span->start = from.at;
	span->outcome = STEP_OK;
	if (!has_come(to) && writer->outcome == RUN_INCOMPLETE) {
		span->outcome = STEP_UNFINISHED;
		draft->end = msec_max(draft->end, writer->phases->latest.at);
		return span;
	}
	if (!has_come(to) && writer->outcome == RUN_FAILED) {
		span->outcome = ledger->interrupted ? STEP_CANCELLED : STEP_FAILED;
		span->error = ledger->error_has_step ? NULL : ledger->error;
	}
	to = has_come(to) ? to : writer->phases->latest;
	span->end = end_of(from, to);
	span->end_line = to.line;
	draft->end = msec_max(draft->end, span->end);
	return span;
}

/* The log does not say when the lock was won, so the wait lasts until the next line. */
static void
write_lock(const struct phase_writer *writer, struct span *plan)
{
	const struct phases *phases = writer->phases;
	bool refused = str_has(str_of(writer->ledger->error), "acquiring the state lock");
	struct span *lock;

	if (!msec_known(phases->locking.at) ||
	    phases->locking.at > msec_max(plan->end, writer->ledger->draft->end))
		return;
	lock = add_phase(writer, "terraform (lock)", phases->locking,
	                 refused ? phases_new().locked : phases->locked);
	lock->parent = plan;
	lock->start = msec_max(lock->start, lock->end);
	lock->wait = lock->start - phases->locking.at;
	plan->error = refused ? NULL : plan->error;
}

static bool
is_part_of_plan(const struct operation *operation, const struct span *plan)
{
	const struct span *span = operation->span;

	return span && msec_known(span->start) && operation->action >= ACTION_READ &&
	       operation->action <= ACTION_CLOSE &&
	       (!msec_known(plan->end) || span->start < plan->end ||
	        (span->start == plan->end && span->line < plan->end_line));
}

static void
adopt_operations(const struct phase_writer *writer, struct span *plan)
{
	struct milestone from = phases_new().began, to = from;
	bool timed_refresh = false, open = false;
	struct span *parent = plan;

	VEC_EACH(operation, &writer->ledger->operations) {
		const struct span *span = (*operation)->span;

		if (!is_part_of_plan(*operation, plan))
			continue;
		timed_refresh |= (*operation)->action == ACTION_REFRESH;
		open |= span->outcome != STEP_OK;
		if (!has_come(from) || span->start < from.at)
			from = (struct milestone){span->start, span->line};
		if (span->end > to.at)
			to = (struct milestone){span->end, span->end_line};
	}
	if (timed_refresh) {
		parent = add_phase(writer, "terraform (refresh)", from,
		                   open ? phases_new().began : to);
		parent->parent = plan;
		parent->continuous = true;
	}
	VEC_EACH(operation, &writer->ledger->operations) {
		if (is_part_of_plan(*operation, plan) && !(*operation)->span->parent)
			(*operation)->span->parent = parent;
	}
}

/* When the first operation began: the first change, if `changes_only`. */
static struct milestone
first_work(const struct ledger *ledger, bool changes_only)
{
	struct milestone first = phases_new().began;

	VEC_EACH(operation, &ledger->operations) {
		const struct span *span = (*operation)->span;

		if (!span || span->outcome == STEP_SKIPPED ||
		    (changes_only && (*operation)->action > ACTION_DESTROY))
			continue;
		if (!has_come(first) ||
		    (msec_known(span->start) && (!msec_known(first.at) || span->start < first.at)))
			first = (struct milestone){span->start, span->line};
	}
	return first;
}

static void
write_plan(const struct phase_writer *writer)
{
	const struct phases *phases = writer->phases;
	const struct ledger *ledger = writer->ledger;
	/* Terragrunt starts the command as soon as its init has ended. */
	struct milestone from = writer->unit.len > 0 && has_come(phases->init_end)
	                                ? phases->init_end
	                                : phases->began;
	struct milestone to =
		has_come(phases->planned) ? phases->planned : first_work(ledger, true);
	bool saved = !has_come(phases->planned) && !phases->refreshed &&
	             (has_come(to) || ledger->phase == PHASE_APPLIED);
	struct span *plan;

	to = saved ? first_work(ledger, false) : to;
	if (!has_come(phases->began) || !msec_known(from.at) ||
	    (has_come(to) && end_of(from, to) == from.at))
		return;
	plan = add_phase(writer, saved ? "terraform (load plan)" : "terraform (plan)", from, to);
	plan->continuous = true;
	plan->dropped = plan->end == plan->start;
	write_lock(writer, plan);
	adopt_operations(writer, plan);
}

void
phases_write(const struct phases *phases, const struct ledger *ledger, enum run_outcome outcome,
             struct str unit)
{
	const struct phase_writer writer = {phases, ledger, outcome, unit};

	if (msec_known(phases->init_start.at) &&
	    (has_come(phases->init_end) || phases_only_init(phases)))
		add_phase(&writer, "terraform (init)", phases->init_start, phases->init_end)
			->continuous = true;
	write_plan(&writer);
	if (msec_known(phases->asked.at))
		add_phase(&writer, "terraform (prompt)", phases->asked, phases->answered)->manual =
			true;
}
