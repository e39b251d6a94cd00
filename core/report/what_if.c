/* What a run would have taken with other times. */
#include "core/report/content.h"

const char *
phrase_range(struct arena *arena, struct time_range range)
{
	struct time_text low = msec_format(range.low), high = msec_format(range.high);

	return strcmp(low.text, high.text) == 0
	               ? arena_strdup(arena, low.text)
	               : arena_printf(arena, "%s to %s", low.text, high.text);
}

void
content_what_if(struct page *page, const struct show_report *report)
{
	const struct what_if *answer = report->what_if;
	struct table table = {"What if", {"took", "would take"}};
	msec took = report->profile->run->duration;
	struct row *row;

	if (!answer)
		return;
	VEC_EACH(change, &answer->changes) {
		row = table_add(page, &table,
		                msec_format_change(change->duration - change->step->duration).text,
		                change->step->key);
		row->cells[0] = phrase_duration(page, change->step);
		row->cells[1] = arena_strdup(page->arena, msec_format(change->duration).text);
	}
	row = table_add(page, &table,
	                msec_format_change(range_middle(answer->wall_time) - took).text,
	                "the whole run");
	row->key_is_prose = true;
	row->tone = TONE_STRONG;
	row->cells[0] = arena_strdup(page->arena, msec_format(took).text);
	row->cells[1] = phrase_range(page->arena, answer->wall_time);
	if (answer->next_key)
		row_remark(page, row, "then limited by %s", answer->next_key);
	if (strchr(row->cells[1], ' '))
		table.footnote =
			"It is a range, as the log does not say which steps wait for which.";
	page_table(page, &table);
}
