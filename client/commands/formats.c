/* lapwing formats: the logs that the agent reads. */
#include "client/command.h"
#include "core/base/json.h"
#include "parsers/format.h"

static void
write_json(struct buffer *out)
{
	struct json *json = json_open(out);

	json_integer(json, "schema", JSON_SCHEMA);
	json_begin_array(json, "formats");
	for (size_t i = 0; formats[i]; i++) {
		json_begin_object(json, NULL);
		json_text(json, "name", formats[i]->name);
		json_integer(json, "key_version", formats[i]->key_version);
		json_begin_array(json, "forms");
		for (const struct form *const *form = formats[i]->forms; *form; form++) {
			json_begin_object(json, NULL);
			json_text(json, "name", (*form)->name);
			json_text(json, "summary", (*form)->summary);
			json_end_object(json);
		}
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
	json_close(json);
}

static void
write_text(struct buffer *out)
{
	for (size_t i = 0; formats[i]; i++) {
		buffer_printf(out, "%s\n", formats[i]->name);
		for (const struct form *const *form = formats[i]->forms; *form; form++)
			buffer_printf(out, "  %-16s %s\n", (*form)->name, (*form)->summary);
	}
}

static int
run_formats(struct invocation *invocation, struct err *err)
{
	(wants_json(invocation) ? write_json : write_text)(&invocation->out);
	return 0;
}

const struct command formats_command = {
	.name = "formats",
	.arguments = "",
	.summary = "list the log formats",
	.details = "Lists each name for --format, and the forms of that tool's output that are "
		   "read.\n",
	.examples = "  lapwing formats\n",
	.run = run_formats,
};
