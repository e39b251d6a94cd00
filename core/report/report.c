/* The table of output formats. */
#include "core/report/report.h"

static const struct renderer *const renderers[] = {&text_renderer, &json_renderer};

int
renderer_find(const char *name, const struct renderer **renderer, struct err *err)
{
	struct buffer known = {0};

	for (size_t i = 0; i < COUNT_OF(renderers); i++) {
		if (strcmp(renderers[i]->name, name) == 0) {
			*renderer = renderers[i];
			return 0;
		}
	}
	for (size_t i = 0; i < COUNT_OF(renderers); i++)
		buffer_printf(&known, "%s%s", i ? ", " : "", renderers[i]->name);
	err_fill(err, ERR_INVALID, "unknown output '%s'; choose one of %s", name, known.data);
	buffer_free(&known);
	return -1;
}
