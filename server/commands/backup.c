/* lapwingd backup: a copy of the SQLite database, which a server can use as it is. */
#include "server/commands/check.h"
#include "server/commands/new_file.h"
#include "store/dump.h"

static int
run(struct admin_call *call, struct err *err)
{
	const char *path = call->args.words.items[0];
	FILE *file;

	if (strcmp(path, "-") == 0)
		return err_set(err, ERR_INVALID,
		               "a backup needs a file; `lapwingd export -` writes to a pipe");
	if (new_file_open(path, &file, err) < 0 ||
	    new_file_close(path, file, store_backup(call->settings->database, path, err), err) < 0)
		return -1;
	buffer_printf(&call->out, "Copied the database to %s.\n", path);
	return check_copy(call, path, "the copy", err);
}

const struct admin_command backup_command = {
	.name = "backup",
	.arguments = "FILE",
	.summary = "Copies the SQLite database to a new file, also while a server uses it.",
	.least_words = 1,
	.most_words = 1,
	.run = run,
};
