/* The logs of CI jobs. Their steps hold the steps of the tools that they run. */
#include "parsers/formats/ci/job.h"

static const struct form *const forms[] = {&github_form, &gitlab_form, &jenkins_form, &azure_form,
                                           NULL};

const struct format ci_format = {.name = "ci", .key_version = 1, .forms = forms, .hosts = true};
