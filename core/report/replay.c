#include "core/report/replay.h"

#include "core/report/lists.h"

void
replay_as_text(struct buffer *out, const struct replay_report *report)
{
	size_t counts[VERDICT_COUNT] = {0};
	const char *separator = ": ";

	VEC_EACH(run, &report->runs)
		counts[run->verdict]++;
	buffer_printf(out, "Replayed %zu run%s", report->runs.count,
	              report->runs.count == 1 ? "" : "s");
	for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
		if (counts[verdict] == 0)
			continue;
		buffer_printf(out, "%s%zu %s", separator, counts[verdict],
		              verdict == VERDICT_UNKNOWN ? "not compared" : verdict_name(verdict));
		separator = ", ";
	}
	buffer_puts(out, report->alerts.count ? ".\n" : ". No alerts.\n");
	VEC_EACH(alert, &report->alerts) {
		buffer_putc(out, '\n');
		alerts_as_text(out, &(struct alert_page){.alerts = {alert, 1}});
		buffer_printf(out, "  first slow run: %s\n",
		              report->runs.items[alert->first_run - 1].name);
	}
}

void
replay_as_json(struct buffer *out, const struct replay_report *report)
{
	struct json *json = json_open(out);

	json_integer(json, "schema", JSON_SCHEMA);
	json_integer(json, "runs", (int64_t)report->runs.count);
	json_begin_array(json, "alerts");
	VEC_EACH(alert, &report->alerts)
		alert_as_json(json, NULL, alert);
	json_end_array(json);
	json_begin_array(json, "verdicts");
	VEC_EACH(run, &report->runs)
		json_text(json, NULL, verdict_name(run->verdict));
	json_end_array(json);
	json_close(json);
}
