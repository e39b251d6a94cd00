/* The JSON and YAML readers, judged by a one-line trace of the nodes that they deliver. */
#include "parsers/input/document.h"
#include "tests/support/testing.h"

typedef int reader(struct lines *, struct node_handler, struct document_damage *, struct err *);

struct trace {
	struct buffer nodes;
	const char *text;
	uint32_t last_scalar_line;
	struct document_damage damage;
	struct err err;
};

/* Writes {"a": [1]} as "{[a.=1 ]}", skips what is under "skip", and stops at the value "stop". */
static bool
trace_node(void *context, const struct node *node)
{
	struct trace *trace = context;

	if (str_is(node->key, "skip") &&
	    (node->kind == NODE_BEGIN_MAP || node->kind == NODE_BEGIN_LIST))
		document_skip(node);
	if (node->kind != NODE_SCALAR) {
		buffer_putc(&trace->nodes, "{}[]"[node->kind]);
		return true;
	}
	for (size_t i = 0; i < node->depth; i++)
		buffer_printf(&trace->nodes, "%s%.*s", i ? "." : "", STR_ARG(node->path[i]));
	buffer_printf(&trace->nodes, "=%.*s ", STR_ARG(node->value));
	trace->last_scalar_line = node->line;
	return !str_is(node->value, "stop");
}

static struct trace
trace_of(struct arena *arena, reader *read, const char *text)
{
	struct str input = str_of(text);
	struct lines *lines = lines_open(source_from_text(&input));
	struct trace trace = {0};
	int result =
		read(lines, (struct node_handler){trace_node, &trace}, &trace.damage, &trace.err);

	assert_int_equal(result < 0, trace.err.kind != ERR_NONE);
	trace.text = arena_str(arena, buffer_str(&trace.nodes));
	buffer_free(&trace.nodes);
	lines_close(lines);
	return trace;
}

struct example {
	const char *input;
	const char *nodes;
	uint32_t damaged_line;
};

static void
check_examples(struct arena *arena, reader *read, const struct example *example)
{
	for (; example->input; example++) {
		struct trace trace = trace_of(arena, read, example->input);

		assert_string_equal(trace.text, example->nodes);
		assert_int_equal(trace.damage.line, example->damaged_line);
	}
}

static const char *
repeated(struct arena *arena, char c, size_t count)
{
	return memset(arena_alloc(arena, count + 1, 1), c, count);
}

static void
json_examples(void **state)
{
	static const struct example examples[] = {
		{"{\"a\": [1, {\"b\": null}], \"c\": true}", "{[a.=1 {a..b= }]c=true }"},
		{"[me@host ~]$ get\n[1] 47\n{\r\n \"a\": 1\r\n}$ exit\n{not json}\n", "{a=1 }"},
		{"{\"a\":1}{\"a\":2}\n{\"a\":3} \"x\n{\"a\":4}", "{a=1 }{a=2 }{a=3 }{a=4 }"},
		{"[\n{\"a\":1},\n{\"a\":2}\n]\n", "[{.a=1 }{.a=2 }]"},
		{"10:00:00 {\n10:00:01  \033[1m\"a\"\033[0m: 1\n10:00:02 }\n", "{a=1 }"},
		{"{\"a\": \"x\001y\xff\", \"b\": 2}", "{a=x y\xff b=2 }"},
		{"{\"a\": \"stop\", \"b\": 2}\n{\"c\": 3}", "{a=stop "},
		{"{\n\"a\": 1,\n\"b\": 12", "{a=1 ", 3},
		{"{\"a\":1,\"b\":\"x\n{\"a\":2}\n", "{a=1 {a=2 }", 1},
		{"{\"a\":\n{\"a\":2}\n", "{{a=2 }", 1},
		{"{\n\"a\": ?\n}\n{\"b\":1}\n", "{{b=1 }", 2},
		{"  },\n  {\n  \"a\": 1\n  },\n", "{a=1 }", 4},
		{0},
	};

	check_examples(*state, document_read_json, examples);
}

/* The lines after a document's first are parsed together. */
static void
json_documents_end_and_break_among_other_lines(void **state)
{
	static const struct example examples[] = {
		{" {\n \"a\":1\n }\n 5 {\"no\":2}\n },\n {\n \"a\":3\n }", "{a=1 }{a=3 }"},
		{"{\n\"a\":1\n}{\"a\":2}{\n\"a\":3\n} \"bye\n[\n4\n]", "{a=1 }{a=2 }{a=3 }[=4 ]"},
		{"{\n\"a\":\"x\001y\",\t\"b\":\"wrap\nped\"\n}", "{a=x y b=wrapped }"},
		{"{\n\"a\":\"stop\"\n}\n {\"b\":1}\n{\"c\":1}", "{a=stop "},
		{"{\n\"a\":\"x\"\n\n\"b\":2\n}\n {\"c\":3}", "{a=x {c=3 }", 4},
		{"{\n\"a\":\"x\"\n[\n1]\n}", "{a=x ", 3},
		{"{\n\"a\":1,\n}\n\n", "{a=1 ", 3},
		{"{\n\"a\":tru\n}\n", "{", 2},
		{"{\n\"a\":\"x\"\n\n{\"b\":2}\n", "{a=x {b=2 }", 3},
		{"{\n\"a\":\n{\"b\":2}\n}", "{{a.b=2 }}"},
		{"{\n\"a\":\"x\",\n\"b\":\"cut\n\n", "{a=x ", 4},
		{0},
	};

	check_examples(*state, document_read_json, examples);
}

static void
skipped_parts_are_checked_but_not_delivered(void **state)
{
	static const struct example json[] = {
		{"{\"a\":{\"skip\":[1,{\"b\":[]}],\"c\":{\"d\":2}}}", "{{[]{a.c.d=2 }}}"},
		{"{\"skip\":{},\"a\":[[1]]}", "{{}[[a..=1 ]]}"},
		{"{\"skip\":{\n\"a\":?\n{\"b\":{\"c\":[1]}}", "{{{{[b.c.=1 ]}}", 2},
		{0},
	};
	static const struct example yaml[] = {
		{"skip:\n- a: 1\n  b: [2]\nc:\n  d: 3\n", "{[]{c.d=3 }}"},
		{"skip:\n  a: \"x\n---\nb:\n  c: 1\n", "{{{{b.c=1 }}", 3},
		{0},
	};

	check_examples(*state, document_read_json, json);
	check_examples(*state, document_read_yaml, yaml);
}

static bool
check_line_number(void *count, const struct node *node)
{
	struct str value = node->value;
	int64_t line = 0;

	if (node->kind == NODE_SCALAR) {
		assert_true(str_take_number(&value, &line));
		assert_int_equal(node->line, line);
		++*(size_t *)count;
	}
	return true;
}

/* Each value is its line's number. Rows of every length move the ends of the batches about. */
static void
long_json_keeps_its_tokens_and_lines(void **state)
{
	const size_t rows = 700;

	for (size_t width = 0; width < 200; width += 7) {
		const char *end = width % 2 ? "\r\n" : "\n", *key = repeated(*state, 'k', width);
		struct document_damage damage = {0};
		struct buffer text = {0};
		struct lines *lines;
		struct str input;
		size_t count = 0;
		struct err err;

		buffer_printf(&text, "{%s", end);
		for (size_t row = 0; row < rows; row++)
			buffer_printf(&text, "  \"%s%s%s\": %zu%s  ,%s", key, end, key, 3 * row + 3,
			              end, end);
		buffer_printf(&text, "  ?%s}%s", end, end);
		input = buffer_str(&text);
		lines = lines_open(source_from_text(&input));
		assert_int_equal(
			document_read_json(lines, (struct node_handler){check_line_number, &count},
		                           &damage, &err),
			0);
		assert_int_equal(count, rows);
		assert_int_equal(damage.line, 3 * rows + 2);
		lines_close(lines);
		buffer_free(&text);
	}
}

/* Indented lines are taken straight from the input, but not if they need any cleaning. */
static void
wrappers_are_taken_off_among_indented_lines(void **state)
{
	static const struct example json[] = {
		{"[\n 1,\n \"a\",\n [10:00:00] \"b\",\n \"c\",\n 10:00:01 2,\n##[error]3\n ]\n",
	         "[=1 =a =b =c =2 =3 ]"},
		{"[\n 1,\n \"a\",\n \"\033[1mb\",\n \"c\",\n \"d\xc2\xa0\",\n \"e  \n f\"\n ]\n",
	         "[=1 =a =b =c =d  =ef ]"},
		{"[\n 1,\r \"a\",\n \"b\",\n  \n \"c\" \"d\"\n ]\n", "[=1 =a =b =c ", 5},
		{0},
	};
	static const struct example yaml[] = {
		{"a:\n b: 1\n c: 2\n##[error] d: 3\n", "{{a.b=1 a.c=2 a.d=3 }}"},
		{"a:\n b: 1\n c: \033[1m2\n d: 3\n e: \001\n",
	         "{{a.b=1 a.c=2 a.d=3 a.e=\xef\xbf\xbd }}"},
		{"a: |\n x\n y  \n 10:00:00 z\n", "{a=x\ny\n10:00:00 z\n }"},
		{"a:\n b: 1\n c: 2\nWarning, slow\n and more\n", "{{a.b=1 a.c=2 }}"},
		{"a:\n b: 1\n c: 2\n d: \"cut\n off\n", "{{a.b=1 a.c=2 ", 6},
		{0},
	};

	check_examples(*state, document_read_json, json);
	check_examples(*state, document_read_yaml, yaml);
}

/* With no reader, the digest of one line after another. */
static uint64_t
digest_of(struct arena *arena, reader *read, struct str input, size_t *scalars)
{
	struct node_handler handler = {check_line_number, scalars};
	struct lines *lines = lines_open(source_from_text(&input));
	struct document_damage damage = {0};
	struct trail trail = {arena};
	struct line line;
	struct err err;
	uint64_t digest;

	lines_keep_trail(lines, &trail);
	if (read)
		assert_int_equal(read(lines, handler, &damage, &err), 0);
	while (!read && lines_next(lines, &line, &err) > 0)
		continue;
	assert_int_equal(damage.line, 0);
	digest = lines_digest(lines) + trail_digest(&trail, 5000);
	lines_close(lines);
	return digest;
}

/* Several times the size of one read. */
static void
indented_lines_keep_their_numbers_and_digests(void **state)
{
	reader *const readers[] = {document_read_json, document_read_yaml};
	const size_t last = 20000;
	struct buffer text = {0};

	buffer_puts(&text, "{\n");
	for (size_t line = 2; line <= last; line++)
		buffer_printf(&text, "%*s\"key\": %zu%s\n", (int)(line % 23 + 1), "", line,
		              line < last ? "," : "");
	buffer_puts(&text, "}\n");
	for (size_t i = 0; i < COUNT_OF(readers); i++) {
		size_t scalars = 0;

		assert_int_equal(digest_of(*state, readers[i], buffer_str(&text), &scalars),
		                 digest_of(*state, NULL, buffer_str(&text), NULL));
		assert_int_equal(scalars, last - 1);
	}
	buffer_free(&text);
}

static void
yaml_examples(void **state)
{
	static const struct example examples[] = {
		{"a:\n- 1\n- b: null\nc: 'null'\n", "{[a.=1 {a..b= }]c=null }"},
		{"My events\n$ get -o yaml\n  a: 1\n  b: 2\n$ exit\nBye now\n", "{a=1 b=2 }"},
		{"a: 1\n---\n# two\nb: 2\n...\n", "{a=1 }{b=2 }"},
		{"a: 1\nb: 2\na: 3\n$ again\nb: 4\n", "{a=1 b=2 }{a=3 }{b=4 }"},
		{"Error: no: really\nTitle: x\n- a: 1\nBy: me\n", "{Title=x }[{.a=1 }]{By=me }"},
		{"a:\n- b: 1\nW0101 slow request\n  c: 2\n", "{[{a..b=1 a..c=2 }]}"},
		{"a: |\n  2025-01-02 10:00:00 up\nb: 2\n", "{a=2025-01-02 10:00:00 up\n b=2 }"},
		{"09:00:00 a: x\n09:00:00   10:00:00 y\n09:00:01 b: 2\n", "{a=x 10:00:00 y b=2 }"},
		{"a: x\001\xff\r\nb: \xc3\xa9\r\n", "{a=x\xef\xbf\xbd\xef\xbf\xbd b=\xc3\xa9 }"},
		{"a: &x [1]\nb: *x\n", "{[a.=1 ]b= }"},
		{"---\n{\n  a: \"1\",\n}\n", "{a=1 }"},
		{"a: stop\nb: 2\n---\nc: 3\n", "{a=stop "},
		{"a: 1\nb: \"cut", "{a=1 ", 2},
		{"a:\n  b: 1\n c: 2\nd: 3\n---\ne: 4\n", "{{a.b=1 }{e=4 }", 3},
		{"a:\n  [1]: 2\n", "{{", 2},
		{0},
	};

	check_examples(*state, document_read_yaml, examples);
}

static void
nodes_know_their_line(void **state)
{
	assert_int_equal(
		trace_of(*state, document_read_json, "$ x\n{\n\n\"a\": \"b\"\n}").last_scalar_line,
		4);
	assert_int_equal(
		trace_of(*state, document_read_yaml, "$ x\na:\n\n# c\n  b: 1").last_scalar_line, 5);
}

static void
long_lines_and_keys_are_whole(void **state)
{
	const char *blanks = repeated(*state, ' ', 3 * LINE_MAX_BYTES);
	const char *letters = repeated(*state, 'v', 3 * LINE_MAX_BYTES);
	const char *key = repeated(*state, 'k', 900);
	const char *json = arena_printf(*state, "{\"a\":{\"%s\":\"%s\"},\"b\":1}", key, blanks);
	const char *yaml = arena_printf(*state, "a:\n  %s: '%s'\nb: 1\n", key, letters);

	assert_string_equal(trace_of(*state, document_read_json, json).text,
	                    arena_printf(*state, "{{a.%s=%s }b=1 }", key, blanks));
	assert_string_equal(trace_of(*state, document_read_yaml, yaml).text,
	                    arena_printf(*state, "{{a.%s=%s }b=1 }", key, letters));
}

static void
nesting_has_a_limit(void **state)
{
	const char *deepest = repeated(*state, '[', DOCUMENT_MAX_DEPTH);
	const char *too_deep = repeated(*state, '[', 100000);
	const char *yaml = arena_printf(*state, "a: %s", too_deep);

	assert_int_equal(trace_of(*state, document_read_json, deepest).err.kind, ERR_NONE);
	assert_int_equal(trace_of(*state, document_read_json, too_deep).err.kind, ERR_LIMIT);
	assert_int_equal(trace_of(*state, document_read_yaml, yaml).err.kind, ERR_LIMIT);
}

static bool
is_json_line(const char *text)
{
	struct line line = {.text = str_of(text)};
	struct trace trace = {0};
	bool result = document_read_json_line(&line, (struct node_handler){trace_node, &trace});

	buffer_free(&trace.nodes);
	return result;
}

static void
a_json_line_is_one_whole_document(void **state)
{
	assert_true(is_json_line("{\"a\": {\"b\": 1}}"));
	assert_true(is_json_line("{\"a\": \"stop\", \"b\": 1}"));
	assert_false(is_json_line("{\"a\": {\"b\": 1}"));
	assert_false(is_json_line("{\"a\": 1} and more"));
	assert_false(is_json_line("12"));
	assert_false(is_json_line(repeated(*state, '[', 100)));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		ARENA_TEST(json_examples),
		ARENA_TEST(yaml_examples),
		ARENA_TEST(nodes_know_their_line),
		ARENA_TEST(long_lines_and_keys_are_whole),
		ARENA_TEST(nesting_has_a_limit),
		ARENA_TEST(a_json_line_is_one_whole_document),
		ARENA_TEST(json_documents_end_and_break_among_other_lines),
		ARENA_TEST(skipped_parts_are_checked_but_not_delivered),
		ARENA_TEST(long_json_keeps_its_tokens_and_lines),
		ARENA_TEST(wrappers_are_taken_off_among_indented_lines),
		ARENA_TEST(indented_lines_keep_their_numbers_and_digests),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
