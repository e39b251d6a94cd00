/* The table of formats. */
#include <shipped_formats.h>

#include "parsers/format.h"

#define EACH_FORMAT(ROW)                                                                           \
	ROW(terraform_format)                                                                      \
	ROW(heat_format)                                                                           \
	ROW(openshift_format)                                                                      \
	ROW(kubernetes_format)                                                                     \
	ROW(juju_format)                                                                           \
	ROW(ansible_format)                                                                        \
	ROW(cloudformation_format)                                                                 \
	ROW(ci_format)                                                                             \
	ROW(script_format)                                                                         \
	ROW(pipeline_format)                                                                       \
	ROW(pulumi_format)                                                                         \
	ROW(otlp_format)                                                                           \
	EACH_SHIPPED_FORMAT(ROW)                                                                   \
	ROW(csv_format)

#define DECLARATION(name) extern const struct format name;
#define ADDRESS(name) &(name),

EACH_FORMAT(DECLARATION)

const struct format *const formats[] = {EACH_FORMAT(ADDRESS) NULL};

bool
format_is_original(const char *name)
{
	static const char *const names[] = {
		"terraform",      "heat", "openshift", "kubernetes", "juju", "ansible",
		"cloudformation", "ci",   "buildkit",  "cloud-init", "csv"};

	return str_index(str_of(name), names, COUNT_OF(names)) >= 0;
}

int
format_find(const char *name, const struct format **format, struct err *err)
{
	struct buffer known = {0};

	for (size_t i = 0; formats[i]; i++) {
		if (strcmp(formats[i]->name, name) == 0) {
			*format = formats[i];
			return 0;
		}
	}
	for (size_t i = 0; formats[i]; i++)
		buffer_printf(&known, "%s%s", i ? ", " : "", formats[i]->name);
	err_fill(err, ERR_INVALID, "unknown format '%s'; choose one of %s", name, known.data);
	buffer_free(&known);
	return -1;
}
