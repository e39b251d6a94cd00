/*
 * Reads /var/log/juju/machine-lock.log, which Juju writes since 2.3.9:
 *
 *   2024-03-09 10:00:02 === agent unit-web-0 started ===
 *   2024-03-09 10:02:31 unit-web-0: web/0 uniter (run install hook), waited 3s, held 2m26s
 *   2024-03-09 10:02:40 unit-web-0: uniter (run relation-joined (4; db/1) hook), waited 0s, held 9s
 *   2024-03-09 10:02:52 machine-1: provisioner (bridging devices), waited 2s, held 12s
 *
 * Before 2.9 the worker is a bare "uniter". The time is when the lock was released.
 */
#include "parsers/formats/juju/timeline.h"

/* Times drop their fractions and agents write just after they release, so order is not exact. */
#define ORDER_SLACK MINUTE

struct lock_log {
	struct juju_timeline timeline;
	struct map machines; /* a log's stem -> the name of its lock */
	struct map group_locks;
	const char *lock;
	msec previous_end;
	bool warned_of_order;
};

struct entry {
	struct str agent;
	struct str work; /* the worker and its comment */
	msec waited;
	msec held;
};

static bool
names_agent(struct str text)
{
	return str_starts(text, "unit-") || str_starts(text, "machine-");
}

/* Go always ends with the seconds, so "2m" is what is left of "2m26s". */
static bool
take_last_duration(struct str *text, const char *label, msec *duration)
{
	struct str value;

	return str_take_last(text, label, &value) && str_ends(value, "s") &&
	       msec_take_duration(&value, duration) && value.len == 0 && *duration >= 0;
}

static bool
parse_entry(struct str text, struct entry *entry)
{
	if (!names_agent(text) || !take_last_duration(&text, ", held ", &entry->held) ||
	    !take_last_duration(&text, ", waited ", &entry->waited) ||
	    !str_take_until(&text, ": ", &entry->agent))
		return false;
	entry->work = text;
	return text.len > 0;
}

static bool
is_banner(struct str text)
{
	return str_take(&text, "=== agent ") && names_agent(text) && str_ends(text, " started ===");
}

static int
bid(const struct line *line)
{
	struct entry entry;

	return is_banner(line->text) || parse_entry(line->text, &entry) ? BID_SURE : BID_NONE;
}

/* From "4; app: db", "4; unit: db/1, departee: web/0" or "4; db/1". */
static struct str
remote_of_relation(struct str detail)
{
	struct str before;

	if (!str_take_until(&detail, "; ", &before))
		return (struct str){0};
	if (!str_take(&detail, "app: "))
		str_take(&detail, "unit: ");
	return str_take_until(&detail, ",", &before) ? before : detail;
}

static const char *
name_hook(struct parse *parse, struct juju_timeline *timeline, struct str hook)
{
	struct str kind, storage, none = {0};

	if (!str_take_until(&hook, " (", &kind))
		return juju_name(parse, timeline, hook, none);
	str_take_suffix(&hook, ")");
	if (str_starts(kind, "relation-"))
		return juju_name(parse, timeline, kind, remote_of_relation(hook));
	/* The other logs, and the charm, call it "data-storage-attached". */
	if (str_starts(kind, "storage-") && str_take_until(&hook, "/", &storage))
		kind = str_of(
			arena_printf(parse->arena, "%.*s-%.*s", STR_ARG(storage), STR_ARG(kind)));
	return juju_name(parse, timeline, kind, none);
}

/* Comments can hold ids and whole command lines, so only the known kinds reach a key. */
static const char *
name_work(struct parse *parse, struct juju_timeline *timeline, struct str worker,
          struct str comment)
{
	struct str none = {0};

	if (str_is(worker, "meterstatus"))
		return juju_name(parse, timeline, str_of("meter-status-changed"), none);
	if (str_is(worker, "provisioner"))
		return juju_name(parse, timeline, worker, comment);
	if (!str_is(worker, "uniter") && !str_ends(worker, " uniter"))
		return juju_name(parse, timeline, worker, none);
	if (str_take(&comment, "run ") && str_take_suffix(&comment, " hook"))
		return name_hook(parse, timeline, comment);
	return juju_name(parse, timeline, comment.len ? str_take_word(&comment) : str_of("uniter"),
	                 none);
}

static const char *
lock_of(struct parse *parse, struct lock_log *log, struct str work)
{
	struct str before, group;
	void **slot;

	if (!str_take_until(&work, "(exec group=", &before) ||
	    !str_take_until(&work, ")", &group) || group.len == 0)
		return log->lock;
	slot = map_slot(parse->arena, &log->group_locks, group);
	if (!*slot)
		*slot = arena_printf(parse->arena, "%s, group %.*s", log->lock, STR_ARG(group));
	return *slot;
}

static const char *
name_entry(struct parse *parse, struct juju_timeline *timeline, struct str work)
{
	struct str worker = work, comment = {0}, group;

	if (str_take_until(&work, " (", &worker)) {
		if (str_starts(work, "exec group=") && !str_take_until(&work, ") (", &group))
			work.len = 0;
		comment = work;
		str_take_suffix(&comment, ")");
	}
	return name_work(parse, timeline, worker, comment);
}

static void
begin_file(struct parse *parse, void *state)
{
	struct lock_log *log = state;
	void **slot = map_slot(parse->arena, &log->machines, juju_log_stem(parse->file));

	if (!*slot)
		*slot = log->machines.count == 1 ? arena_strdup(parse->arena, "machine lock")
		                                 : arena_printf(parse->arena, "machine lock #%zu",
		                                                log->machines.count);
	log->lock = *slot;
	log->group_locks = (struct map){0};
	log->previous_end = MSEC_UNKNOWN;
}

static void
check_order(struct parse *parse, struct lock_log *log, const struct line *line)
{
	if (msec_known(log->previous_end) && line->stamp.at < log->previous_end - ORDER_SLACK &&
	    !log->warned_of_order) {
		parse_warn(
			parse,
			"time goes back by %s at line %u: the clock was set, or logs were joined; "
			"give each machine's log as a file of its own",
			msec_format(log->previous_end - line->stamp.at).text, line->number);
		log->warned_of_order = true;
	}
	log->previous_end = line->stamp.at;
}

static void
skip_line(struct lock_log *log, const struct line *line)
{
	struct str whole = str_trim(line->whole);
	bool ours = names_agent(line->text);

	if (is_banner(line->text))
		return;
	if (line->unterminated &&
	    (ours || line->stamp.kind != STAMP_NONE || str_only(whole, "0123456789-: ")))
		log->timeline.cut_off = true;
	else if (ours || str_has(line->text, ", waited "))
		unreadable_add(&log->timeline.unreadable, line->number);
}

static void
read_line(struct parse *parse, void *state, const struct line *line)
{
	struct lock_log *log = state;
	struct juju_timeline *timeline = &log->timeline;
	struct juju_agent *agent = NULL;
	struct juju_activity *activity;
	struct entry entry;

	if (line->stamp.kind != STAMP_NONE && parse_entry(line->text, &entry))
		agent = juju_agent_of_tag(parse, timeline, entry.agent);
	if (!agent) {
		skip_line(log, line);
		return;
	}
	check_order(parse, log, line);
	activity = juju_add(parse, timeline, agent, name_entry(parse, timeline, entry.work),
	                    line->number);
	activity->end = juju_tick(timeline, line->stamp);
	activity->start = activity->end - entry.held;
	activity->wait = entry.waited;
	activity->lock = lock_of(parse, log, entry.work);
}

static void
finish(struct parse *parse, void *state)
{
	struct lock_log *log = state;

	/* Durations are in whole seconds, even if a wrapper's clock is finer. */
	log->timeline.clock.resolution = SECOND;
	juju_split_runs(parse, &log->timeline, NULL);
}

const struct form juju_machine_lock_form = {
	.name = "machine-lock",
	.summary = "/var/log/juju/machine-lock.log",
	.syntax = SYNTAX_LINES,
	.state_size = sizeof(struct lock_log),
	.bid = bid,
	.begin_file = begin_file,
	.line = read_line,
	.finish = finish,
};
