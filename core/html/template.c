#include "core/html/template.h"

#include <assert.h>

#define FRAGMENT_START "<!-- fragment "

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

struct str
template_find(const char *file, const char *fragment)
{
	struct str rest = str_of(file), before;

	while (str_take_until(&rest, FRAGMENT_START, &before)) {
		if (str_take(&rest, fragment) && str_take(&rest, " -->\n"))
			return str_take_until(&rest, "\n" FRAGMENT_START, &before) ? before : rest;
	}
	return (struct str){0};
}

static const char *
value_of(const struct label *values, struct str name)
{
	while (values->name && !str_is(name, values->name))
		values++;
	return values->value;
}

/* Up to the end of the condition that has just begun, past any inside it. */
static void
skip_condition(struct str *markup)
{
	struct str text;

	for (int depth = 1; depth > 0 && str_take_until(markup, "{{", &text);)
		depth += str_take(markup, "?") ? 1 : -(int)str_take(markup, "/}}");
}

void
template_put(struct buffer *out, struct str markup, const struct label *values)
{
	struct str text, name;

	assert(markup.data);
	while (str_take_until(&markup, "{{", &text) && str_take_until(&markup, "}}", &name)) {
		buffer_add(out, text);
		if (!str_take(&name, "?"))
			html_escape(out, value_of(values, name));
		else if (!value_of(values, name))
			skip_condition(&markup);
	}
	buffer_add(out, markup);
}
