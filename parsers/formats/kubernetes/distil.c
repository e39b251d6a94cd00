#include "core/base/json.h"
#include "core/base/text.h"
#include "parsers/formats/kubernetes/records.h"
#include "parsers/secrets/redact.h"

struct distiller {
	void (*emit)(void *context, struct str json);
	void *context;
	struct arena *arena; /* of one record */
	struct buffer text;
	struct json *json; /* NULL between records */
	size_t depth;      /* of the record */
	size_t open;       /* its maps and lists that are kept */
	bool is_map[DOCUMENT_MAX_DEPTH + 1];
};

static void
close_container(struct distiller *d)
{
	(d->is_map[--d->open] ? json_end_object : json_end_array)(d->json);
}

static void
end_record(struct distiller *d, bool whole)
{
	if (!d->json)
		return;
	while (d->open > 0)
		close_container(d);
	json_close(d->json);
	if (whole)
		d->emit(d->context, buffer_str(&d->text));
	arena_close(d->arena);
	buffer_truncate(&d->text, 0);
	d->json = NULL;
}

static void
copy_member(struct distiller *d, const struct node *node)
{
	bool in_list = d->open > 0 && !d->is_map[d->open - 1];
	const char *key = in_list ? NULL : arena_str(d->arena, node->key);

	if (!in_list && !(node->key.len > 0 && records_use_key(node->key))) {
		/* A watch's wrapper and a page are entered, as the records lie in them. */
		if (node->kind != NODE_SCALAR && node->depth > d->depth + 1)
			document_skip(node);
	} else if (node->kind == NODE_SCALAR) {
		json_text(d->json, key,
		          str_is(node->key, "message") || str_is(node->key, "note")
		                  ? redact_text(d->arena, node->value, TEXT_MAX_BYTES)
		                  : text_clean(d->arena, node->value, TEXT_MAX_BYTES));
	} else {
		d->is_map[d->open++] = node->kind == NODE_BEGIN_MAP;
		(node->kind == NODE_BEGIN_MAP ? json_begin_object : json_begin_array)(d->json, key);
	}
}

static bool
read_node(void *context, const struct node *node)
{
	struct distiller *d = context;
	bool ends = node->kind == NODE_END_MAP || node->kind == NODE_END_LIST;

	if (node->kind == NODE_BEGIN_MAP && records_may_begin(node)) {
		end_record(d, false);
		d->arena = arena_open();
		d->json = json_open(&d->text);
		d->depth = node->depth;
	} else if (d->json && node->depth <= d->depth) {
		end_record(d, ends);
	} else if (d->json && ends && node->depth == d->depth + d->open) {
		close_container(d);
	} else if (d->json && !ends && node->depth == d->depth + d->open + 1) {
		copy_member(d, node);
	}
	return true;
}

int
watch_distil(struct source source, void (*emit)(void *context, struct str json), void *context,
             struct err *err)
{
	struct distiller distiller = {emit, context};
	struct lines *lines = lines_open(source);
	struct document_damage damage = {0};
	int result = document_read_json(lines, (struct node_handler){read_node, &distiller},
	                                &damage, err);

	end_record(&distiller, false);
	buffer_free(&distiller.text);
	lines_close(lines);
	return result;
}
