/*
 * Hands the Terraform output inside the log to the Terraform reader, under the stage that ran it.
 * From 4.9 the infrastructure is several applies, named by the summary and by their directories:
 *     [INFO] running Terraform command: ... -var-file=/tmp/openshift-install-cluster-1234/...
 */
#include "parsers/formats/openshift/job.h"
#include "parsers/formats/terraform/human.h"

void
provision_close(struct install_job *job, enum step_outcome outcome)
{
	if (job->terraform)
		terraform_human_close(job->terraform, outcome == STEP_FAILED);
	job->terraform = NULL;
	if (job->apply) {
		job->apply->outcome = outcome;
		job->apply->end = job->now;
	}
	job->apply = NULL;
}

static inline bool
may_name_stage(struct str message)
{
	return str_starts(message, "[INFO] running Terraform command") ||
	       str_starts(message, "Symlinking plugin ");
}

static bool
names_stage(struct str message, struct str *name)
{
	struct str before, digits;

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
begin_apply(struct install_job *job)
{
	struct span *infrastructure = job->stages[STAGE_INFRASTRUCTURE].span;
	struct span *previous = job->apply;

	provision_close(job, STEP_OK);
	job->apply = job_add_span(job, str_of("apply"), infrastructure);
	job->apply->dropped = true;
	job->apply->start = previous ? job->applied : infrastructure->start;
	if (previous)
		previous->end = job->applied;
	job->apply_complete = false;
	*VEC_PUSH(job->draft->parse->arena, &job->applies) = job->apply;
}

static void
name_apply(struct install_job *job, struct span *apply, struct str name)
{
	apply->key = arena_str(job->draft->parse->arena, name);
	apply->dropped = false;
}

struct span *
provision_listed(struct install_job *job, struct str name)
{
	struct span *apply;

	if (job->listed_applies == job->applies.count)
		return NULL;
	apply = job->applies.items[job->listed_applies];
	if (!apply->dropped && !str_is(name, apply->key))
		return NULL;
	job->listed_applies++;
	name_apply(job, apply, name);
	return apply;
}

OUT_OF_LINE static void
read_stage_name(struct install_job *job, struct str message)
{
	struct str name;

	if (!names_stage(message, &name))
		return;
	if (!job->apply || (job->apply_complete && !str_is(name, job->apply->key)))
		begin_apply(job);
	if (job->apply->dropped)
		name_apply(job, job->apply, name);
}

static inline void
follow_applies(struct install_job *job, struct str message)
{
	if (may_name_stage(message)) {
		read_stage_name(job, message);
	} else if (str_starts(message, "Initializing ")) {
		if (!job->apply || job->apply_complete)
			begin_apply(job);
	} else if (str_starts(message, "Apply complete!")) {
		job->apply_complete = true;
		job->applied = job->now;
	}
}

void
provision_read(struct install_job *job, const struct install_entry *entry)
{
	const struct stage *stage = &job->stages[STAGE_INFRASTRUCTURE];
	struct str text = entry->message, part;

	if (stage->open)
		follow_applies(job, text);
	else
		stage = &job->stages[STAGE_BOOTSTRAP_DESTROY];
	/* Terraform's two streams arrive as debug and error lines. */
	if (!stage->open || (entry->level != LEVEL_DEBUG && entry->level != LEVEL_ERROR))
		return;
	if (!job->terraform)
		job->terraform =
			terraform_human_open(job->draft, job->apply ? job->apply : stage->span);
	while (entry->multiline && str_take_until(&text, "\n", &part)) {
		terraform_human_line(job->terraform, str_trim(part), job->now, entry->line);
		text = str_trim_left(text);
	}
	terraform_human_line(job->terraform, text, job->now, entry->line);
}
