/* Times, stamps, text, maps and configuration files. */
#include "core/base/config.h"
#include "core/base/text.h"
#include "tests/support/testing.h"

static msec
duration_of(const char *text)
{
	struct str rest = str_of(text);
	msec duration;

	return msec_take_duration(&rest, &duration) && rest.len == 0 ? duration : MSEC_UNKNOWN;
}

static void
go_durations_are_read(void **state)
{
	assert_int_equal(duration_of("1h2m3s"), 3723000);
	assert_int_equal(duration_of("00m10s"), 10000);
	assert_int_equal(duration_of("13.069719754s"), 13070);
	assert_int_equal(duration_of("457.2ms"), 457);
	assert_false(msec_known(duration_of("12")));
	assert_false(msec_known(duration_of("99999999999999h")));
}

static void
durations_are_written_without_false_precision(void **state)
{
	assert_string_equal(msec_format(0).text, "0s");
	assert_string_equal(msec_format(457).text, "457ms");
	assert_string_equal(msec_format(5457).text, "5.5s");
	assert_string_equal(msec_format(59600).text, "1m00s");
	assert_string_equal(msec_format(10137000).text, "2h48m57s");
	assert_string_equal(msec_format_change(-21000).text, "-21s");
	assert_string_equal(msec_format_seconds(-250).text, "-0.25");
	assert_string_equal(msec_format_seconds(100000).text, "100");
	assert_string_equal(msec_format(MSEC_UNKNOWN).text, "-");
}

static void
stamps_agree_with_the_c_library(void **state)
{
	uint64_t seed = 1;

	for (int i = 0; i < 2000; i++) {
		msec instant = (msec)random_below(&seed, (uint64_t)(400 * (365 * DAY)));
		struct time_text date = msec_format_date(instant);

		assert_int_equal(stamp_parse(str_of(date.text)).at, instant);
	}
}

static void
stamps_have_zones_and_resolutions(void **state)
{
	struct stamp india = stamp_parse(str_of("2025-01-01 05:30:00,25+0530"));

	assert_string_equal(msec_format_date(india.at).text, "2025-01-01T00:00:00.250Z");
	assert_int_equal(india.resolution, 10);
	assert_int_equal(stamp_parse(str_of("Jan  2 00:00:01")).at, DAY + SECOND);
	assert_int_equal(stamp_parse(str_of("16:37:12")).kind, STAMP_TIME_OF_DAY);
	assert_int_equal(stamp_parse(str_of("2025-13-01 00:00:00")).kind, STAMP_NONE);
}

static void
text_is_cleaned_and_cut_between_characters(void **state)
{
	assert_string_equal(text_clean(*state, str_of("a\tb\033\xff\xc2\x9b"), 99),
	                    "a b\xef\xbf\xbd\xef\xbf\xbd\xef\xbf\xbd");
	assert_string_equal(text_clean(*state, str_of("\xc3\xa9\xc3\xa9\xc3\xa9\xc3\xa9"), 6),
	                    "\xc3\xa9...");
	assert_false(text_is_clean(str_of("\xed\xa0\x80")));
	assert_int_equal(text_width(str_of("a\xe6\x97\xa5")), 3);
}

static void
a_map_keeps_its_keys_as_it_grows(void **state)
{
	static int values[1000];
	struct map map = {0};

	for (size_t i = 0; i < COUNT_OF(values); i++)
		*map_slot(*state, &map, str_of(arena_printf(*state, "%zu", i))) = &values[i];
	for (size_t i = 0; i < COUNT_OF(values); i++)
		assert_ptr_equal(map_get(&map, str_of(arena_printf(*state, "%zu", i))), &values[i]);
	assert_null(map_get(&map, str_of("1000")));
}

static void
mistakes_in_a_configuration_name_their_line(void **state)
{
	static const char *const cases[][2] = {
		{"a: 1\na: 2\n", "c.yaml, line 2: 'a' is given twice"},
		{"a: 1\n\tb: 2\n", "line 2: this is not valid YAML"},
		{"a: &x 1\nb: *x\n", "line 2: aliases"},
		{"- a\n", "line 1: expected lines"},
		{"a: 1\n---\nb: 2\n", "line 3: a second document"},
	};
	const struct config_node *root;
	struct err err;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_int_equal(
			config_read_text(*state, "c.yaml", str_of(cases[i][0]), &root, &err), -1);
		assert_contains(err.text, cases[i][1]);
	}
	assert_int_equal(config_read_text(*state, "c.yaml", str_of("# none\n"), &root, &err), 0);
}

/* Lengths on both sides of the one at which the search changes its method. */
static void
separators_are_found_at_every_place(void **state)
{
	char text[100];

	for (size_t len = 3; len <= sizeof(text); len++) {
		for (size_t at = 0; at + 3 <= len; at++) {
			struct str whole = {text, len}, rest = whole, part = {0};

			memset(text, ' ', len);
			assert_false(str_has(whole, " - "));
			assert_false(str_take_last(&rest, " - ", &part));
			text[at + 1] = '-';
			assert_ptr_equal(str_find(whole, " - "), text + at);
			assert_false(str_has(str_first(whole, at + 2), " - "));
			assert_true(str_take_last(&rest, " - ", &part));
			assert_int_equal(rest.len, at);
			assert_int_equal(part.len, len - at - 3);
			assert_true(str_take_last(&whole, "", &part));
			assert_int_equal(whole.len, len);
		}
	}
}

static void
a_remembered_minute_changes_no_stamp(void **state)
{
	static const char *const texts[] = {
		"2025-12-31T23:59:58Z",    "2025-12-31T23:59:59.9999999Z",
		"2025-12-31T23:59:60",     "2025-12-31T23:59:07,5+05:30",
		"2025-12-31T23:59:61Z",    "2025-12-31T23:59 and on",
		"2026-01-01T00:00:00.25Z", "2026-01-02T00:00:00Z",
		"Jan  2 00:00:01 host x",  "Jan  2 00:00:02 host x",
		"2026-01-02T00:01:00Z",    "00:00:01.5 with no date",
	};
	static const char nuls[] = "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0:12";
	struct stamp_memo memo = {0};
	struct stamp expected, found;
	uint64_t seed = 1;

	assert_int_equal(stamp_scan_next((struct str){nuls, sizeof(nuls)}, &memo, &found), 0);
	for (int i = 0; i < 2000; i++) {
		struct str text = str_first(str_of(texts[random_below(&seed, COUNT_OF(texts))]),
		                            10 + random_below(&seed, 30));

		expected = found = NO_STAMP;
		assert_int_equal(stamp_scan_next(text, &memo, &found), stamp_scan(text, &expected));
		assert_int_equal(found.kind, expected.kind);
		assert_int_equal(found.at, expected.at);
		assert_int_equal(found.resolution, expected.resolution);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(separators_are_found_at_every_place),
		cmocka_unit_test(go_durations_are_read),
		cmocka_unit_test(durations_are_written_without_false_precision),
		cmocka_unit_test(stamps_agree_with_the_c_library),
		cmocka_unit_test(stamps_have_zones_and_resolutions),
		ARENA_TEST(text_is_cleaned_and_cut_between_characters),
		ARENA_TEST(a_map_keeps_its_keys_as_it_grows),
		ARENA_TEST(mistakes_in_a_configuration_name_their_line),
		cmocka_unit_test(a_remembered_minute_changes_no_stamp),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
