/* Kubernetes events: documents.c and table.c read them, and workloads.c makes a run of them. */
#include "parsers/formats/kubernetes/events.h"

static const struct form *const forms[] = {&kubernetes_yaml_form, &kubernetes_json_form,
                                           &kubernetes_table_form, NULL};

const struct format kubernetes_format = {
	.name = "kubernetes", .key_version = 1, .spans_files = true, .forms = forms};
