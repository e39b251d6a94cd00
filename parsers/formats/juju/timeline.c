/* Collects activities, and names agents and hooks without the numbers that differ between runs. */
#include "parsers/formats/juju/timeline.h"

/* Periodic hooks count too: until the last file is read, any of them may lie inside a run. */
enum {
	MAX_ACTIVITIES = 3000000
};

static bool
parse_tag(struct str tag, struct str *application, struct str *container, int64_t *number)
{
	struct str digits;

	*application = *container = (struct str){0};
	if (str_take(&tag, "machine-")) {
		*container = tag;
		return str_take_number(container, number);
	}
	if (!str_take(&tag, "unit-") || !str_take_last(&tag, "-", &digits))
		return false;
	*application = tag;
	return tag.len > 0 && str_take_number(&digits, number) && digits.len == 0;
}

struct juju_agent *
juju_agent_of_tag(struct parse *parse, struct juju_timeline *timeline, struct str tag)
{
	struct juju_agent *agent = map_get(&timeline->agents, tag);
	struct str application, container;
	int64_t number;

	if (agent || tag.len > KEY_MAX_BYTES || !parse_tag(tag, &application, &container, &number))
		return agent;
	agent = ARENA_NEW(parse->arena, struct juju_agent);
	agent->machine = application.len == 0;
	agent->application = agent->machine ? "machine" : arena_str(parse->arena, application);
	agent->container = arena_str(parse->arena, container);
	agent->number = number;
	*map_slot(parse->arena, &timeline->agents, tag) = agent;
	return agent;
}

/* A backup of NAME.log is NAME-2024-03-09T17-05-41.250.log.gz. */
static struct str
without_backup_time(struct str stem)
{
	static const char shape[] = "-0000-00-00T00-00-00.000";
	size_t len = sizeof(shape) - 1;

	if (stem.len <= len)
		return stem;
	for (size_t i = 0; i < len; i++) {
		char c = stem.data[stem.len - len + i];

		if (shape[i] == '0' ? !is_digit(c) : c != shape[i])
			return stem;
	}
	return str_first(stem, stem.len - len);
}

struct str
juju_log_stem(const char *path)
{
	struct str stem = str_of(path), suffix;

	/* Any other suffix, as in "machine-lock.log.node2", tells machines apart. */
	if (!str_take_last(&stem, ".log", &suffix))
		return stem;
	if (!str_take_suffix(&suffix, ".gz") && !str_take_suffix(&suffix, ".xz"))
		str_take_suffix(&suffix, ".zst");
	if (suffix.len > 0 && !str_only(suffix, "." DIGITS))
		return str_of(path);
	return without_backup_time(stem);
}

struct juju_agent *
juju_agent_of_file(struct parse *parse, struct juju_timeline *timeline)
{
	struct str stem = juju_log_stem(parse->file), name = stem, tag;
	struct juju_agent *agent;

	str_take_last(&stem, "/", &name);
	if (!str_take_until(&name, ".", &tag))
		tag = name;
	agent = juju_agent_of_tag(parse, timeline, tag);
	if (agent && !agent->machine)
		return agent;
	agent = ARENA_NEW(parse->arena, struct juju_agent);
	agent->number = parse->source;
	agent->container = "";
	return agent;
}

static struct str
remote_application(struct str remote)
{
	struct str application = remote;

	if (str_starts(remote, "secret:"))
		return (struct str){0};
	str_take_until(&remote, "/", &application);
	remote = application;
	/* A peer in another model goes by a random alias. */
	if (str_take(&remote, "remote-") && remote.len == 32 && str_only(remote, DIGITS "abcdef"))
		return str_of("remote");
	return application;
}

const char *
juju_name(struct parse *parse, struct juju_timeline *timeline, struct str hook, struct str remote)
{
	char text[KEY_MAX_BYTES];
	struct str name;
	void **slot;

	hook = str_first(hook, sizeof(text) / 2 - 1);
	remote = str_first(remote_application(remote), sizeof(text) / 2);
	name = hook;
	if (hook.len > 0 && remote.len > 0) {
		memcpy(text, hook.data, hook.len);
		text[hook.len] = ':';
		memcpy(text + hook.len + 1, remote.data, remote.len);
		name = (struct str){text, hook.len + 1 + remote.len};
	}
	slot = map_slot(parse->arena, &timeline->names, name);
	if (!*slot)
		*slot = arena_str(parse->arena, name);
	return *slot;
}

static bool
is_periodic(const char *name)
{
	static const char *const periodic[] = {"update-status", "meter-status-changed",
	                                       "collect-metrics", "secret-rotate"};

	return str_index(str_of(name), periodic, sizeof(periodic) / sizeof(*periodic)) >= 0;
}

struct juju_activity *
juju_add(struct parse *parse, struct juju_timeline *timeline, struct juju_agent *agent,
         const char *name, uint32_t line)
{
	struct juju_activity *activity = ARENA_NEW(parse->arena, struct juju_activity);

	activity->agent = agent;
	activity->name = name;
	activity->start = activity->end = activity->wait = MSEC_UNKNOWN;
	activity->line = line;
	activity->source = parse->source;
	activity->outcome = STEP_OK;
	activity->periodic = is_periodic(name);
	*VEC_PUSH(parse->arena, &timeline->activities) = activity;
	if (timeline->activities.count > MAX_ACTIVITIES)
		parse_fail(parse, ERR_LIMIT,
		           "it holds more than %d hooks; cut it to the days of the deployment",
		           MAX_ACTIVITIES);
	return activity;
}

msec
juju_tick(struct juju_timeline *timeline, struct stamp stamp)
{
	struct stamp *clock = &timeline->clock;

	if (clock->kind == STAMP_NONE) {
		*clock = stamp;
	} else {
		clock->at = msec_max(clock->at, stamp.at);
		clock->resolution = msec_max(clock->resolution, stamp.resolution);
	}
	return stamp.at;
}
