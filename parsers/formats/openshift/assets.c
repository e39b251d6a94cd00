/*
 * Times the assets that a create command generates. Names are quoted up to 4.1:
 *     Fetching Install Config...
 *       Fetching SSH Key...
 *       Generating SSH Key...
 *       Reusing previously-fetched Platform
 * An asset's own work runs from "Generating" to the next of these lines. The nesting is followed
 * by name, because pasting a log can collapse its indentation.
 */
#include "parsers/formats/openshift/job.h"

static struct str
without_quotes(struct str name)
{
	if (str_take(&name, "\""))
		str_take_suffix(&name, "\"");
	return name;
}

/* `message` follows the verb. */
static bool
names_asset(struct str message, struct str *name)
{
	if (!str_take_suffix(&message, "..."))
		return false;
	*name = without_quotes(message);
	return name->len > 0 && name->len < 200 && !str_has(*name, "://");
}

bool
asset_fetched_by(struct str message, struct str *name)
{
	return str_take(&message, "Fetching ") && names_asset(message, name);
}

const char *
asset_command(struct str name)
{
	static const char *const commands[][2] = {
		{"Metadata", "create cluster"},
		{"Terraform Variables", "create cluster"},
		{"Install Config", "create install-config"},
		{"Master Machines", "create manifests"},
		{"Common Manifests", "create manifests"},
		{"Kubeconfig Admin Client", "create ignition-configs"},
		{"Bootstrap Ignition Config", "create ignition-configs"},
		{"Agent Installer ISO", "agent create image"},
		{"Agent Installer PXE Files", "agent create pxe-files"},
	};

#pragma GCC unroll 16 /* so that this compares with constants */
	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		if (str_is(name, commands[i][0]))
			return commands[i][1];
	}
	return "create assets";
}

static void
end_asset(struct install_job *job)
{
	job_end_span(job, job->asset);
	job->asset = NULL;
}

void
assets_fetch(struct install_job *job, struct str name)
{
	struct arena *arena = job->draft->parse->arena;

	if (!job->assets) {
		job->assets = job_add_span(job, str_of("Assets"), NULL);
		job->assets->start = job->command_start;
	}
	end_asset(job);
	if (job->fetching.count < RUN_MAX_DEPTH)
		*VEC_PUSH(arena, &job->fetching) = arena_str(arena, name);
}

/* False if nothing asked for `name`: other messages begin with "Generating" too. */
static bool
end_fetch(struct install_job *job, struct str name)
{
	for (size_t depth = job->fetching.count; depth-- > 0;) {
		if (str_is(name, job->fetching.items[depth])) {
			job->fetching.count = depth;
			end_asset(job);
			return true;
		}
	}
	return false;
}

bool
assets_read(struct install_job *job, struct str message)
{
	static const char *const questions[] = {"SSH Key", "Base Domain", "Cluster Name",
	                                        "Pull Secret", "Platform"};
	struct str name;
	const char *key;

	if (str_take(&message, "Reusing previously-fetched "))
		return end_fetch(job, without_quotes(message));
	if (!str_take(&message, "Generating ") || !names_asset(message, &name) ||
	    !end_fetch(job, name))
		return false;
	key = arena_printf(job->draft->parse->arena, "asset/%.*s", STR_ARG(name));
	job->asset = job_add_span(job, str_of(key), job->assets);
	job->prompted |= str_index(name, questions, COUNT_OF(questions)) >= 0;
	return true;
}

void
assets_fail(struct install_job *job, struct str error)
{
	if (!job->assets || job->assets->outcome != STEP_UNFINISHED)
		return;
	/* One that cannot be loaded fails before it has a step. */
	if (job->asset)
		span_fail(job->draft, job->asset, error);
	span_fail(job->draft, job->assets, error);
}

void
assets_close(struct install_job *job, bool finished)
{
	struct span *spans[] = {job->asset, job->assets};

	for (size_t i = 0; i < COUNT_OF(spans); i++) {
		if (!spans[i] || spans[i]->outcome == STEP_OK || msec_known(spans[i]->end))
			continue;
		spans[i]->end = job->now;
		if (finished)
			spans[i]->outcome = STEP_OK;
	}
	job->asset = NULL;
	job->fetching.count = 0;
}
