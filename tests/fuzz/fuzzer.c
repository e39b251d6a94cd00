/* The libFuzzer entry. FUZZ_TARGET is one of the names that prepare.c lists. */
#include <stdio.h>
#include <stdlib.h>

#include "core/base/text.h"
#include "parsers/rules/rules.h"
#include "parsers/secrets/redact.h"
#include "tests/support/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int
exercise_redaction(struct arena *arena, struct str input, struct err *err)
{
	struct str excerpt = str_of(redact_text(arena, input, EXCERPT_MAX_BYTES));

	redact_key(arena, arena_str(arena, str_first(input, KEY_MAX_BYTES)));
	if (excerpt.len > EXCERPT_MAX_BYTES || !text_is_clean(excerpt))
		return err_set(err, ERR_INTERNAL, "an excerpt is too long or not clean");
	return 0;
}

/* Loading a rules file also reads its sample with the format that it defines. */
static int
exercise_rules(struct arena *arena, struct str input, struct err *err)
{
	struct rules *rules;

	if (rules_read_text(arena, "input", input, &rules, err) == 0)
		rules_close(rules);
	return 0;
}

static int
exercise(struct arena *arena, const char *target, struct str input, struct err *err)
{
	const struct format *format = NULL;
	struct log log;

	if (strcmp(target, "redact") == 0)
		return exercise_redaction(arena, input, err);
	if (strcmp(target, "rules") == 0)
		return exercise_rules(arena, input, err);
	if (strcmp(target, "wire") == 0)
		return exercise_wire(arena, input, err);
	/* These two differ only in their seeds. */
	if (strcmp(target, "detect") != 0 && strcmp(target, "packed") != 0 &&
	    format_find(target, &format, err) < 0)
		return -1;
	return exercise_log(arena, input, format, &log, err);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *target = getenv("FUZZ_TARGET");
	struct arena *arena = arena_open();
	struct str input = {(const char *)data, size};
	struct err err;

	if (exercise(arena, target ? target : "detect", input, &err) < 0) {
		fprintf(stderr, "fuzzer: %s\n", err.text);
		abort();
	}
	arena_close(arena);
	return 0;
}
