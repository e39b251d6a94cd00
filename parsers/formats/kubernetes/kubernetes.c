/* Kubernetes: the forms fill a capture, in which rollouts.c finds the runs. */
#include "parsers/formats/kubernetes/events.h"

static const struct form *const forms[] = {&kubernetes_yaml_form, &kubernetes_json_form,
                                           &kubernetes_table_form, &kubernetes_command_form, NULL};

const struct format kubernetes_format = {
	.name = "kubernetes", .key_version = 1, .spans_files = true, .forms = forms};

const struct tool_form watch_reader = {&kubernetes_format, &kubernetes_command_form};
