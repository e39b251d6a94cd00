/* The logs of CI jobs. Their steps hold the steps of the tools that they run. */
#include "parsers/formats/ci/ci.h"

static const struct form *const forms[] = {&github_form, &gitlab_form, &jenkins_form, &azure_form,
                                           NULL};

const struct format ci_format = {.name = "ci", .key_version = 1, .forms = forms, .hosts = true};

bool
is_marked_error(const struct line *line)
{
	struct str prefix;

	if (line->indented.len == 0)
		return false;
	prefix = str_first(line->whole, (size_t)(line->indented.data - line->whole.data));
	return str_ends(prefix, "##[error]");
}
