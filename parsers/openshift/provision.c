/*
 * Hands the Terraform output inside the log to the Terraform reader, under the stage that ran it.
 * From 4.9 the infrastructure is several applies, which only their directories name:
 *     [INFO] running Terraform command: ... -var-file=/tmp/openshift-install-cluster-1234/...
 */
#include "parsers/openshift/job.h"
#include "parsers/terraform/human.h"

void
provision_close(struct job *job, enum step_outcome outcome)
{
	if (job->terraform)
		terraform_human_close(job->terraform, outcome == STEP_FAILED);
	job->terraform = NULL;
	if (job->terraform_stage) {
		job->terraform_stage->outcome = outcome;
		job->terraform_stage->end = job->now;
	}
	job->terraform_stage = NULL;
}

static bool
names_stage(struct str message, struct str *name)
{
	struct str before, digits;

	if (!str_starts(message, "[INFO] running Terraform command") &&
	    !str_starts(message, "Symlinking plugin "))
		return false;
	while (str_take_until(&message, "/openshift-install-", &before)) {
		struct str rest = str_first(message, 80);

		if (str_take_until(&rest, "/", name) && str_take_last(name, "-", &digits) &&
		    str_only(digits, "0123456789") &&
		    str_only(*name, "abcdefghijklmnopqrstuvwxyz-"))
			return true;
	}
	return false;
}

static void
begin_terraform_stage(struct job *job, struct str name)
{
	struct span *infrastructure = job->stages[STAGE_INFRASTRUCTURE].span;
	struct span *previous = job->terraform_stage;
	void **slot = map_slot(job->draft->parse->arena, &job->named, name);
	msec start = previous ? job->applied : infrastructure->start;

	if (*slot)
		return;
	provision_close(job, STEP_OK);
	*slot = job->terraform_stage = job_add_span(job, name, infrastructure);
	job->terraform_stage->start = msec_min(start, job->now);
	if (previous)
		previous->end = job->terraform_stage->start;
	job->applied = MSEC_UNKNOWN;
}

void
provision_read(struct job *job, const struct entry *entry)
{
	const struct stage *stage = &job->stages[STAGE_INFRASTRUCTURE];
	struct str text = entry->message, part;

	if (!stage->open)
		stage = &job->stages[STAGE_BOOTSTRAP_DESTROY];
	else if (names_stage(text, &part))
		begin_terraform_stage(job, part);
	else if (str_starts(text, "Apply complete!"))
		job->applied = job->now;
	/* Terraform's two streams arrive as debug and error lines. */
	if (!stage->open || (entry->level != LEVEL_DEBUG && entry->level != LEVEL_ERROR))
		return;
	if (!job->terraform)
		job->terraform = terraform_human_open(
			job->draft, job->terraform_stage ? job->terraform_stage : stage->span);
	while (str_take_until(&text, "\n", &part))
		terraform_human_line(job->terraform, str_trim(part), job->now, entry->line);
	terraform_human_line(job->terraform, str_trim(text), job->now, entry->line);
}
