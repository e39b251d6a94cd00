/*
 * Reads the table that ends a successful command, from 2020 on:
 *     Time elapsed per stage:
 *     Bootstrap Complete: 12m35s
 *                    API: 1m17s
 * A row gives its duration to the stage that the other lines began, or else adds that stage.
 */
#include "parsers/formats/openshift/job.h"

bool
summary_read_row(struct str message, struct str *name, msec *duration)
{
	struct str value;

	*name = message;
	/* Go ends every duration in "s", so one that was cut short is refused. */
	return str_take_last(name, ": ", &value) && name->len > 0 && str_ends(value, "s") &&
	       msec_take_duration(&value, duration) && value.len == 0;
}

enum stage_id
summary_stage(struct str name)
{
	enum stage_id id = 0;

	if (str_is(name, "Cluster Operators Available"))
		return STAGE_OPERATORS;
	while (id < STAGE_COUNT && !str_is(name, stage_name(id)))
		id++;
	return id;
}

/* The table is stamped at the end of the command, so it tells no start. */
static struct span *
add_untimed(struct install_job *job, struct str name, struct span *parent)
{
	struct span *span = job_add_span(job, name, parent);

	span->start = MSEC_UNKNOWN;
	span->outcome = STEP_OK;
	return span;
}

static struct stage *
listed_stage(struct install_job *job, enum stage_id id)
{
	struct stage *stage = &job->stages[id];
	enum stage_id parent = stage_parent(id);

	if (!stage->span) {
		struct span *above = parent == STAGE_NONE ? NULL : listed_stage(job, parent)->span;

		stage->span = add_untimed(job, str_of(stage_name(id)), above);
		stage->command = job->commands;
	}
	return stage;
}

static void
add_to_infrastructure(struct install_job *job, msec duration)
{
	job->listed_infrastructure =
		MIN(msec_max(job->listed_infrastructure, 0) + duration, MSEC_LONGEST);
}

/* Before the bootstrap, any other name is that of a Terraform stage. */
static void
add_other_row(struct install_job *job, struct str name, msec duration)
{
	const struct span *bootstrap = job->stages[STAGE_BOOTSTRAP].span;
	struct span *span;

	if (job->kind != JOB_CREATE || (bootstrap && msec_known(bootstrap->printed))) {
		add_untimed(job, name, NULL)->printed = duration;
		return;
	}
	span = provision_listed(job, name);
	if (!span)
		span = add_untimed(job, name, listed_stage(job, STAGE_INFRASTRUCTURE)->span);
	span->printed = duration;
	add_to_infrastructure(job, duration);
}

void
summary_add_row(struct install_job *job, struct str name, msec duration)
{
	enum stage_id id = summary_stage(name);
	const struct stage *stage;

	if (id == STAGE_NONE) {
		add_other_row(job, name, duration);
		return;
	}
	stage = listed_stage(job, id);
	if (stage_parent(id) == STAGE_INFRASTRUCTURE)
		add_to_infrastructure(job, duration);
	if (id == STAGE_OPERATORS)
		job->split_operators = str_ends(name, "Available");
	if (id == STAGE_IGNITION && job->stages[STAGE_MACHINES].span)
		stage->span->end = job->stages[STAGE_MACHINES].span->start;
	if (stage->command == job->commands) {
		stage->span->printed = duration;
	} else if (!msec_known(stage->span->start) && !msec_known(stage->span->printed)) {
		/* A later command times only its own part of the wait. */
		stage->span->printed = duration;
		stage->span->lower_bound = true;
	}
}

/* Stages of 0 s are left out of the table, and must not look as if they had been removed. */
void
summary_finish(struct install_job *job)
{
	struct span *infrastructure = job->stages[STAGE_INFRASTRUCTURE].span;

	if (job->stages[STAGE_BOOTSTRAP].span)
		listed_stage(job, STAGE_API);
	if (job->stages[STAGE_OPERATORS].span)
		listed_stage(job, STAGE_CONSOLE);
	/* Without a clock, its stages, which run one after another, are all that is known of it. */
	if (infrastructure && !msec_known(infrastructure->start) &&
	    !msec_known(infrastructure->printed))
		infrastructure->printed = job->listed_infrastructure;
	for (struct stage *stage = job->stages; stage < job->stages + STAGE_COUNT; stage++) {
		if (stage->span && stage->span != infrastructure &&
		    stage->command == job->commands && !msec_known(stage->span->start) &&
		    !msec_known(stage->span->printed))
			stage->span->printed = 0;
	}
}
