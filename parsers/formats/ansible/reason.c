/*
 *     fatal: [web1]: FAILED! => {"msg": "non-zero return code", "stderr": "..."}
 *     fatal: [web1]: FAILED! =>
 *         msg: 'a long text is
 *             wrapped'
 *         stderr: |-
 *             ...
 * A result is cut off by the next line of any other kind, so it is read field by field.
 */
#include "parsers/formats/ansible/reason.h"

#include <ctype.h>

#include "parsers/input/document.h"

/* What an excerpt has left beside a host's name and "non-zero return code". */
#define OUTPUT_ROOM (EXCERPT_MAX_BYTES - 70)

struct keeper {
	struct draft *draft;
	struct reason *reason;
	const char **field; /* of a value that is alone in a list */
};

enum severity {
	SEVERITY_NONE,
	SEVERITY_WARNING,
	SEVERITY_ERROR,
};

/* An indented line belongs to a stack trace or a listing. */
static enum severity
severity_of(struct str line)
{
	char lower[80];
	struct str head = {lower, MIN(line.len, sizeof(lower))};

	for (size_t i = 0; i < head.len; i++)
		lower[i] = (char)tolower((unsigned char)line.data[i]);
	if (str_has(head, "warn") || str_starts(head, "w: "))
		return SEVERITY_WARNING;
	if (head.len > 0 && !is_blank(head.data[0]) &&
	    (str_starts(head, "error") || str_starts(head, "e: ") || str_starts(head, "fatal") ||
	     str_starts(head, "panic:") || str_has(head, "error:") || str_has(head, "[error]") ||
	     str_has(head, "exception:")))
		return SEVERITY_ERROR;
	return SEVERITY_NONE;
}

/*
 * Output that is too long is shown from its first error, or else from the last lines that are no
 * warnings. It begins with a whole line and never inside a private key, so secrets are still known.
 */
static struct str
telling_part(struct str output)
{
	struct str rest = output, line, tail = output;
	bool after_warning = false;

	while (output.len > OUTPUT_ROOM && rest.len > 0) {
		struct str here = rest;
		enum severity severity;

		if (!str_take_until(&rest, "\n", &line)) {
			line = rest;
			rest.len = 0;
		}
		severity = severity_of(line);
		if (severity == SEVERITY_ERROR)
			return here;
		if (severity == SEVERITY_NONE && str_trim(line).len > 0 &&
		    (after_warning || tail.len > OUTPUT_ROOM))
			tail = here;
		after_warning = severity == SEVERITY_WARNING;
		if (str_has(line, "-----BEGIN"))
			break;
	}
	return tail;
}

static const char **
field_named(struct reason *reason, struct str name)
{
	if (str_is(name, "msg"))
		return &reason->message;
	if (str_is(name, "stderr") || str_is(name, "module_stderr"))
		return &reason->standard_error;
	return str_is(name, "stdout") || str_is(name, "module_stdout") ? &reason->standard_output
	                                                               : NULL;
}

static void
keep(const struct keeper *keeper, const char **field, struct str value)
{
	/* ssh says this after every module that has had a terminal. */
	if (!field || *field || value.len == 0 || str_starts(value, "Shared connection to "))
		return;
	*field = draft_excerpt(keeper->draft,
	                       field == &keeper->reason->message ? value : telling_part(value));
}

static bool
keep_node(void *context, const struct node *node)
{
	const struct keeper *keeper = context;

	if (node->kind == NODE_SCALAR && node->depth == 1)
		keep(keeper, keeper->field ? keeper->field : field_named(keeper->reason, node->key),
		     node->value);
	return true;
}

static bool
keep_json(struct keeper *keeper, struct str text, struct line line)
{
	line.text = line.indented = line.whole = text;
	return document_read_json_line(&line, (struct node_handler){keep_node, keeper});
}

static struct str
unquoted(struct str text)
{
	if (str_take(&text, "\""))
		str_take_suffix(&text, "\"");
	else if (str_take(&text, "'"))
		str_take_suffix(&text, "'");
	return text;
}

/* Between single quotes, YAML writes each of them twice. */
static void
undouble_quotes(struct reason_reader *reader)
{
	char *text = reader->value.items;
	size_t kept = 1;

	for (size_t i = 1; i < reader->value.count; i++) {
		text[kept++] = text[i];
		i += text[i] == '\'' && i + 1 < reader->value.count && text[i + 1] == '\'';
	}
	reader->value.count = kept;
}

void
reason_end(struct draft *draft, struct reason_reader *reader)
{
	struct keeper keeper = {draft, reader->reason, reader->field};
	struct str value = {reader->value.items, reader->value.count};

	if (reader->field && !reader->is_block) {
		if (str_starts(value, "'")) {
			undouble_quotes(reader);
			value.len = reader->value.count;
		}
		str_take_suffix(&value, ",");
		if (str_starts(value, "\""))
			keep_json(
				&keeper,
				str_of(arena_printf(draft->parse->arena, "[%.*s]", STR_ARG(value))),
				(struct line){0});
		value = unquoted(value);
	}
	keep(&keeper, reader->field, value);
	reader->field = NULL;
	reader->in_field = false;
	reader->value.count = 0;
}

bool
reason_begin(struct draft *draft, struct reason_reader *reader, struct reason *reason,
             struct str result, const struct line *line)
{
	struct keeper keeper = {draft, reason, NULL};
	struct str before;

	reason_end(draft, reader);
	reader->reason = reason;
	if (!str_take_until(&result, " => ", &before))
		return true;
	/* Before 2.0, an unreachable host has a sentence here, and a failed one may add "msg: ". */
	if (before.len == 0 && !str_starts(result, "{"))
		keep(&keeper, &reason->message, result);
	return !keep_json(&keeper, result, *line) || before.len == 0;
}

static void
append(struct arena *arena, struct reason_reader *reader, struct str text)
{
	if (!reader->field || reader->value.count + text.len > MIB(1))
		return;
	if (reader->value.count > 0)
		*VEC_PUSH(arena, &reader->value) = reader->is_block ? '\n' : ' ';
	for (size_t i = 0; i < text.len; i++)
		*VEC_PUSH(arena, &reader->value) = text.data[i];
}

void
reason_add_line(struct draft *draft, struct reason_reader *reader, const struct line *line)
{
	size_t indent = line->indented.len - line->text.len;
	struct str text = line->text, name;

	if (reader->in_field && indent > reader->indent) {
		if (reader->value.count == 0)
			reader->block_indent = indent;
		append(draft->parse->arena, reader,
		       reader->is_block
		               ? str_skip(line->indented, MIN(indent, reader->block_indent))
		               : text);
		return;
	}
	reason_end(draft, reader);
	if (!str_take_until(&text, ": ", &name) || str_is(text, "[") || str_is(text, "{"))
		return;
	reader->field = field_named(reader->reason, unquoted(name));
	reader->in_field = !str_starts(name, "- ");
	reader->indent = indent;
	reader->is_block = str_only(text, "|>-+24");
	if (!reader->is_block)
		append(draft->parse->arena, reader, text);
}

const char *
reason_text(struct arena *arena, const struct reason *reason)
{
	struct str message = str_of(reason->message);
	bool says_nothing = message.len == 0 || str_has(message, "non-zero return code") ||
	                    str_starts(message, "MODULE FAILURE");
	const char *output = reason->standard_error || !says_nothing ? reason->standard_error
	                                                             : reason->standard_output;

	return arena_printf(arena, "%s%s%s", reason->message ? reason->message : "failed",
	                    output ? ": " : "", output ? output : "");
}
