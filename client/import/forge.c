#include "client/import/forge.h"

#include <inttypes.h>

#include "core/base/stamp.h"
#include "core/base/text.h"
#include "core/model/series.h"

enum field {
	FIELD_ID,
	FIELD_NAME,
	FIELD_PATH,
	FIELD_STATUS,
	FIELD_CONCLUSION,
	FIELD_EVENT,
	FIELD_CREATED,
	FIELD_STARTED,
	FIELD_BRANCH,
	FIELD_COMMIT,
	FIELD_URL,
	FIELD_PULL_REQUEST,
};

/* Of workflows, runs, pipelines and jobs. */
static const struct field_place places[] = {
	{FIELD_ID, {"id"}},
	{FIELD_NAME, {"name"}},
	{FIELD_PATH, {"path"}},
	{FIELD_STATUS, {"status"}},
	{FIELD_CONCLUSION, {"conclusion"}},
	{FIELD_EVENT, {"event"}},
	{FIELD_CREATED, {"created_at"}},
	{FIELD_STARTED, {"started_at"}},
	{FIELD_BRANCH, {"head_branch"}},
	{FIELD_BRANCH, {"ref"}},
	{FIELD_COMMIT, {"head_sha"}},
	{FIELD_COMMIT, {"sha"}},
	{FIELD_URL, {"html_url"}},
	{FIELD_URL, {"web_url"}},
	{FIELD_PULL_REQUEST, {"pull_requests", "", "number"}},
};

/* GitLab's lists are bare, and GitHub's are a member of the page. */
static bool
is_item(const struct node *map)
{
	return map->key.len == 0 && (map->depth == 1 || map->depth == 2);
}

static const struct field_table table = {places, COUNT_OF(places), is_item,
                                         .most_bytes = KEY_MAX_BYTES};

static int64_t
id_in(const struct str *fields)
{
	struct str text = fields[FIELD_ID];
	int64_t id;

	return str_take_number(&text, &id) ? id : 0;
}

static const char *
text_in(struct arena *arena, struct str field)
{
	return field.len > 0 ? text_clean(arena, field, KEY_MAX_BYTES) : NULL;
}

/* GitHub lists no number for a fork's pull request, or for one that is closed. */
static const char *
pull_request_in(struct arena *arena, const struct str *fields)
{
	struct str ref = fields[FIELD_BRANCH], number;

	if (str_starts(fields[FIELD_EVENT], "pull_request"))
		return text_in(arena,
		               fields[FIELD_PULL_REQUEST].len ? fields[FIELD_PULL_REQUEST] : ref);
	if (str_take(&ref, "refs/merge-requests/") && str_take_until(&ref, "/", &number))
		return text_in(arena, number);
	return branch_pull_request(arena, text_in(arena, ref));
}

/* Incomplete for a run that is still going, or that never had any work. */
static enum run_outcome
outcome_in(const struct str *fields)
{
	static const char *const failures[] = {"failure", "failed", "cancelled", "canceled",
	                                       "timed_out"};
	struct str word =
		fields[str_is(fields[FIELD_STATUS], "completed") ? FIELD_CONCLUSION : FIELD_STATUS];

	if (str_is(word, "success"))
		return RUN_OK;
	return str_index(word, failures, COUNT_OF(failures)) >= 0 ? RUN_FAILED : RUN_INCOMPLETE;
}

/* The choice is made here, as GitHub ends a filtered list after 1,000 runs. */
static bool
take_run(void *context, const struct str *fields)
{
	struct past_runs *runs = context;
	struct arena *arena = runs->arena;
	msec created_at = stamp_parse(fields[FIELD_CREATED]).at;
	void **seen = map_slot(arena, &runs->seen, fields[FIELD_ID]);

	if (runs->since && msec_known(created_at) && created_at < runs->since)
		return false;
	/* A run that begins meanwhile pushes one that was listed onto the next page. */
	if (*seen || outcome_in(fields) == RUN_INCOMPLETE ||
	    (runs->until && created_at >= runs->until) ||
	    (runs->branch && !str_is(fields[FIELD_BRANCH], runs->branch)))
		return true;
	*seen = runs;
	*VEC_PUSH(arena, &runs->found) =
		(struct past_run){.id = id_in(fields),
	                          .created_at = created_at,
	                          .outcome = outcome_in(fields),
	                          .branch = text_in(arena, fields[FIELD_BRANCH]),
	                          .commit = text_in(arena, fields[FIELD_COMMIT]),
	                          .url = text_in(arena, fields[FIELD_URL]),
	                          .pull_request = pull_request_in(arena, fields)};
	return (int64_t)runs->found.count < runs->most;
}

static int
list_runs(const struct api *api, struct past_runs *runs, const char *path, struct err *err)
{
	return api_list(api, runs->arena, (struct api_list){path, NULL, &table, take_run, runs},
	                err);
}

/* Logs are kept for less time than their runs. */
static int
save_log(const struct api *api, struct arena *arena, const char *path, const char *name,
         bool *expired, struct err *err)
{
	if (api_save(api, arena, path, name, err) == 0)
		return 0;
	*expired = true;
	if (err->kind == ERR_NOT_FOUND)
		return 0;
	return err_wrap(err, "cannot fetch a log, which --no-logs would do without");
}

struct workflow_search {
	const struct past_runs *runs;
	int64_t id;
	size_t matches;
	const char *known; /* their files */
};

static bool
take_workflow(void *context, const struct str *fields)
{
	struct workflow_search *search = context;
	const char *wanted = search->runs->workflow;
	struct str folder = fields[FIELD_PATH], file = folder;

	str_take_last(&folder, "/", &file);
	if (wanted && (str_is_nocase(fields[FIELD_NAME], wanted) || str_is(file, wanted) ||
	               str_is(fields[FIELD_PATH], wanted) || str_is(fields[FIELD_ID], wanted))) {
		search->id = id_in(fields);
		search->matches++;
	}
	if (strlen(search->known) < KEY_MAX_BYTES / 2)
		search->known = arena_printf(search->runs->arena, "%s%s%.*s", search->known,
		                             search->known[0] ? ", " : "", STR_ARG(file));
	return true;
}

static int
list_github(const struct api *api, struct past_runs *runs, struct err *err)
{
	struct arena *arena = runs->arena;
	struct workflow_search search = {runs, .known = ""};
	struct str repository = str_of(runs->project), owner;
	const char *path;

	if (!str_take_until(&repository, "/", &owner) || !str_only(owner, SERIES_NAME_LETTERS) ||
	    !str_only(repository, SERIES_NAME_LETTERS))
		return err_set(err, ERR_INVALID, "name the repository as OWNER/REPO, not as '%s'",
		               runs->project);
	runs->root = arena_printf(arena, "repos/%s", runs->project);
	path = arena_printf(arena, "%s/actions/workflows", runs->root);
	if (api_list(api, arena, (struct api_list){path, NULL, &table, take_workflow, &search},
	             err) < 0)
		return -1;
	if (!search.known[0])
		return err_set(err, ERR_NOT_FOUND, "%s has no workflows", runs->project);
	if (search.matches != 1)
		return err_set(err, ERR_INVALID,
		               "--workflow must name one of the workflows of %s: %s", runs->project,
		               search.known);
	return list_runs(api, runs, arena_printf(arena, "%s/%" PRId64 "/runs", path, search.id),
	                 err);
}

static int
fetch_github(const struct api *api, struct arena *arena, const char *root, int64_t id,
             bool *expired, struct err *err)
{
	const char *run = arena_printf(arena, "%s/actions/runs/%" PRId64, root, id);
	struct api_list jobs = {arena_printf(arena, "%s/jobs", run), "jobs", &table};

	if (api_list(api, arena, jobs, err) < 0)
		return -1;
	if (!expired)
		return 0;
	return save_log(api, arena, arena_printf(arena, "%s/logs", run), "logs.zip", expired, err);
}

static int
list_gitlab(const struct api *api, struct past_runs *runs, struct err *err)
{
	struct arena *arena = runs->arena;
	struct str rest = str_of(runs->project), group;

	if (runs->workflow)
		return err_set(err, ERR_INVALID, "GitLab has no workflows; leave out --workflow");
	if (!str_only(rest, SERIES_NAME_LETTERS "/"))
		return err_set(err, ERR_INVALID,
		               "name the project as GROUP/PROJECT or by its id, not as '%s'",
		               runs->project);
	runs->root = "projects/";
	while (str_take_until(&rest, "/", &group))
		runs->root = arena_printf(arena, "%s%.*s%%2F", runs->root, STR_ARG(group));
	runs->root = arena_printf(arena, "%s%.*s", runs->root, STR_ARG(rest));
	return list_runs(api, runs, arena_printf(arena, "%s/pipelines", runs->root), err);
}

struct started_jobs {
	struct arena *arena;
	number_list ids;
};

static bool
take_job(void *context, const struct str *fields)
{
	struct started_jobs *jobs = context;

	if (fields[FIELD_STARTED].len > 0)
		*VEC_PUSH(jobs->arena, &jobs->ids) = id_in(fields);
	return true;
}

static int
fetch_gitlab(const struct api *api, struct arena *arena, const char *root, int64_t id,
             bool *expired, struct err *err)
{
	const char *pipeline = arena_printf(arena, "%s/pipelines/%" PRId64, root, id);
	struct started_jobs started = {arena};
	struct api_list jobs = {arena_printf(arena, "%s/jobs?include_retried=true", pipeline),
	                        "jobs", &table, take_job, &started};
	/* The jobs that trigger other pipelines. */
	struct api_list bridges = {arena_printf(arena, "%s/bridges", pipeline), "bridges", &table};

	if (api_list(api, arena, jobs, err) < 0 ||
	    (api_list(api, arena, bridges, err) < 0 && err->kind != ERR_NOT_FOUND))
		return -1;
	VEC_EACH(job, &started.ids) {
		if (expired &&
		    save_log(api, arena,
		             arena_printf(arena, "%s/jobs/%" PRId64 "/trace", root, *job),
		             arena_printf(arena, "%" PRId64 ".log", *job), expired, err) < 0)
			return -1;
	}
	return 0;
}

const struct forge *
forge_find(const char *name)
{
	static const struct forge forges[] = {{"github", "gh", list_github, fetch_github},
	                                      {"gitlab", "glab", list_gitlab, fetch_gitlab}};

	for (size_t i = 0; i < COUNT_OF(forges); i++) {
		if (strcmp(name, forges[i].name) == 0)
			return &forges[i];
	}
	return NULL;
}
