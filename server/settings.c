#include "server/settings.h"

#include <math.h>

#include "core/base/config_values.h"
#include "core/base/paths.h"
#include "core/diff/threshold_flags.h"
#include "proto/wire.h"
#include "store/store.h"

#define DEFAULT_HTTP "127.0.0.1:7421"

const struct flag config_flag = {"config", "FILE", "settings in YAML; flags override them"};
const struct flag db_flag = {
	"db", "PATH", "a file (default ~/.local/share/lapwing/lapwing.db) or postgresql:// URL"};
const struct flag listen_flag = {"listen", "URL",
                                 "where agents connect (default " WIRE_DEFAULT_URL ")"};

const struct flag http_flag = {"http", "HOST:PORT",
                               "where HTTP is served, or off (default " DEFAULT_HTTP ")"};
const struct flag allow_anonymous_flag = {"allow-anonymous", NULL,
                                          "listen beyond loopback although there are no tokens"};

static int
read_keep(const struct config_node *map, struct settings *settings, struct keep *keep,
          struct err *err)
{
	const struct config_node *time = config_find(map, "keep_for");

	*keep = (struct keep){.time = MSEC_UNKNOWN};
	/* Someone who writes 90 means days, and would lose all but the last 90 seconds. */
	if (time && str_only(str_of(time->text), "0123456789."))
		return config_fail(time, err, "'keep_for' needs a unit, as in 90d");
	if (config_get_duration(map, "keep_for", &keep->time, err) < 0 ||
	    config_get_integer(map, "keep_runs", 1, INT32_MAX, &keep->runs, err) < 0)
		return -1;
	settings->limits_retention |= msec_known(keep->time) || keep->runs > 0;
	return 0;
}

static int
read_thresholds(const struct config_node *map, struct thresholds *thresholds, struct err *err)
{
	double seconds = (double)thresholds->time / 1e3;

	if (config_get_decimal(map, "min_percent", THRESHOLD_MAX_PERCENT, &thresholds->percent,
	                       err) < 0 ||
	    config_get_decimal(map, "min_seconds", (double)MSEC_LONGEST / 1e3, &seconds, err) < 0)
		return -1;
	thresholds->time = llround(seconds * 1e3);
	return 0;
}

static int
read_budgets(struct arena *arena, const struct config_node *rule, struct policy *policy,
             struct err *err)
{
	const struct config_node *steps = config_find(rule, "step_budgets");
	msec limit = MSEC_UNKNOWN;

	if (config_get_duration(rule, "budget", &limit, err) < 0)
		return -1;
	if (msec_known(limit))
		*VEC_PUSH(arena, &policy->budgets) = (struct budget){NULL, limit};
	if (!steps)
		return 0;
	if (steps->kind != CONFIG_MAP)
		return config_fail(steps, err,
		                   "'step_budgets' needs lines such as 'module.db.*: 10m'");
	VEC_EACH(step, &steps->children) {
		if (config_get_duration(steps, (*step)->name, &limit, err) < 0)
			return -1;
		*VEC_PUSH(arena, &policy->budgets) = (struct budget){(*step)->name, limit};
	}
	return 0;
}

static int
read_series_rule(struct arena *arena, const struct config_node *node, struct series_rule *rule,
                 struct err *err)
{
	static const char *const keys[] = {
		"match",  "min_percent",  "min_seconds", "baseline_runs", "baseline_branches",
		"budget", "step_budgets", "ignore",      "keep_for",      "keep_runs",
		NULL};
	struct policy *policy = &rule->policy;

	*policy = (struct policy){.thresholds = {-1, -SECOND}, .baseline_runs = -1};
	if (config_expect_map(node, keys, err) < 0 ||
	    config_get_texts(arena, node, "match", &rule->names, err) < 0 ||
	    read_thresholds(node, &policy->thresholds, err) < 0 ||
	    config_get_integer(node, "baseline_runs", 1, MAX_BASELINE_RUNS, &policy->baseline_runs,
	                       err) < 0 ||
	    config_get_texts(arena, node, "baseline_branches", &policy->baseline_branches, err) <
	            0 ||
	    config_get_texts(arena, node, "ignore", &policy->ignored_steps, err) < 0 ||
	    read_budgets(arena, node, policy, err) < 0)
		return -1;
	if (rule->names.count == 0)
		return config_fail(node, err,
		                   "say which series this is for, such as 'match: prod-*'");
	return 0;
}

static int
read_database(struct arena *arena, const struct config_node *root, const char **database,
              struct err *err)
{
	if (config_get_text(root, "db", database, err) < 0)
		return -1;
	return *database && store_is_file(*database)
	               ? config_get_path(arena, root, "db", database, err)
	               : 0;
}

static int
read_file(struct arena *arena, const char *path, struct settings *settings, struct err *err)
{
	static const char *const keys[] = {
		"db",     "listen",       LINK_KEYS,   "min_percent",       "min_seconds",
		"series", "keep_for",     "keep_runs", "series_memory_mib", "allow_anonymous",
		"http",   "http_timeout", "notify",    "public_url",        NULL};
	const struct config_node *root;
	config_nodes rules;

	if (config_read_file(arena, path, &root, err) < 0 ||
	    config_expect_map(root, keys, err) < 0 ||
	    read_database(arena, root, &settings->database, err) < 0 ||
	    config_get_text(root, "listen", &settings->url, err) < 0 ||
	    link_settings_read(arena, root, &settings->link, err) < 0 ||
	    read_thresholds(root, &settings->thresholds, err) < 0 ||
	    notify_settings_read(arena, root, &settings->notify, err) < 0 ||
	    config_get_text(root, "http", &settings->http, err) < 0 ||
	    config_get_duration(root, "http_timeout", &settings->http_timeout, err) < 0 ||
	    read_keep(root, settings, &settings->keep, err) < 0 ||
	    config_get_integer(root, "series_memory_mib", 1, INT32_MAX,
	                       &settings->series_memory_mib, err) < 0 ||
	    config_get_bool(root, "allow_anonymous", &settings->allow_anonymous, err) < 0 ||
	    config_get_list(root, "series", &rules, err) < 0)
		return -1;
	VEC_EACH(node, &rules) {
		struct series_rule *rule = VEC_PUSH(arena, &settings->series);

		if (read_series_rule(arena, *node, rule, err) < 0 ||
		    read_keep(*node, settings, &rule->keep, err) < 0)
			return -1;
	}
	return 0;
}

static void
override(const char **setting, const struct args *args, const struct flag *flag)
{
	if (args_get(args, flag))
		*setting = args_get(args, flag);
}

bool
address_split(const char *address, struct str *host, uint16_t *port)
{
	struct str digits;
	int64_t number;

	*host = str_of(address);
	if (!str_take_last(host, ":", &digits) || !str_take_number(&digits, &number) ||
	    digits.len > 0 || number > UINT16_MAX || str_has(*host, "/"))
		return false;
	*port = (uint16_t)number;
	return true;
}

static int
choose_http(const struct args *args, struct settings *settings, struct err *err)
{
	struct str host;
	uint16_t port;

	override(&settings->http, args, &http_flag);
	settings->default_http = !settings->http;
	if (settings->default_http)
		settings->http = DEFAULT_HTTP;
	else if (strcmp(settings->http, "off") == 0)
		settings->http = NULL;
	else if (!address_split(settings->http, &host, &port))
		return err_set(
			err, ERR_INVALID,
			"--http takes HOST:PORT or 'off', not '%s'; write it like " DEFAULT_HTTP,
			settings->http);
	return 0;
}

int
settings_load(struct arena *arena, const struct args *args, struct settings *settings,
              struct err *err)
{
	const char *path = args_get(args, &config_flag);

	*settings = (struct settings){.url = WIRE_DEFAULT_URL,
	                              .link = DEFAULT_LINK_SETTINGS,
	                              .thresholds = DEFAULT_THRESHOLDS,
	                              .keep.time = MSEC_UNKNOWN,
	                              .series_memory_mib = 512,
	                              .http_timeout = 30 * SECOND};
	if (path && read_file(arena, path, settings, err) < 0)
		return -1;
	override(&settings->database, args, &db_flag);
	override(&settings->url, args, &listen_flag);
	settings->allow_anonymous |= args_get(args, &allow_anonymous_flag) != NULL;
	if (choose_http(args, settings, err) < 0 ||
	    link_settings_finish(args, settings->url, &settings->link, err) < 0)
		return -1;
	settings->default_database = !settings->database;
	if (settings->default_database)
		settings->database = path_for_user(arena, USER_DATA, "lapwing.db");
	if (!settings->database)
		return err_set(err, ERR_INVALID, "HOME is not set; pass --db");
	return thresholds_from_args(args, &settings->thresholds, err);
}

int
settings_make_folder(struct arena *arena, const struct settings *settings, struct err *err)
{
	return settings->default_database ? path_make_parents(arena, settings->database, err) : 0;
}

struct policy
settings_policy(struct arena *arena, const struct settings *settings, const char *series)
{
	struct policy policy = DEFAULT_POLICY;

	policy.thresholds = settings->thresholds;
	VEC_EACH(rule, &settings->series) {
		const struct policy *more = &rule->policy;

		if (!any_pattern_matches(&rule->names, series))
			continue;
		if (more->thresholds.percent >= 0)
			policy.thresholds.percent = more->thresholds.percent;
		if (more->thresholds.time >= 0)
			policy.thresholds.time = more->thresholds.time;
		if (more->baseline_runs >= 0)
			policy.baseline_runs = more->baseline_runs;
		VEC_EACH(budget, &more->budgets)
			*VEC_PUSH(arena, &policy.budgets) = *budget;
		VEC_EACH(pattern, &more->ignored_steps)
			*VEC_PUSH(arena, &policy.ignored_steps) = *pattern;
		VEC_EACH(pattern, &more->baseline_branches)
			*VEC_PUSH(arena, &policy.baseline_branches) = *pattern;
	}
	return policy;
}

struct keep
settings_keep(const struct settings *settings, const char *series)
{
	struct keep keep = settings->keep;

	VEC_EACH(rule, &settings->series) {
		if (!any_pattern_matches(&rule->names, series))
			continue;
		if (msec_known(rule->keep.time))
			keep.time = rule->keep.time;
		if (rule->keep.runs > 0)
			keep.runs = rule->keep.runs;
	}
	return keep;
}
