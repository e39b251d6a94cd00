/* lapwingd import: fills an empty database from an export. */
#include <errno.h>
#include <inttypes.h>

#include "server/commands/check.h"
#include "store/dump.h"

static int
run(struct admin_call *call, struct err *err)
{
	const char *path = call->args.words.items[0];
	FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
	int64_t rows;
	int result;

	if (!file)
		return err_set(err, ERR_INVALID, "cannot read '%s': %s", path, strerror(errno));
	result = store_import(call->settings->database, file, &rows, err);
	fclose(file);
	if (result < 0)
		return -1;
	buffer_printf(&call->out, "Imported %" PRId64 " rows.\n", rows);
	return check_copy(call, call->settings->database, "what was imported", err);
}

const struct admin_command import_command = {
	.name = "import",
	.arguments = "FILE|-",
	.summary = "Fills an empty database from an export: all of it, or nothing.",
	.least_words = 1,
	.most_words = 1,
	.run = run,
};
