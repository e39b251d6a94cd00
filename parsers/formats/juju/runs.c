/*
 * Splits a timeline into runs and gives each step its key.
 *
 * Juju marks no end, so a run is a stretch of work that is not periodic, with no pause of two
 * hours in it. One that installs something is a deployment, and begins with that installation.
 */
#include "parsers/formats/juju/timeline.h"

/* Activities in order of time. */
struct stretch {
	struct juju_activity **first;
	struct juju_activity **past;
};

struct splitter {
	struct parse *parse;
	struct juju_timeline *timeline;
	const char *bound_reason;
};

static msec
begins(const struct juju_activity *activity)
{
	return msec_known(activity->start) ? activity->start : activity->end;
}

static msec
ends(const struct juju_activity *activity)
{
	return msec_max(activity->start, activity->end);
}

static int
compare_activities(const void *left, const void *right)
{
	const struct juju_activity *a = *(struct juju_activity *const *)left;
	const struct juju_activity *b = *(struct juju_activity *const *)right;

	if (begins(a) != begins(b))
		return COMPARE(begins(a), begins(b));
	return a->source != b->source ? COMPARE(a->source, b->source) : COMPARE(a->line, b->line);
}

static bool
installs(const struct juju_activity *activity)
{
	return strcmp(activity->name, "install") == 0;
}

static const char *
application_of(const struct juju_agent *agent)
{
	return agent->application ? agent->application : "unit";
}

/* A unit that only runs periodic hooks comes last, so that it shifts no other unit's keys. */
static int
compare_agents(const void *left, const void *right)
{
	const struct juju_agent *a = *(struct juju_agent *const *)left;
	const struct juju_agent *b = *(struct juju_agent *const *)right;
	int order = strcmp(application_of(a), application_of(b));

	if (order != 0)
		return order;
	if (a->works != b->works)
		return a->works ? -1 : 1;
	if (a->number != b->number)
		return COMPARE(a->number, b->number);
	if (strlen(a->container) != strlen(b->container))
		return COMPARE(strlen(a->container), strlen(b->container));
	return strcmp(a->container, b->container);
}

static bool
belongs(const struct draft *draft, const struct juju_activity *activity)
{
	return !activity->periodic ||
	       (begins(activity) >= draft->start && ends(activity) <= draft->end);
}

/* Units 4 and 7 of "etcd" become "etcd" and "etcd#2". */
static void
label_agents(const struct draft *draft, struct stretch stretch)
{
	struct arena *arena = draft->parse->arena;
	VEC(struct juju_agent *) agents = {0};
	const struct juju_agent *previous = NULL;
	size_t rank = 0;

	for (struct juju_activity **item = stretch.first; item < stretch.past; item++) {
		struct juju_agent *agent = (*item)->agent;

		if (!belongs(draft, *item))
			continue;
		if (agent->draft != draft) {
			agent->draft = draft;
			agent->works = false;
			agent->failed = NULL;
			*VEC_PUSH(arena, &agents) = agent;
		}
		agent->works |= !(*item)->periodic;
	}
	VEC_SORT(&agents, compare_agents);
	VEC_EACH(agent, &agents) {
		const char *application = application_of(*agent);

		if (!previous || strcmp(application, application_of(previous)) != 0)
			rank = 1;
		else if (compare_agents(&previous, agent) != 0)
			rank++;
		(*agent)->label =
			rank == 1 ? application : arena_printf(arena, "%s#%zu", application, rank);
		previous = *agent;
	}
}

static void
add_step(struct draft *draft, const struct juju_activity *activity)
{
	struct juju_agent *agent = activity->agent;
	const char *key = arena_printf(draft->parse->arena, "%s/%s", agent->label, activity->name);
	struct span *span = agent->failed;

	if (span && strcmp(span->key, key) == 0) {
		span->attempts++;
	} else {
		span = draft_add_span(draft, str_of(key), activity->line);
		span->source = activity->source;
		span->start = activity->start;
		span->wait = activity->wait;
		span->lock = activity->lock;
		span->background = activity->periodic;
	}
	span->end = activity->end;
	span->outcome = activity->outcome;
	if (activity->error)
		span->error = draft_excerpt(draft, str_of(activity->error));
	/* After a restart, other hooks can come between a failure and its retry. */
	if (span->outcome == STEP_FAILED)
		agent->failed = span;
	else if (span == agent->failed)
		agent->failed = NULL;
}

static enum run_outcome
outcome_of(const struct splitter *splitter, const struct draft *draft)
{
	const struct juju_timeline *timeline = splitter->timeline;
	bool cut_off = timeline->cut_off || splitter->parse->damaged;
	bool incomplete = cut_off && timeline->clock.at - draft->end < JUJU_IDLE;

	VEC_EACH(span, &draft->spans) {
		if ((*span)->background)
			continue;
		if ((*span)->outcome == STEP_FAILED)
			return RUN_FAILED;
		incomplete |= (*span)->outcome == STEP_UNFINISHED;
	}
	return incomplete ? RUN_INCOMPLETE : RUN_OK;
}

static struct draft *
add_run(const struct splitter *splitter, struct stretch stretch, enum run_kind kind)
{
	struct draft *draft = parse_begin_run(splitter->parse);
	size_t bounds = 0, untimed = 0;

	draft->kind = kind;
	draft->title = kind == RUN_DEPLOYMENT ? "deployment" : "hooks with no install";
	draft_clock(draft, splitter->timeline->clock);
	for (struct juju_activity **item = stretch.first; item < stretch.past; item++) {
		if (!(*item)->periodic) {
			draft->start = msec_min(draft->start, begins(*item));
			draft->end = msec_max(draft->end, ends(*item));
		}
	}
	label_agents(draft, stretch);
	for (struct juju_activity **item = stretch.first; item < stretch.past; item++) {
		if (!belongs(draft, *item) || splitter->parse->error.kind != ERR_NONE)
			continue;
		add_step(draft, *item);
		bounds += (*item)->upper_bound && !(*item)->periodic;
		untimed += !msec_known((*item)->start) && !(*item)->periodic;
	}
	draft->outcome = outcome_of(splitter, draft);
	if (bounds > 0)
		draft_warn(draft, "hooks whose durations are upper bounds: %zu; %s", bounds,
		           splitter->bound_reason);
	if (untimed > 0)
		draft_warn(draft, "hooks with no duration, as the log shows only their end: %zu",
		           untimed);
	if (kind != RUN_DEPLOYMENT)
		draft_warn(draft, "this run has no install hook: it is later activity, or the log "
		                  "begins after the deployment did");
	return draft;
}

/* A unit's storage is attached just before its install hook, as part of the installation. */
static struct juju_activity **
find_installation(struct stretch stretch)
{
	struct juju_activity **install = stretch.first, **first;

	while (install < stretch.past && !installs(*install))
		install++;
	if (install == stretch.past)
		return NULL;
	first = install;
	for (struct juju_activity **item = install; item > stretch.first;) {
		item--;
		if ((*item)->periodic || (*item)->agent->machine)
			continue;
		if (!str_ends(str_of((*item)->name), "storage-attached"))
			break;
		first = item;
	}
	return first;
}

static void
add_runs(const struct splitter *splitter, struct stretch stretch)
{
	struct juju_activity **installation = find_installation(stretch);
	size_t hooks = 0, machine_work = 0;
	msec machine_time = 0;
	struct draft *draft;

	if (!installation) {
		add_run(splitter, stretch, RUN_AUXILIARY);
		return;
	}
	for (struct juju_activity **item = stretch.first; item < installation; item++) {
		if ((*item)->agent->machine) {
			machine_work++;
			machine_time =
				MIN(machine_time + ends(*item) - begins(*item), MSEC_LONGEST);
		} else if (!(*item)->periodic) {
			hooks++;
		}
	}
	if (hooks > 0)
		add_run(splitter, (struct stretch){stretch.first, installation}, RUN_AUXILIARY);
	draft = add_run(splitter, (struct stretch){installation, stretch.past}, RUN_DEPLOYMENT);
	if (hooks > 0)
		draft_warn(draft,
		           "hooks shortly before the first install, which are a run of "
		           "their own: %zu",
		           hooks);
	else if (machine_work > 0)
		draft_warn(draft,
		           "%s of machine set-up before the first install hook is not counted",
		           msec_format(machine_time).text);
}

static void
refuse(struct parse *parse, const struct juju_timeline *timeline)
{
	if (timeline->activities.count > 0)
		parse_fail(
			parse, ERR_INVALID,
			"it holds no deployment, only periodic hooks such as update-status (%zu); "
			"look for the install hooks in an older, rotated log",
			timeline->activities.count);
	else
		parse_fail(
			parse, ERR_INVALID,
			"it is Juju output, but shows no hook with a time; use machine-lock.log, "
			"`juju debug-log --replay` or `juju show-status-log UNIT`");
}

void
juju_split_runs(struct parse *parse, struct juju_timeline *timeline, const char *bound_reason)
{
	struct splitter splitter = {parse, timeline, bound_reason};
	struct stretch stretch = {0};
	msec busy_until = MSEC_UNKNOWN;

	if (timeline->unreadable.count > 0)
		parse_warn(parse, "Juju lines that cannot be read: %zu, the first at line %u",
		           timeline->unreadable.count, timeline->unreadable.first_line);
	if (timeline->cut_off)
		parse_warn(parse, "the log ends in the middle of a line");
	VEC_SORT(&timeline->activities, compare_activities);
	VEC_EACH(item, &timeline->activities) {
		msec queued = begins(*item) - msec_max((*item)->wait, 0);

		if (parse->error.kind != ERR_NONE)
			return;
		if (!(*item)->periodic) {
			if (stretch.first && queued - busy_until >= JUJU_IDLE) {
				add_runs(&splitter, stretch);
				stretch.first = NULL;
			}
			if (!stretch.first)
				stretch.first = item;
			busy_until = msec_max(busy_until, ends(*item));
		}
		stretch.past = item + 1;
	}
	if (stretch.first)
		add_runs(&splitter, stretch);
	else
		refuse(parse, timeline);
}
