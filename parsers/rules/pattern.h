/* Users' regular expressions, with limits on their work. The only module that knows PCRE2. */
#pragma once

#include "core/base/config.h"

/* Patterns see no more of a line than this, which bounds the work on it. */
enum {
	PATTERN_SUBJECT_BYTES = 8192
};

/* Owns patterns and the memory that they match in, so it is for one thread. */
struct patterns;
struct compiled_pattern;

struct patterns *patterns_open(struct arena *arena) NEVER_NULL;
void patterns_close(struct patterns *patterns);

/* Every error names the file and line of the node that it comes from. */
int pattern_compile(struct patterns *patterns, const struct config_node *node,
                    struct compiled_pattern **pattern, struct err *err);
/* The names of its groups. */
const text_list *pattern_groups(const struct compiled_pattern *pattern);
bool pattern_has_group(const struct compiled_pattern *pattern, const char *name);
bool pattern_refers_back(const struct compiled_pattern *pattern);
/* Fails unless the node is text whose $1 and ${name} are groups of the pattern. */
int pattern_check_template(struct compiled_pattern *pattern, const struct config_node *node,
                           struct err *err);

/* 1 on a match, 0 on none, -1 when it takes too much work. */
int pattern_match(struct compiled_pattern *pattern, struct str subject, struct err *err);
/* These three tell of the last match, while its subject lasts. */
struct str pattern_matched(const struct compiled_pattern *pattern);
bool pattern_captured_the_end(const struct compiled_pattern *pattern);
/* `text` lasts until the next call for the same `slot`, which is below PATTERN_SLOTS. */
int pattern_expand(struct compiled_pattern *pattern, const char *template, size_t slot,
                   struct str *text, struct err *err);

enum {
	PATTERN_SLOTS = 8
};

/*
 * A pattern of the program's own, which is compiled at its first use and kept. It sees bytes.
 * Set `source`, zero the rest, and give each thread its own.
 */
struct lazy_pattern {
	const char *source;
	void *code;
	void *match;
	uint32_t uses;
	bool is_native;
	bool rules_out[UINT8_MAX + 1]; /* a subject, by its first byte */
};

bool pattern_try_lazily(struct lazy_pattern *pattern, struct str subject);

static inline bool
pattern_match_lazily(struct lazy_pattern *pattern, struct str subject)
{
	return subject.len > 0 && !pattern->rules_out[(uint8_t)subject.data[0]] &&
	       pattern_try_lazily(pattern, subject);
}

/* Replaces every match that is not empty. A changed `text` is in the arena. */
int pattern_replace(struct compiled_pattern *pattern, const char *template, struct arena *arena,
                    struct str *text, struct err *err);
