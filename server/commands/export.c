/* lapwingd export: everything in the database, in a form that either database can import. */
#include <inttypes.h>

#include "server/commands/check.h"
#include "server/commands/new_file.h"
#include "store/dump.h"

static int
run(struct admin_call *call, struct err *err)
{
	const char *path = call->args.words.items[0], *database = call->settings->database;
	int64_t rows;
	FILE *file;

	if (strcmp(path, "-") == 0) {
		if (store_export(database, stdout, &rows, err) < 0)
			return -1;
	} else {
		if (new_file_open(path, &file, err) < 0 ||
		    new_file_close(path, file, store_export(database, file, &rows, err), err) < 0)
			return -1;
		buffer_printf(&call->out, "Exported %" PRId64 " rows to %s.\n", rows, path);
	}
	return check_copy(call, database, "the export", err);
}

const struct admin_command export_command = {
	.name = "export",
	.arguments = "FILE|-",
	.summary = "Writes everything in the database as JSON lines, also while servers use it.",
	.least_words = 1,
	.most_words = 1,
	.run = run,
};
