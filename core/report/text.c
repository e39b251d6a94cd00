/* Reports for people at a terminal. */
#include "core/report/report.h"

static void
render_show(struct buffer *out, const struct show_report *report, const struct report_style *style)
{
	const struct run *run = report->profile->run;

	buffer_printf(out, "%s  %s took %s\n", run_outcome_name(run->outcome), report->name,
	              msec_format(run->duration).text);
	VEC_EACH(step, &run->steps)
		buffer_printf(out, "%9s  %s\n", msec_format(step->duration).text, step->key);
}

static void
render_diff(struct buffer *out, const struct diff_report *report, const struct report_style *style)
{
	buffer_printf(out, "%s  %s: %s\n", verdict_name(report->diff->verdict), report->after_name,
	              report->diff->reason);
}

const struct renderer text_renderer = {.name = "text", .show = render_show, .diff = render_diff};
