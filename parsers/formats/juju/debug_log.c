/*
 * Reads `juju debug-log` and the unit logs on disk, from Juju 2.0 on:
 *
 *   unit-web-0: 10:00:05 INFO juju.worker.uniter found queued "install" hook
 *   unit-web-0: 2024-03-09 10:02:31 INFO juju.worker.uniter.operation ran "install" hook (via ...)
 *   2024-03-09 10:02:40 ERROR juju.worker.uniter.operation runhook.go:180 hook "start" failed: ...
 *
 * Only a hook's end is logged, so it is timed from the last line that shows its unit was not yet
 * running it. At DEBUG level the lock's own lines give the real start.
 */
#include "parsers/formats/juju/timeline.h"

/* What is known of the hook that a unit will finish next. */
struct debug_unit {
	struct juju_agent *agent;
	const char *announced; /* its name, if a line gave it */
	uint32_t line;         /* of that line */
	msec earliest;         /* it began no sooner */
	msec requested;        /* the lock */
	msec acquired;
};

struct debug_log {
	struct juju_timeline timeline;
	struct map by_tag;
	VEC(struct debug_unit *) units;
	struct debug_unit *file_unit; /* for the lines that name no entity */
	struct line_history history;
	uint32_t source;
	msec latest;
};

struct debug_record {
	struct str entity;
	struct str module;
	struct str message;
	struct stamp stamp;
};

static bool
is_level(struct str word)
{
	static const char *const levels[] = {"INFO",  "DEBUG", "WARNING",
	                                     "ERROR", "TRACE", "CRITICAL"};

	return str_index(word, levels, sizeof(levels) / sizeof(*levels)) >= 0;
}

static bool
parse_record(const struct line *line, struct line_history *history, struct debug_record *record)
{
	struct str text = line->text;

	*record = (struct debug_record){.stamp = line->stamp};
	if (str_starts(text, "unit-") || str_starts(text, "machine-") ||
	    str_starts(text, "controller-") || str_starts(text, "application-")) {
		struct line inner;

		record->entity = str_take_word(&text);
		if (!str_take_suffix(&record->entity, ":"))
			return false;
		line_unwrap_plain(&inner, text, history);
		record->stamp = inner.stamp;
		text = inner.text;
	}
	if (record->stamp.kind == STAMP_NONE || !is_level(str_take_word(&text)))
		return false;
	record->module = str_take_word(&text);
	record->message = str_trim_left(text);
	return true;
}

/* The source location and the labels, such as "logger-tags:x", are both optional. */
static struct str
without_location(struct str message)
{
	for (int i = 0; i < 2; i++) {
		struct str rest = message, word = str_take_word(&rest);

		if (!str_has(word, ":") && !str_has(word, "="))
			break;
		message = str_trim_left(rest);
	}
	return message;
}

static bool
is_uniter(struct str module)
{
	return str_starts(module, "juju.worker.uniter");
}

static int
bid(const struct line *line)
{
	struct line_history history;
	struct debug_record record;

	if (!str_has(line->text, "juju."))
		return BID_NONE;
	history = (struct line_history){0};
	if (!parse_record(line, &history, &record))
		return BID_NONE;
	if (is_uniter(record.module))
		return BID_SURE;
	return str_starts(record.module, "juju.") ? BID_HINT : BID_NONE;
}

static void
expect_nothing(struct debug_unit *unit, msec earliest)
{
	unit->announced = NULL;
	unit->earliest = earliest;
	unit->requested = unit->acquired = MSEC_UNKNOWN;
}

static struct debug_unit *
add_unit(struct parse *parse, struct debug_log *log, struct juju_agent *agent)
{
	struct debug_unit *unit = ARENA_NEW(parse->arena, struct debug_unit);

	unit->agent = agent;
	expect_nothing(unit, MSEC_UNKNOWN);
	*VEC_PUSH(parse->arena, &log->units) = unit;
	return unit;
}

static struct debug_unit *
unit_of(struct parse *parse, struct debug_log *log, struct str entity)
{
	struct debug_unit *unit = entity.len ? map_get(&log->by_tag, entity) : log->file_unit;
	struct juju_agent *agent;

	if (unit)
		return unit;
	agent = juju_agent_of_tag(parse, &log->timeline, entity);
	if (!agent)
		return NULL;
	unit = add_unit(parse, log, agent);
	*map_slot(parse->arena, &log->by_tag, entity) = unit;
	return unit;
}

/* A unit log that was renamed or piped still names its unit, as "web/0", in some lines. */
static void
learn_name(struct parse *parse, struct juju_agent *agent, struct str name)
{
	struct str application;

	if (!agent->application && str_take_until(&name, "/", &application) &&
	    str_take_number(&name, &agent->number))
		agent->application = arena_str(parse->arena, str_first(application, KEY_MAX_BYTES));
}

static struct juju_activity *
add_hook(struct parse *parse, struct debug_log *log, struct debug_unit *unit, const char *name,
         uint32_t line)
{
	struct juju_activity *hook = juju_add(parse, &log->timeline, unit->agent, name, line);

	if (msec_known(unit->acquired)) {
		hook->start = unit->acquired;
		hook->wait = msec_sub(unit->acquired, unit->requested);
	} else if (unit->announced || !hook->periodic) {
		hook->start = unit->earliest;
	}
	return hook;
}

static void
end_hook(struct parse *parse, struct debug_log *log, struct debug_unit *unit, struct str name,
         struct juju_activity ending)
{
	struct juju_activity *hook =
		add_hook(parse, log, unit, juju_name(parse, &log->timeline, name, (struct str){0}),
	                 ending.line);
	bool announced = unit->announced || msec_known(unit->acquired);

	hook->end = ending.end;
	hook->outcome = ending.outcome;
	hook->error = ending.error;
	if (hook->outcome == STEP_SKIPPED)
		hook->start = hook->end;
	else if (hook->start > hook->end ||
	         (!announced && msec_sub(hook->end, hook->start) >= JUJU_IDLE))
		hook->start = MSEC_UNKNOWN;
	else
		hook->upper_bound = msec_known(hook->start) && !msec_known(unit->acquired);
	/* A periodic hook shows that the unit was idle, and it may have stayed so for minutes. */
	expect_nothing(unit, hook->periodic ? MSEC_UNKNOWN : hook->end);
}

static bool
take_quoted(struct str *message, const char *before, struct str *name)
{
	struct str rest = *message;

	if (!str_take(&rest, before) || !str_take_until(&rest, "\"", name) || name->len == 0)
		return false;
	*message = rest;
	return true;
}

static void
read_uniter(struct parse *parse, struct debug_log *log, struct debug_unit *unit, struct str message,
            uint32_t line, msec at)
{
	struct juju_activity ending = {.end = at, .line = line, .outcome = STEP_OK};
	struct str name, before;

	if (take_quoted(&message, "ran \"", &name)) {
		end_hook(parse, log, unit, name, ending);
	} else if (take_quoted(&message, "skipped \"", &name)) {
		ending.outcome = STEP_SKIPPED;
		end_hook(parse, log, unit, name, ending);
	} else if (take_quoted(&message, "hook \"", &name)) {
		if (str_take_until(&message, " failed:", &before)) {
			ending.outcome = STEP_FAILED;
			ending.error = arena_str(parse->arena, str_first(message, TEXT_MAX_BYTES));
		} else if (str_starts(message, " was terminated")) {
			ending.outcome = STEP_CANCELLED;
		} else {
			return;
		}
		end_hook(parse, log, unit, name, ending);
	} else if (take_quoted(&message, "found queued \"", &name)) {
		expect_nothing(unit, at);
		unit->announced = juju_name(parse, &log->timeline, name, (struct str){0});
		unit->line = line;
	} else if (take_quoted(&message, "unit \"", &name)) { /* started, or shutting down */
		learn_name(parse, unit->agent, name);
		expect_nothing(unit, at);
	} else if (str_starts(message, "hooks are retried")) {
		expect_nothing(unit, at);
	}
}

static void
read_lock(struct debug_unit *unit, struct str message, msec at)
{
	if (!str_has(message, "uniter (run ") || !str_ends(message, " hook)"))
		return;
	if (str_starts(message, "acquire machine lock"))
		unit->requested = at;
	else if (str_has(message, " acquired for "))
		unit->acquired = MAX(at, unit->requested);
	else if (str_has(message, " released for "))
		unit->requested = unit->acquired = MSEC_UNKNOWN;
}

static void
read_line(struct parse *parse, void *state, const struct line *line)
{
	struct debug_log *log = state;
	struct debug_record record;
	struct debug_unit *unit;

	if (!parse_record(line, &log->history, &record)) {
		if (line->unterminated &&
		    (line->stamp.kind != STAMP_NONE || str_starts(line->text, "unit-")))
			log->timeline.cut_off = true;
		else if (str_has(line->text, " juju.worker.uniter"))
			unreadable_add(&log->timeline.unreadable, line->number);
		return;
	}
	log->latest = msec_max(log->latest, juju_tick(&log->timeline, record.stamp));
	if (record.entity.len == 0 && str_take(&record.module, "unit.")) {
		learn_name(parse, log->file_unit->agent, record.module);
		return;
	}
	if (!is_uniter(record.module) && !str_ends(record.module, ".machinelock"))
		return;
	unit = unit_of(parse, log, record.entity);
	record.message = without_location(record.message);
	if (!unit)
		unreadable_add(&log->timeline.unreadable, line->number);
	else if (is_uniter(record.module))
		read_uniter(parse, log, unit, record.message, line->number, record.stamp.at);
	else
		read_lock(unit, record.message, record.stamp.at);
}

/* Hooks that were announced and never ended lasted at least to the end of their file. */
static void
end_file(struct parse *parse, struct debug_log *log)
{
	VEC_EACH(unit, &log->units) {
		struct juju_activity *hook;

		if (!(*unit)->announced)
			continue;
		hook = add_hook(parse, log, *unit, (*unit)->announced, (*unit)->line);
		hook->end = log->latest;
		hook->outcome = STEP_UNFINISHED;
		hook->source = log->source;
	}
	log->units.count = 0;
	log->by_tag = (struct map){0};
}

static void
begin_file(struct parse *parse, void *state)
{
	struct debug_log *log = state;

	end_file(parse, log);
	log->source = parse->source;
	log->latest = MSEC_UNKNOWN;
	log->history = (struct line_history){0};
	log->file_unit = add_unit(parse, log, juju_agent_of_file(parse, &log->timeline));
}

static void
finish(struct parse *parse, void *state)
{
	struct debug_log *log = state;

	end_file(parse, log);
	juju_split_runs(parse, &log->timeline,
	                "this log shows when hooks end, so they include lock waits and idle time; "
	                "machine-lock.log has the real durations");
}

const struct form juju_debug_log_form = {
	.name = "debug-log",
	.summary = "juju debug-log, and /var/log/juju/unit-*.log",
	.syntax = SYNTAX_LINES,
	.state_size = sizeof(struct debug_log),
	.bid = bid,
	.begin_file = begin_file,
	.line = read_line,
	.finish = finish,
};
