/* The frame of a page, and `-o html`. */
#include "core/html/html.h"

#include "core/base/embed.h"

EMBED(web_page, "core/html/web/page.html");
EMBED(web_stylesheet, "core/html/web/report.css");
EMBED(web_script, "core/html/web/report.js");

const char *
html_stylesheet(void)
{
	return web_stylesheet;
}

const char *
html_script(void)
{
	return web_script;
}

void
html_page(struct buffer *out, const struct html_frame *frame)
{
	TEMPLATE_PUT(out, web_page, "head", {"title", frame->title},
	             {"stylesheet", frame->stylesheet_url});
	if (!frame->stylesheet_url)
		buffer_printf(out, "<style>\n%s</style>", html_stylesheet());
	TEMPLATE_PUT(out, web_page, "bar", {0});
	buffer_add(out, frame->navigation);
	TEMPLATE_PUT(out, web_page, "main", {0});
	buffer_add(out, frame->body);
	TEMPLATE_PUT(out, web_page, "main-end", {"script", frame->script_url});
	if (!frame->script_url)
		buffer_printf(out, "<script>\n%s</script>", html_script());
	TEMPLATE_PUT(out, web_page, "end", {0});
}

/* Frees `body`. */
static void
put_document(struct buffer *out, const char *result, const char *name, struct buffer *body)
{
	struct buffer title = {0};

	buffer_printf(&title, "%s: %s", result, name);
	html_page(out, &(struct html_frame){.title = title.data, .body = buffer_str(body)});
	buffer_free(&title);
	buffer_free(body);
}

static void
render_show(struct buffer *out, const struct show_report *report, const struct report_style *style)
{
	struct buffer body = {0};

	html_show_body(&body, report, &(struct html_options){.all_steps = style->all_steps});
	put_document(out, run_outcome_name(report->profile->run->outcome), report->name, &body);
}

static void
render_diff(struct buffer *out, const struct diff_report *report, const struct report_style *style)
{
	struct buffer body = {0};

	html_diff_body(&body, report, &(struct html_options){.all_steps = style->all_steps});
	put_document(out, verdict_name(report->judgement.verdict),
	             report->stored_as ? report->stored_as : report->after_name, &body);
}

const struct renderer html_renderer = {
	.name = "html", .tells_what_if = true, .show = render_show, .diff = render_diff};
