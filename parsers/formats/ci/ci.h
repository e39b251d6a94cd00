/* What the forms of the CI systems share beside the job. */
#pragma once

#include "parsers/nest/job.h"

extern const struct form github_form, gitlab_form, jenkins_form, azure_form;

/* True for a line that the runner marked with "##[error]". */
bool is_marked_error(const struct line *line);
