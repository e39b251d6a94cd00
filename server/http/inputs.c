#include "server/http/inputs.h"

#include "core/base/when.h"

#include <yajl/yajl_tree.h>

static const char *
scalar_text(yajl_val value)
{
	return YAJL_IS_STRING(value)   ? value->u.string
	       : YAJL_IS_NUMBER(value) ? value->u.number.r
	                               : NULL;
}

static const char *
value_text(struct arena *arena, yajl_val value)
{
	struct buffer joined = {0};
	const char *text;

	if (!YAJL_IS_ARRAY(value))
		return YAJL_IS_NULL(value) ? "" : arena_strdup(arena, scalar_text(value));
	for (size_t i = 0; i < value->u.array.len; i++) {
		const char *item = scalar_text(value->u.array.values[i]);

		buffer_printf(&joined, "%s%s", i ? "," : "", item ? item : "?");
	}
	text = arena_str(arena, buffer_str(&joined));
	buffer_free(&joined);
	return text;
}

int
input_read_json(struct arena *arena, struct http_request *request, struct err *err)
{
	yajl_val root;
	bool flat;

	if (request->body.len == 0 ||
	    !str_starts(str_of(label_get(&request->headers, "content-type")), "application/json"))
		return 0;
	root = yajl_tree_parse(request->body.data, NULL, 0);
	flat = YAJL_IS_OBJECT(root);
	for (size_t i = 0; flat && i < root->u.object.len; i++) {
		struct label member = {arena_strdup(arena, root->u.object.keys[i]),
		                       value_text(arena, root->u.object.values[i])};

		flat = member.value != NULL;
		*VEC_PUSH(arena, &request->form) = member;
	}
	yajl_tree_free(root);
	return flat ? 0
	            : err_set(err, ERR_INVALID,
	                      "the body must be a JSON object of texts, numbers and lists");
}

const char *
input_text(const struct http_request *request, const char *name)
{
	const char *text = label_get(&request->form, name);

	if (!text)
		text = label_get(&request->query, name);
	return text && text[0] ? text : NULL;
}

int
input_number(const char *text, const char *what, int64_t *number, struct err *err)
{
	struct str rest = str_of(text);

	if (!str_take_number(&rest, number) || rest.len > 0)
		return err_set(err, ERR_INVALID, "%s must be a whole number", what);
	return 0;
}

int
input_page(const struct http_request *request, struct paging *page, struct err *err)
{
	const char *after = input_text(request, "after"), *limit = input_text(request, "limit");

	*page = (struct paging){.limit = PAGE_DEFAULT_ITEMS,
	                        .last = str_is(str_of(input_text(request, "last")), "true")};
	if (after && input_number(after, "'after'", &page->after, err) < 0)
		return -1;
	return limit ? input_number(limit, "'limit'", &page->limit, err) : 0;
}

int
input_period(const struct http_request *request, msec now, struct period *period, struct err *err)
{
	const char *since = input_text(request, "since"), *until = input_text(request, "until");

	*period = (struct period){input_text(request, "series"), MSEC_UNKNOWN, MSEC_UNKNOWN,
	                          str_is(str_of(input_text(request, "side_by_side")), "true")};
	if (since && when_parse(since, now, &period->since, err) < 0)
		return err_wrap(err, "'since'");
	return until && when_parse(until, now, &period->until, err) < 0 ? err_wrap(err, "'until'")
	                                                                : 0;
}

int
input_what_if(struct arena *arena, const struct http_request *request, struct show_report *report,
              struct err *err)
{
	text_list wishes = {0};

	VEC_EACH(parameter, &request->query) {
		if (strcmp(parameter->name, "what_if") == 0 && parameter->value[0])
			*VEC_PUSH(arena, &wishes) = parameter->value;
	}
	return what_if_ask(arena, report->profile, &wishes, &report->what_if, err);
}
