#include "client/ci.h"

#include <stdlib.h>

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
	struct ci_job job = {.branch = branch_from("GITHUB_HEAD_REF", "GITHUB_REF"),
	                     .commit = variable("GITHUB_SHA"),
	                     .pull_request = variable("GITHUB_HEAD_REF")};
	struct str ref = str_of(variable("GITHUB_REF")), number;

	if (run)
		job.id = arena_printf(arena, "%s/%s", run, attempt ? attempt : "1");
	if (run && server && repository)
		job.url = arena_printf(arena, "%s/%s/actions/runs/%s", server, repository, run);
	if (str_take(&ref, "refs/pull/") && str_take_until(&ref, "/", &number))
		job.pull_request = arena_str(arena, number);
	return job;
}

struct ci_job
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
