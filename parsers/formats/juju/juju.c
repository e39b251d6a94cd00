/* Juju's forms. Each fills a timeline (timeline.h), which runs.c splits into runs. */
#include "parsers/format.h"

extern const struct form juju_machine_lock_form;
extern const struct form juju_debug_log_form;
extern const struct form juju_status_table_form;
extern const struct form juju_status_json_form;
extern const struct form juju_status_yaml_form;

static const struct form *const forms[] = {
	&juju_machine_lock_form, &juju_debug_log_form,   &juju_status_table_form,
	&juju_status_json_form,  &juju_status_yaml_form, NULL,
};

const struct format juju_format = {
	.name = "juju",
	.key_version = 1,
	.spans_files = true,
	.forms = forms,
};
