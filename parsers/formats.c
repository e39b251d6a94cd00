/* The table of formats. */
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
	ROW(buildkit_format)                                                                       \
	ROW(cloud_init_format)                                                                     \
	ROW(csv_format)

#define DECLARATION(name) extern const struct format name;
#define ADDRESS(name) &(name),

EACH_FORMAT(DECLARATION)

const struct format *const formats[] = {EACH_FORMAT(ADDRESS) NULL};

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
