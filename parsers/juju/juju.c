/* Juju's forms. Each fills a timeline (timeline.h), which runs.c splits into runs. */
#include "parsers/format.h"

extern const struct form juju_machine_lock_form;

static const struct form *const forms[] = {
	&juju_machine_lock_form,
	NULL,
};

const struct format juju_format = {
	.name = "juju",
	.key_version = 1,
	.spans_files = true,
	.forms = forms,
};
