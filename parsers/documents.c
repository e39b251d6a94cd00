#include "parsers/documents.h"

struct node_reader {
	struct parse *parse;
	const struct form *form;
	void *state;
};

static bool
feed_node(void *context, const struct node *node)
{
	const struct node_reader *reader = context;

	reader->form->node(reader->parse, reader->state, node);
	return reader->parse->error.kind == ERR_NONE;
}

int
documents_feed(struct parse *parse, const struct form *form, void *state, struct lines *lines,
               const char *about, struct err *err)
{
	struct node_handler handler = {feed_node, &(struct node_reader){parse, form, state}};
	struct document_damage damage = {0};
	int result = form->syntax == SYNTAX_JSON ? document_read_json(lines, handler, &damage, err)
	                                         : document_read_yaml(lines, handler, &damage, err);

	if (damage.line) {
		parse->damaged = true;
		parse_warn(parse, "%sthe document is broken or cut off at line %u: %s", about,
		           damage.line, damage.reason);
	}
	return result;
}
