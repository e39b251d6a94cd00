#include "client/link/labels.h"

#include <stdlib.h>

#include "core/base/arena.h"
#include "core/base/text.h"
#include "core/model/series.h"
#include "proto/run_id.h"

/* Each field is NULL when it is unknown. */
struct ci_job {
	const char *id; /* differs between jobs, and between attempts at one */
	const char *url;
	const char *branch;
	const char *commit;
	const char *pull_request; /* its number or address */
};

/* The names of each system's variables. Of two for a branch, the first that is set wins. */
static const struct ci_system {
	const char *present, *id, *url, *branch, *other_branch, *commit, *pull_request;
} systems[] = {
	{"GITLAB_CI", "CI_JOB_ID", "CI_JOB_URL", "CI_COMMIT_REF_NAME", NULL, "CI_COMMIT_SHA",
         "CI_MERGE_REQUEST_IID"},
	{"JENKINS_URL", "BUILD_TAG", "BUILD_URL", "BRANCH_NAME", "GIT_BRANCH", "GIT_COMMIT",
         "CHANGE_ID"},
	{"BUILDKITE", "BUILDKITE_BUILD_ID", "BUILDKITE_BUILD_URL", "BUILDKITE_BRANCH", NULL,
         "BUILDKITE_COMMIT", "BUILDKITE_PULL_REQUEST"},
	{"CIRCLECI", "CIRCLE_WORKFLOW_ID", "CIRCLE_BUILD_URL", "CIRCLE_BRANCH", NULL, "CIRCLE_SHA1",
         "CIRCLE_PULL_REQUEST"},
	/* A job's id would change the ids of runs that were stored before it was known. */
	{"TF_BUILD", NULL, NULL, "SYSTEM_PULLREQUEST_SOURCEBRANCH", "BUILD_SOURCEBRANCH",
         "BUILD_SOURCEVERSION", "SYSTEM_PULLREQUEST_PULLREQUESTID"},
};

/* Buildkite writes "false" where others write nothing. */
static const char *
variable(const char *name)
{
	const char *value = name ? getenv(name) : NULL;

	return value && value[0] && strcmp(value, "false") != 0 ? value : NULL;
}

static const char *
branch_from(const char *first, const char *second)
{
	struct str branch = str_of(variable(first) ? variable(first) : variable(second));

	if (!str_take(&branch, "refs/heads/"))
		str_take(&branch, "origin/");
	return branch.data;
}

static struct ci_job
github_job(struct arena *arena)
{
	const char *run = variable("GITHUB_RUN_ID"), *attempt = variable("GITHUB_RUN_ATTEMPT");
	const char *server = variable("GITHUB_SERVER_URL"),
		   *repository = variable("GITHUB_REPOSITORY");
	const char *ref = variable("GITHUB_REF"), *number = branch_pull_request(arena, ref);
	/* Once a pull request is merged, its last event runs on the branch that it went into. */
	bool merged = ref && !number &&
	              !str_is(str_of(variable("GITHUB_EVENT_NAME")), "pull_request_target");
	struct ci_job job = {.branch = branch_from(merged ? NULL : "GITHUB_HEAD_REF", "GITHUB_REF"),
	                     .commit = variable("GITHUB_SHA"),
	                     .pull_request =
	                             merged || number ? number : variable("GITHUB_HEAD_REF")};

	if (run)
		job.id = arena_printf(arena, "%s/%s", run, attempt ? attempt : "1");
	if (run && server && repository)
		job.url = arena_printf(arena, "%s/%s/actions/runs/%s", server, repository, run);
	return job;
}

static struct ci_job
ci_job_detect(struct arena *arena)
{
	if (variable("GITHUB_ACTIONS"))
		return github_job(arena);
	for (size_t i = 0; i < COUNT_OF(systems); i++) {
		const struct ci_system *system = &systems[i];

		if (variable(system->present))
			return (struct ci_job){variable(system->id), variable(system->url),
			                       branch_from(system->branch, system->other_branch),
			                       variable(system->commit),
			                       variable(system->pull_request)};
	}
	return (struct ci_job){0};
}

const struct flag backfill_flag = {"backfill", NULL, "old history: judge it, but notify nobody"};
const struct flag label_flag = {"label", "KEY=VALUE", "store this with the run; may be repeated",
                                'l'};

static void
add_if_known(struct arena *arena, struct run *run, const char *name, const char *value)
{
	if (value && !label_get(&run->labels, name))
		label_set(arena, &run->labels, name, value);
}

int
labels_add(struct arena *arena, const struct args *args, struct run *run, struct err *err)
{
	struct ci_job job = ci_job_detect(arena);

	/* Old history is not the importing job's work, though it is of its line of development. */
	if (args_get(args, &backfill_flag))
		job = (struct ci_job){.branch = job.pull_request ? NULL : job.branch};
	add_if_known(arena, run, LABEL_BRANCH, job.branch);
	add_if_known(arena, run, LABEL_COMMIT, job.commit);
	add_if_known(arena, run, LABEL_JOB_URL, job.url);
	add_if_known(arena, run, LABEL_PULL_REQUEST,
	             job.pull_request ? job.pull_request : branch_pull_request(arena, job.branch));
	return labels_add_given(arena, args, run, err);
}

int
labels_add_given(struct arena *arena, const struct args *args, struct run *run, struct err *err)
{
	VEC_EACH(use, &args->flags) {
		struct str value = str_of(use->value), name;

		if (use->flag != &label_flag)
			continue;
		if (!str_take_until(&value, "=", &name) || name.len == 0)
			return err_set(err, ERR_INVALID, "--label takes KEY=VALUE, not '%s'",
			               use->value);
		label_set(arena, &run->labels, arena_str(arena, name), value.data);
	}
	if (run->labels.count > RUN_MAX_LABELS)
		return err_set(err, ERR_LIMIT, "a run has at most %d labels", RUN_MAX_LABELS);
	return 0;
}

const char *
run_id_derive(struct arena *arena, const char *series, const char *identity)
{
	return run_id_of_log(arena, series, identity, ci_job_detect(arena).id);
}
