/* Spans and notes at the line that a job has reached. */
#include "parsers/formats/openshift/job.h"

struct span *
job_add_span(struct install_job *job, struct str key, struct span *parent)
{
	struct span *span = draft_add_span(job->draft, key, job->line);

	span->parent = parent;
	span->start = job->now;
	return span;
}

void
job_end_span(struct install_job *job, struct span *span)
{
	if (!span)
		return;
	span->end = job->now;
	span->end_line = job->line;
	span->outcome = STEP_OK;
}

void
job_note(struct install_job *job, struct span *span, struct str text)
{
	draft_add_note(job->draft,
	               (struct span_note){.span = span, .at = job->now, .line = job->line}, text);
}
