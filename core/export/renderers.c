#include "core/export/renderers.h"

const struct renderer *const renderers[] = {&text_renderer,     &json_renderer,  &html_renderer,
                                            &markdown_renderer, &junit_renderer, &csv_renderer,
                                            &trace_renderer,    &otlp_renderer,  NULL};

int
renderer_find(const char *name, const struct renderer **renderer, struct err *err)
{
	struct buffer known = {0};

	for (size_t i = 0; renderers[i]; i++) {
		const char *alias = renderers[i]->alias;

		if (strcmp(renderers[i]->name, name) == 0 || (alias && strcmp(alias, name) == 0)) {
			*renderer = renderers[i];
			return 0;
		}
	}
	for (size_t i = 0; renderers[i]; i++)
		buffer_printf(&known, "%s%s", i ? ", " : "", renderers[i]->name);
	err_fill(err, ERR_INVALID, "unknown output '%s'; choose one of %s", name, known.data);
	buffer_free(&known);
	return -1;
}

static bool
has_starts(const struct run *run)
{
	VEC_EACH(step, &run->steps) {
		if (msec_known(step->start))
			return true;
	}
	return run->steps.count == 0 && msec_known(run->duration);
}

int
renderer_check(const struct renderer *renderer, const struct run *run, const char *name,
               struct err *err)
{
	if (renderer->needs != NEEDS_NOTHING && !has_starts(run))
		return err_set(err, ERR_INVALID,
		               "-o %s needs start times, and %s has no clock for its steps; "
		               "capture the log with timestamps, or use -o csv",
		               renderer->name, name);
	if (renderer->needs == NEEDS_DATES && (run->started_at <= 0 || !msec_known(run->duration)))
		return err_set(err, ERR_INVALID,
		               "-o %s needs dates, and %s does not say on which day it ran; "
		               "-o trace needs none",
		               renderer->name, name);
	return 0;
}
