/* The table of formats. A new one needs its line in both lists. */
#include "parsers/format.h"

extern const struct format terraform_format;
extern const struct format heat_format;
extern const struct format openshift_format;
extern const struct format kubernetes_format;
extern const struct format juju_format;
extern const struct format ansible_format;
extern const struct format cloudformation_format;
extern const struct format ci_format;
extern const struct format buildkit_format;
extern const struct format cloud_init_format;
extern const struct format csv_format;

const struct format *const formats[] = {
	&terraform_format,      &heat_format, &openshift_format,
	&kubernetes_format,     &juju_format, &ansible_format,
	&cloudformation_format, &ci_format,   &buildkit_format,
	&cloud_init_format,     &csv_format,  NULL,
};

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
