#include "parsers/rules/pattern.h"

#include <ctype.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define COMPILE_OPTIONS (PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_DUPNAMES)
#define TEMPLATE_OPTIONS (PCRE2_SUBSTITUTE_EXTENDED | PCRE2_SUBSTITUTE_UNSET_EMPTY)

enum {
	MATCH_LIMIT = 1000000,
	STACK_BYTES = 1 << 20,
	/* Making machine code costs about as much as interpreting a pattern so often. */
	USES_BEFORE_JIT = 500,
	RESULT_BYTES = 2 * PATTERN_SUBJECT_BYTES,
};

struct patterns {
	struct arena *arena;
	pcre2_match_context *limits;
	pcre2_jit_stack *stack;
	VEC(struct compiled_pattern *) all;
	PCRE2_UCHAR slots[PATTERN_SLOTS][RESULT_BYTES];
	PCRE2_UCHAR scratch[RESULT_BYTES];
};

struct compiled_pattern {
	struct patterns *owner;
	const struct config_node *node;
	pcre2_code *code;
	pcre2_match_data *match;
	text_list groups;
	struct str subject;
	uint32_t options; /* of the last match */
	int captures;
};

struct pattern_reason {
	PCRE2_UCHAR text[160];
};

static struct pattern_reason
reason_for(int code)
{
	struct pattern_reason reason;

	pcre2_get_error_message(code, reason.text, sizeof(reason.text));
	return reason;
}

struct patterns *
patterns_open(struct arena *arena)
{
	struct patterns *patterns = ARENA_NEW(arena, struct patterns);

	patterns->arena = arena;
	patterns->limits = must_have(pcre2_match_context_create(NULL));
	pcre2_set_match_limit(patterns->limits, MATCH_LIMIT);
	pcre2_set_heap_limit(patterns->limits, 16 * STACK_BYTES / 1024);
	/* Where there is no JIT this is NULL, and PCRE2 interprets. */
	patterns->stack = pcre2_jit_stack_create(STACK_BYTES / 32, STACK_BYTES, NULL);
	pcre2_jit_stack_assign(patterns->limits, NULL, patterns->stack);
	return patterns;
}

void
patterns_close(struct patterns *patterns)
{
	VEC_EACH(pattern, &patterns->all) {
		pcre2_match_data_free((*pattern)->match);
		pcre2_code_free((*pattern)->code);
	}
	pcre2_jit_stack_free(patterns->stack);
	pcre2_match_context_free(patterns->limits);
}

static void
list_groups(struct compiled_pattern *pattern)
{
	uint32_t count, size;
	const char *table;

	pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMECOUNT, &count);
	pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMEENTRYSIZE, &size);
	pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMETABLE, (void *)&table);
	/* Each entry is the group's number in two bytes, then its name. */
	for (size_t i = 0; i < count; i++)
		*VEC_PUSH(pattern->owner->arena, &pattern->groups) = table + i * size + 2;
}

/* `prefix` goes before the node's pattern. */
static int
compile(struct patterns *patterns, const struct config_node *node, const char *prefix,
        struct compiled_pattern **out, struct err *err)
{
	struct str source = str_of(arena_printf(patterns->arena, "%s%s", prefix, node->text));
	struct compiled_pattern *pattern = ARENA_NEW(patterns->arena, struct compiled_pattern);
	PCRE2_SIZE offset;
	int code;

	/* A YAML block ends in a line feed, which no subject holds. */
	str_take_suffix(&source, "\n");
	pattern->code = pcre2_compile((PCRE2_SPTR)source.data, source.len, COMPILE_OPTIONS, &code,
	                              &offset, NULL);
	if (!pattern->code)
		return config_fail(node, err, "the pattern is wrong at character %zu: %s", offset,
		                   reason_for(code).text);
	pattern->owner = patterns;
	pattern->node = node;
	pattern->match = must_have(pcre2_match_data_create_from_pattern(pattern->code, NULL));
	*VEC_PUSH(patterns->arena, &patterns->all) = *out = pattern;
	return 0;
}

int
pattern_compile(struct patterns *patterns, const struct config_node *node,
                struct compiled_pattern **pattern, struct err *err)
{
	if (!node->text || !node->text[0])
		return config_fail(node, err, "'%s' needs a pattern, in single quotes", node->name);
	if (compile(patterns, node, "", pattern, err) < 0)
		return -1;
	pcre2_jit_compile((*pattern)->code, PCRE2_JIT_COMPLETE);
	list_groups(*pattern);
	return 0;
}

const text_list *
pattern_groups(const struct compiled_pattern *pattern)
{
	return &pattern->groups;
}

bool
pattern_has_group(const struct compiled_pattern *pattern, const char *name)
{
	return str_index(str_of(name), pattern->groups.items, pattern->groups.count) >= 0;
}

bool
pattern_refers_back(const struct compiled_pattern *pattern)
{
	uint32_t highest;

	pcre2_pattern_info(pattern->code, PCRE2_INFO_BACKREFMAX, &highest);
	return highest > 0;
}

/* The number of replacements, or a PCRE2 error. */
static int
substitute(struct compiled_pattern *pattern, struct str subject, uint32_t options,
           const char *template, PCRE2_UCHAR *into, struct str *text)
{
	PCRE2_SIZE len = RESULT_BYTES;
	int result = pcre2_substitute(pattern->code, (PCRE2_SPTR)(subject.data ? subject.data : ""),
	                              subject.len, 0, TEMPLATE_OPTIONS | options, pattern->match,
	                              pattern->owner->limits, (PCRE2_SPTR) template,
	                              PCRE2_ZERO_TERMINATED, into, &len);

	*text = (struct str){(const char *)into, result < 0 ? 0 : len};
	return result;
}

/* PCRE2 reads a template only on a match, so try it on a twin that matches the empty text. */
int
pattern_check_template(struct compiled_pattern *pattern, const struct config_node *node,
                       struct err *err)
{
	struct compiled_pattern *twin;
	struct err ignored;
	struct str text;
	int result;

	if (!node->text)
		return config_fail(node, err, "'%s' needs one value, in single quotes", node->name);
	if (compile(pattern->owner, pattern->node, "|", &twin, &ignored) < 0)
		return 0;
	result = substitute(twin, str_of(""), 0, node->text, pattern->owner->scratch, &text);
	if (result < 0)
		return config_fail(node, err,
		                   "'%s' is wrong: %s; write $1 or ${name} for a group of the "
		                   "pattern, and $$ for a dollar",
		                   node->name, reason_for(result).text);
	return 0;
}

static int
give_up(const struct compiled_pattern *pattern, int code, struct err *err)
{
	if (code == PCRE2_ERROR_MATCHLIMIT || code == PCRE2_ERROR_JIT_STACKLIMIT ||
	    code == PCRE2_ERROR_HEAPLIMIT || code == PCRE2_ERROR_DEPTHLIMIT)
		return config_fail(pattern->node, err,
		                   "the pattern takes too much work; avoid a repeat inside a "
		                   "repeat, such as (a+)+");
	if (code == PCRE2_ERROR_NOMEMORY)
		return config_fail(pattern->node, err, "the rule makes a text of over %d bytes",
		                   RESULT_BYTES);
	return config_fail(pattern->node, err, "the rule fails: %s", reason_for(code).text);
}

int
pattern_match(struct compiled_pattern *pattern, struct str subject, struct err *err)
{
	pattern->options = subject.len > PATTERN_SUBJECT_BYTES ? PCRE2_NOTEOL : 0;
	pattern->subject = subject.data ? str_first(subject, PATTERN_SUBJECT_BYTES) : str_of("");
	pattern->captures =
		pcre2_match(pattern->code, (PCRE2_SPTR)pattern->subject.data, pattern->subject.len,
	                    0, pattern->options, pattern->match, pattern->owner->limits);
	if (pattern->captures == PCRE2_ERROR_NOMATCH)
		return 0;
	return pattern->captures < 0 ? give_up(pattern, pattern->captures, err) : 1;
}

/* PCRE2 knows with which bytes an anchored pattern can begin, but asking it costs a call. */
static void
compile_lazy(struct lazy_pattern *pattern)
{
	uint32_t options, first_type, first;
	const uint8_t *firsts;
	PCRE2_SIZE offset;
	int code;

	pattern->code = must_have(pcre2_compile((PCRE2_SPTR)pattern->source, PCRE2_ZERO_TERMINATED,
	                                        PCRE2_DUPNAMES, &code, &offset, NULL));
	pattern->match = must_have(pcre2_match_data_create(1, NULL));
	pcre2_pattern_info(pattern->code, PCRE2_INFO_ALLOPTIONS, &options);
	pcre2_pattern_info(pattern->code, PCRE2_INFO_FIRSTBITMAP, (void *)&firsts);
	pcre2_pattern_info(pattern->code, PCRE2_INFO_FIRSTCODETYPE, &first_type);
	pcre2_pattern_info(pattern->code, PCRE2_INFO_FIRSTCODEUNIT, &first);
	for (uint32_t byte = 0; (options & PCRE2_ANCHORED) && byte <= UINT8_MAX; byte++) {
		/* It does not say whether a first letter may have either case. */
		if (first_type == 1)
			pattern->rules_out[byte] = tolower((int)byte) != tolower((int)first);
		else if (firsts)
			pattern->rules_out[byte] = !(firsts[byte / 8] & (1U << byte % 8));
	}
}

bool
pattern_try_lazily(struct lazy_pattern *pattern, struct str subject)
{
	PCRE2_SPTR text = (PCRE2_SPTR)subject.data;

	if (pattern->is_native)
		return pcre2_jit_match(pattern->code, text, subject.len, 0, 0, pattern->match,
		                       NULL) >= 0;
	if (!pattern->code)
		compile_lazy(pattern);
	if (++pattern->uses == USES_BEFORE_JIT)
		pattern->is_native = pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE) == 0;
	return pcre2_match(pattern->code, text, subject.len, 0, 0, pattern->match, NULL) >= 0;
}

struct str
pattern_matched(const struct compiled_pattern *pattern)
{
	const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(pattern->match);

	return str_skip(str_first(pattern->subject, bounds[1]), bounds[0]);
}

bool
pattern_captured_the_end(const struct compiled_pattern *pattern)
{
	const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(pattern->match);

	for (int group = 1; group < pattern->captures; group++) {
		if (bounds[2 * group + 1] == pattern->subject.len)
			return true;
	}
	return false;
}

int
pattern_expand(struct compiled_pattern *pattern, const char *template, size_t slot,
               struct str *text, struct err *err)
{
	int result = substitute(pattern, pattern->subject,
	                        pattern->options | PCRE2_SUBSTITUTE_MATCHED |
	                                PCRE2_SUBSTITUTE_REPLACEMENT_ONLY,
	                        template, pattern->owner->slots[slot], text);

	*text = str_trim(*text);
	return result < 0 ? give_up(pattern, result, err) : 0;
}

int
pattern_replace(struct compiled_pattern *pattern, const char *template, struct arena *arena,
                struct str *text, struct err *err)
{
	struct str changed;
	int result = substitute(pattern, *text, PCRE2_SUBSTITUTE_GLOBAL | PCRE2_NOTEMPTY, template,
	                        pattern->owner->scratch, &changed);

	if (result < 0)
		return give_up(pattern, result, err);
	if (result > 0)
		*text = (struct str){arena_str(arena, changed), changed.len};
	return 0;
}
