/*
 * Hands the Terraform output inside the log to the Terraform reader, under the stage that ran it.
 * From 4.9 the infrastructure is several applies, named by the summary and by their directories:
 *     [INFO] running Terraform command: ... -var-file=/tmp/openshift-install-cluster-1234/...
 */
#include "parsers/formats/openshift/job.h"
#include "parsers/nest/graft.h"

/* What has no end line was stopped by a failure of the install, or else lasts as long as that. */
static void
settle_running(const struct findings *findings, bool failed)
{
	VEC_EACH(span, &findings->running) {
		if (failed && !findings->failed_step)
			(*span)->outcome = STEP_CANCELLED;
		else
			(*span)->end = MSEC_UNKNOWN;
	}
}

static void
graft_terraform(struct install_job *job, bool failed)
{
	const struct site site = {job->draft, job->provisioning, job->draft->start, job->now, true};
	struct arena *scratch = arena_open();
	tenant_list tenants;

	guest_finish(job->terraform);
	tenants = tenants_of(scratch, &(guest_list){&job->terraform, 1});
	VEC_EACH(tenant, &tenants) {
		struct findings findings = {0};

		if (tenant_build(scratch, tenant))
			graft(&site, tenant, &findings);
		settle_running(&findings, failed);
	}
	arena_close(scratch);
}

void
provision_close(struct install_job *job, enum step_outcome outcome)
{
	if (job->terraform)
		graft_terraform(job, outcome == STEP_FAILED);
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

static inline void
show_terraform(const struct install_job *job, struct str text, uint32_t number)
{
	struct line line = {.text = text,
	                    .indented = text,
	                    .whole = text,
	                    .stamp = NO_STAMP,
	                    .outer = NO_STAMP,
	                    .number = number};

	if (msec_known(job->now))
		line.stamp = (struct stamp){STAMP_DATED, job->now, job->draft->resolution};
	guest_feed(job->terraform, &line);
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
	if (!job->terraform) {
		job->terraform = guest_open(
			job->draft->parse,
			(struct tool_form){&terraform_format, terraform_format.forms[0]});
		job->provisioning = job->apply ? job->apply : stage->span;
	}
	while (entry->multiline && str_take_until(&text, "\n", &part)) {
		show_terraform(job, str_trim(part), entry->line);
		text = str_trim_left(text);
	}
	show_terraform(job, text, entry->line);
}
