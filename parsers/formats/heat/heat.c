/*
 * OpenStack Heat's stack events. Each form_*.c only collects events (events.h). One stage (runs.h)
 * then orders them (order.h), finds their resources (tree.h) and pairs them (steps.h).
 */
#include "parsers/formats/heat/forms.h"

static const struct form *const forms[] = {
	&heat_log_form,  &heat_table_form, &heat_csv_form, &heat_value_form,
	&heat_json_form, &heat_yaml_form,  NULL,
};

const struct format heat_format = {.name = "heat", .key_version = 1, .forms = forms};
