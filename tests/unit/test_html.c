/* The parts of the HTML report that only other pages use. */
#include "core/html/html.h"
#include "tests/support/sketch.h"
#include "tests/support/testing.h"

static void
test_linked_assets_leave_nothing_inline(void **state)
{
	struct buffer out = {0};

	html_page(&out, &(struct html_frame){.title = "</title>{{body}}",
	                                     .navigation = str_of("<a href=\"/\">All</a>"),
	                                     .body = str_of("<p>{{script}}</p>"),
	                                     .stylesheet_url = "/a.css?x&y",
	                                     .script_url = "/a.js"});
	assert_contains(out.data, "<title>&lt;/title&gt;{{body}}");
	assert_contains(out.data, "<a href=\"/\">All</a></nav>");
	assert_contains(out.data, "<p>{{script}}</p>");
	assert_contains(out.data, "<link rel=\"stylesheet\" href=\"/a.css?x&amp;y\">");
	assert_contains(out.data, "<script src=\"/a.js\"></script>");
	assert_null(strstr(out.data, "<style"));
	assert_null(strstr(out.data, "<script>"));
	buffer_free(&out);
}

static const char *
url_of(struct arena *arena, const char *key, void *prefix)
{
	return strcmp(key, "b") == 0 ? NULL : arena_printf(arena, "%s%s", (char *)prefix, key);
}

static void
test_steps_link_to_their_own_pages(void **state)
{
	struct show_report report = {profile_run(*state, sketch_run(*state, "a:0+5 b:5+5")), "x"};
	char prefix[] = "/step?\"&key=";
	struct buffer out = {0};

	html_show_body(&out, &report, &(struct html_options){url_of, prefix});
	assert_contains(out.data, "href=\"/step?&quot;&amp;key=a\">a</a>");
	assert_contains(out.data, "href=\"#step-1\">a</a>");
	assert_null(strstr(out.data, "key=b"));
	buffer_free(&out);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_linked_assets_leave_nothing_inline),
		ARENA_TEST(test_steps_link_to_their_own_pages),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
