/* Escaping, the frame of a page, and `-o html`. */
#include "core/report/html.h"

#include "core/base/embed.h"

EMBED(web_page, "core/report/web/page.html");
EMBED(web_stylesheet, "core/report/web/report.css");
EMBED(web_script, "core/report/web/report.js");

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
html_escape(struct buffer *out, const char *text)
{
	static const char special[] = "&<>\"'";
	static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};

	while (text && *text) {
		size_t plain = strcspn(text, special);

		buffer_add(out, (struct str){text, plain});
		text += plain;
		if (*text)
			buffer_puts(out, entities[strchr(special, *text++) - special]);
	}
}

void
html_escape_url(struct buffer *out, const char *text)
{
	struct str rest = str_of(text), scheme;

	if (!str_take_until(&rest, "://", &scheme) ||
	    !(str_is_nocase(scheme, "http") || str_is_nocase(scheme, "https"))) {
		html_escape(out, text);
		return;
	}
	buffer_puts(out, "<a rel=\"noreferrer\" href=\"");
	html_escape(out, text);
	buffer_puts(out, "\">");
	html_escape(out, text);
	buffer_puts(out, "</a>");
}

void
html_fill(struct buffer *out, const char *template, const struct html_slot *slots, size_t count)
{
	struct str rest = str_of(template), before, name;

	while (str_take_until(&rest, "{{", &before)) {
		buffer_add(out, before);
		if (!str_take_until(&rest, "}}", &name))
			break;
		for (size_t i = 0; i < count; i++) {
			if (str_is(name, slots[i].name))
				buffer_add(out, slots[i].markup);
		}
	}
	buffer_add(out, rest);
}

static struct str
wrap_text(struct buffer *out, const char *open, const char *text, const char *close)
{
	buffer_puts(out, open);
	html_escape(out, text);
	buffer_puts(out, close);
	return buffer_str(out);
}

void
html_page(struct buffer *out, const struct html_frame *frame)
{
	struct buffer title = {0}, style = {0}, script = {0};

	if (frame->stylesheet_url)
		wrap_text(&style, "<link rel=\"stylesheet\" href=\"", frame->stylesheet_url, "\">");
	else
		buffer_printf(&style, "<style>\n%s</style>", html_stylesheet());
	if (frame->script_url)
		wrap_text(&script, "<script src=\"", frame->script_url, "\"></script>");
	else
		buffer_printf(&script, "<script>\n%s</script>", html_script());

	const struct html_slot slots[] = {{"title", wrap_text(&title, "", frame->title, "")},
	                                  {"stylesheet", buffer_str(&style)},
	                                  {"navigation", frame->navigation},
	                                  {"body", frame->body},
	                                  {"script", buffer_str(&script)}};

	html_fill(out, web_page, slots, COUNT_OF(slots));
	buffer_free(&title);
	buffer_free(&style);
	buffer_free(&script);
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
	put_document(out, verdict_name(report->diff->verdict),
	             report->stored_as ? report->stored_as : report->after_name, &body);
}

const struct renderer html_renderer = {.name = "html", .show = render_show, .diff = render_diff};
