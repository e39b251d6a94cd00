/* Lines and their wrappers, however the bytes are divided among reads. */
#include "parsers/input/encoding.h"
#include "parsers/input/lines.h"
#include "tests/support/testing.h"

struct trickle {
	struct str text;
	uint64_t seed;
};

static ssize_t
read_trickle(void *context, char *into, size_t len, struct err *err)
{
	struct trickle *trickle = context;
	size_t few = 1 + random_below(&trickle->seed, 40);

	return source_from_text(&trickle->text).read(&trickle->text, into, MIN(len, few), err);
}

/* Each line as "NUMBER:TEXT|". */
static const char *
list_lines(struct arena *arena, struct str text, uint64_t seed)
{
	struct trickle trickle = {text, seed};
	struct decoder decoder;
	const char *list = "";
	struct lines *lines;
	struct line line;
	struct err err;

	assert_int_equal(
		decoder_open(&decoder, (struct source){read_trickle, &trickle}, text, &err), 0);
	lines = lines_open(decoder_source(&decoder));
	while (lines_next(lines, &line, &err) > 0)
		list = arena_printf(arena, "%s%u:%.*s|", list, line.number, STR_ARG(line.text));
	lines_close(lines);
	decoder_close(&decoder);
	return list;
}

static void
gitlab_continuations_are_joined(void **state)
{
	const char *log = "2026-11-05T15:27:20.257212Z 01O one \033[3\n"
			  "2026-11-05T15:27:21.000000Z 01O+2mline\r\n"
			  "2026-11-05T15:27:22.000000Z 01O+ | whole\n"
			  "2026-11-05T15:27:23.000000Z 01E+other stream\n"
			  "2026-11-05T15:27:24.000000Z 01O \n"
			  "plain\rlast";

	for (uint64_t seed = 0; seed < 50; seed++)
		assert_string_equal(list_lines(*state, str_of(log), seed),
		                    "1:one line | whole|4:other stream|5:|6:plain|6:last|");
}

static void
utf16_characters_survive_any_division(void **state)
{
	static const char log[] = "\xff\xfez\0\x02\x25\r\0\n\0\x3d\xd8\x80\xde\x00\xdcz\0";

	for (uint64_t seed = 0; seed < 50; seed++)
		assert_string_equal(list_lines(*state, (struct str){log, sizeof(log) - 1}, seed),
		                    "1:z\u2502|2:\U0001F680\uFFFDz|");
}

static void
a_tools_own_words_are_no_wrapper(void **state)
{
	static const char *const texts[] = {
		"aws_instance.web[1]: Creating...", "INFO aws_instance.web[0]: Creating...",
		"unit-db-0: uniter (run)",          "##[debug]aws_instance.web: Creating...",
		"1743508800 bytes were copied",
	};

	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		const char *log = arena_printf(*state, "Apr  1 12:00:00 %s", texts[i]);

		assert_string_equal(list_lines(*state, str_of(log), 0),
		                    arena_printf(*state, "1:%s|", texts[i]));
	}
}

/* Each case is a line of one log and the date that it should get. */
static void
assert_dates(const char *const cases[][2], size_t count)
{
	struct line_history history = {0};
	struct line line;

	for (size_t i = 0; i < count; i++) {
		line_unwrap_plain(&line, str_of(cases[i][0]), &history);
		assert_int_equal(line.stamp.kind, STAMP_DATED);
		assert_string_equal(msec_format_date(line.stamp.at).text, cases[i][1]);
	}
}

static void
a_time_of_day_takes_its_wrappers_date_and_zone(void **state)
{
	static const char *const cases[][2] = {
		{"1743508800.250000 from ts", "2025-04-01T12:00:00.250Z"},
		{"2025-04-01T18:29:59Z 23:59:58 in India", "2025-04-01T18:29:58Z"},
		{"2025-04-01T18:33:00Z 00:00:05 held in a buffer", "2025-04-01T18:30:05Z"},
		{"2025-04-01T18:33:00Z 01:00:05 a finished log", "2025-04-01T19:30:05Z"},
		{"2025-04-01T20:00:01Z 20:00:00 another tool", "2025-04-01T20:00:00Z"},
	};

	assert_dates(cases, COUNT_OF(cases));
}

static void
a_trail_is_small_and_never_looks_ahead(void **state)
{
	const uint32_t count = 1000000;
	struct trail trail = {.arena = *state};

	for (uint32_t line = 1; line <= count; line++)
		trail_record(&trail, line, line);
	assert_true(trail.digests.count < count / 10);
	for (uint32_t line = 1; line <= count; line += 997)
		assert_in_range(trail_digest(&trail, line), line - line / 8192, line);
}

static void
unusual_bytes_are_found_among_usual_lines(void **state)
{
	const char *log = "a\nb\nc\n"
			  "job\tstep\t2025-04-01T23:59:59.1234567Z after tabs\n"
			  "d\n\033[1mbold\033[0m\ne\n"
			  "no\u00a0break\n\u00a7 f\ncrlf\r\n\n"
			  "  [12:00:00] indented\n##[error]marked\n"
			  "job\tstep\t2025-04-02T00:00:00.0000000Z ##[warning]again\n"
			  "last";

	for (uint64_t seed = 0; seed < 200; seed++)
		assert_string_equal(list_lines(*state, str_of(log), seed),
		                    "1:a|2:b|3:c|4:after tabs|5:d|6:bold|7:e|8:no break|9:\u00a7 f|"
		                    "10:crlf|11:|12:indented|13:marked|14:again|15:last|");
}

static void
nested_stamps_each_pass_midnight(void **state)
{
	static const char *const cases[][2] = {
		{"2025-04-01T23:59:58Z 2025-04-01 23:59:57 a", "2025-04-01T23:59:57Z"},
		{"2025-04-02T00:00:00Z 2025-04-01 23:59:59 b", "2025-04-01T23:59:59Z"},
		{"2025-04-02T00:00:02Z 2025-04-02 00:00:01 c", "2025-04-02T00:00:01Z"},
		{"2025-04-02T00:00:03Z [2025-04-02 00:00:04 unclosed", "2025-04-02T00:00:03Z"},
		{"2025-04-03T00:00:03Z a day later", "2025-04-03T00:00:03Z"},
	};

	assert_dates(cases, COUNT_OF(cases));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		ARENA_TEST(gitlab_continuations_are_joined),
		ARENA_TEST(utf16_characters_survive_any_division),
		ARENA_TEST(a_tools_own_words_are_no_wrapper),
		ARENA_TEST(a_time_of_day_takes_its_wrappers_date_and_zone),
		ARENA_TEST(a_trail_is_small_and_never_looks_ahead),
		ARENA_TEST(unusual_bytes_are_found_among_usual_lines),
		ARENA_TEST(nested_stamps_each_pass_midnight),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
