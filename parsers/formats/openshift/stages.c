/*
 * Times the stages of an install by the lines that begin and end them:
 *     Waiting up to 20m0s (until 4:57PM UTC) for the Kubernetes API at https://...
 *     API v1.30.4 up
 * The duration in such a line is a timeout. Many ends are written at debug level or not at all, so
 * a stage also ends when a later one begins.
 */
#include "parsers/formats/openshift/job.h"

/* A wait that ends sooner found its stage finished already. */
#define FOUND_FINISHED (30 * SECOND)

static const struct {
	const char *name;
	enum stage_id parent;
} stages[STAGE_COUNT] = {
	[STAGE_INFRASTRUCTURE] = {"Infrastructure", STAGE_NONE},
	[STAGE_PRE_PROVISIONING] = {"Infrastructure Pre-provisioning", STAGE_INFRASTRUCTURE},
	[STAGE_NETWORK] = {"Network-infrastructure Provisioning", STAGE_INFRASTRUCTURE},
	[STAGE_POST_NETWORK] = {"Post-network, pre-machine Provisioning", STAGE_INFRASTRUCTURE},
	[STAGE_IGNITION] = {"Bootstrap Ignition Provisioning", STAGE_INFRASTRUCTURE},
	[STAGE_MACHINES] = {"Machine Provisioning", STAGE_INFRASTRUCTURE},
	[STAGE_POST_PROVISIONING] = {"Infrastructure Post-provisioning", STAGE_INFRASTRUCTURE},
	[STAGE_VALIDATION] = {"Cluster Validation", STAGE_NONE},
	[STAGE_PREPARATION] = {"Cluster Preparation", STAGE_NONE},
	[STAGE_BOOTSTRAP] = {"Bootstrap Complete", STAGE_NONE},
	[STAGE_API] = {"API", STAGE_BOOTSTRAP},
	[STAGE_BOOTSTRAP_DESTROY] = {"Bootstrap Destroy", STAGE_NONE},
	[STAGE_OPERATORS] = {"Cluster Operators", STAGE_NONE},
	[STAGE_OPERATORS_STABLE] = {"Cluster Operators Stable", STAGE_NONE},
	[STAGE_CONSOLE] = {"Console", STAGE_NONE},
};

struct cue {
	const char *start;
	const char *part; /* somewhere after `start`; or NULL */
	enum stage_id stage;
};

static const struct cue beginnings[] = {
	{"Creating infrastructure resources", NULL, STAGE_INFRASTRUCTURE},
	{"Creating cluster...", NULL, STAGE_INFRASTRUCTURE},
	{"Started local control plane", NULL, STAGE_NETWORK},
	{"Creating infra manifests", NULL, STAGE_NETWORK},
	{"Waiting ", "for network infrastructure", STAGE_NETWORK},
	{"Network infrastructure is ready", NULL, STAGE_POST_NETWORK},
	{"Netork infrastructure is ready", NULL, STAGE_POST_NETWORK}, /* an early misspelling */
	{"Waiting ", "for machines ", STAGE_MACHINES},
	{"Control-plane machines are ready", NULL, STAGE_POST_PROVISIONING},
	{"Waiting ", "for the Kubernetes API", STAGE_API},
	{"Waiting ", "for bootstrapping to complete", STAGE_BOOTSTRAP},
	{"Waiting ", "for the bootstrap-complete event", STAGE_BOOTSTRAP},
	{"Waiting for bootstrap completion", NULL, STAGE_BOOTSTRAP},
	{"Destroying the bootstrap resources", NULL, STAGE_BOOTSTRAP_DESTROY},
	{"Waiting ", "for the cluster at ", STAGE_OPERATORS},
	{"Waiting ", "for the cluster to initialize", STAGE_OPERATORS},
	{"Waiting ", "each cluster operator has finished progressing", STAGE_OPERATORS_STABLE},
	{"Waiting ", "for the openshift-console route", STAGE_CONSOLE},
	{"Checking to see if there is a route", NULL, STAGE_CONSOLE},
};

static const struct cue endings[] = {
	{"Cluster API resources have been created", NULL, STAGE_INFRASTRUCTURE},
	{"API v", " up", STAGE_API},
	{"Bootstrap status: complete", NULL, STAGE_BOOTSTRAP},
	{"Bootstrap etcd member has been removed", NULL, STAGE_BOOTSTRAP},
	{"It is now safe to remove the bootstrap resources", NULL, STAGE_BOOTSTRAP},
	{"Finished destroying bootstrap resources", NULL, STAGE_BOOTSTRAP_DESTROY},
	{"Cluster is initialized", NULL, STAGE_OPERATORS},
	{"All cluster operators have completed progressing", NULL, STAGE_OPERATORS_STABLE},
};

/* Unrolled over a constant table, this compares with constants and calls nothing. */
static inline enum stage_id
find_cue(struct str message, const struct cue *cues, size_t count)
{
#pragma GCC unroll 32
	for (size_t i = 0; i < count; i++) {
		if (str_starts(message, cues[i].start) &&
		    (!cues[i].part || str_has(message, cues[i].part)))
			return cues[i].stage;
	}
	return STAGE_NONE;
}

enum stage_id
stage_begun_by(struct str message)
{
	return find_cue(message, beginnings, COUNT_OF(beginnings));
}

const char *
stage_name(enum stage_id id)
{
	return stages[id].name;
}

enum stage_id
stage_parent(enum stage_id id)
{
	return stages[id].parent;
}

static bool
found_finished(const struct install_job *job)
{
	msec watched = msec_sub(job->now, job->command_start);

	return (job->kind == JOB_WAIT || job->commands > 1) && msec_known(watched) &&
	       watched <= (job->agent ? FIRST_POLL : FOUND_FINISHED);
}

/* The stage is over. If it ended while nobody watched, it lasted at least as long as was seen. */
static void
pass(struct install_job *job, enum stage_id id)
{
	struct stage *stage = &job->stages[id];
	struct span *span = stage->span;
	bool unseen = !stage->open || found_finished(job);

	if (!span || span->outcome == STEP_OK)
		return;
	if (id == STAGE_INFRASTRUCTURE || id == STAGE_BOOTSTRAP_DESTROY)
		provision_close(job, STEP_OK);
	if (!unseen || (stage->open && stage->command == job->commands))
		span->end = job->now;
	span->outcome = STEP_OK;
	span->lower_bound |= unseen;
	stage->open = false;
}

void
stage_end(struct install_job *job, enum stage_id id)
{
	for (enum stage_id other = 0; other < STAGE_COUNT; other++) {
		if (other <= id ? other != stages[id].parent : stages[other].parent == id)
			pass(job, other);
	}
}

static void
watch(struct install_job *job, enum stage_id id)
{
	struct stage *stage = &job->stages[id];
	enum stage_id parent = stages[id].parent;

	if (!stage->span) {
		stage->span = job_add_span(job, str_of(stages[id].name),
		                           parent == STAGE_NONE ? NULL : job->stages[parent].span);
		stage->command = job->commands;
	}
	if (stage->open || stage->span->outcome == STEP_OK)
		return;
	if (stage->span->outcome == STEP_FAILED)
		stage->span->attempts++;
	stage->span->outcome = STEP_UNFINISHED;
	stage->open = true;
}

/* No line announces this stage: it is what Cluster API does before the network. */
static void
add_pre_provisioning(struct install_job *job)
{
	const struct stage *infrastructure = &job->stages[STAGE_INFRASTRUCTURE];

	if (!infrastructure->open || job->stages[STAGE_NETWORK].span)
		return;
	watch(job, STAGE_PRE_PROVISIONING);
	job->stages[STAGE_PRE_PROVISIONING].span->start = infrastructure->span->start;
}

void
stage_begin(struct install_job *job, enum stage_id id)
{
	enum stage_id parent = stages[id].parent;

	if (id == STAGE_NETWORK)
		add_pre_provisioning(job);
	if (id == STAGE_NETWORK || id == STAGE_OPERATORS_STABLE)
		job->split_operators = true;
	/* That a new command waits for this stage does not show that the earlier ones are over. */
	for (enum stage_id earlier = 0; earlier < id; earlier++) {
		if (earlier != parent && job->stages[earlier].open)
			pass(job, earlier);
	}
	if (parent != STAGE_NONE) {
		bool missed = parent == STAGE_INFRASTRUCTURE && !job->stages[parent].span;

		watch(job, parent);
		job->stages[parent].span->lower_bound |= missed;
	}
	watch(job, id);
}

/* In newer installers the bootstrap goes on after its status is complete. */
static void
reopen_bootstrap(struct install_job *job)
{
	struct stage *stage = &job->stages[STAGE_BOOTSTRAP];

	if (!stage->span || stage->span->outcome != STEP_OK)
		return;
	stage->span->outcome = STEP_UNFINISHED;
	stage->span->end = MSEC_UNKNOWN;
	stage->open = true;
}

bool
stages_read(struct install_job *job, struct str message)
{
	enum stage_id ended = find_cue(message, endings, COUNT_OF(endings));

	if (ended != STAGE_NONE)
		stage_end(job, ended);
	else if (str_starts(message, "Waiting ") && str_has(message, "bootstrap etcd member"))
		reopen_bootstrap(job);
	else if (job->stages[STAGE_POST_NETWORK].open && str_starts(message, "Created manifest "))
		stage_begin(job, STAGE_MACHINES);
	return ended != STAGE_NONE;
}

struct span *
stages_current(const struct install_job *job)
{
	for (size_t id = STAGE_COUNT; id-- > 0;) {
		if (job->stages[id].open)
			return job->stages[id].span;
	}
	return NULL;
}

void
stages_fail(struct install_job *job, struct str error)
{
	for (struct stage *stage = job->stages; stage < job->stages + STAGE_COUNT; stage++) {
		if (stage->open) {
			span_fail(job->draft, stage->span, error);
			stage->span->end = job->now;
		}
	}
}

void
stages_complete(struct install_job *job)
{
	for (enum stage_id id = 0; id < STAGE_COUNT; id++) {
		if (job->installed || job->stages[id].open)
			pass(job, id);
	}
}

void
stages_suspend(struct install_job *job)
{
	for (struct stage *stage = job->stages; stage < job->stages + STAGE_COUNT; stage++) {
		if (stage->open)
			stage->span->end = job->now;
		stage->open = false;
	}
}
