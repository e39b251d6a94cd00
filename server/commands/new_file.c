#include "server/commands/new_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "core/base/arena.h"

static int
cannot_write(const char *path, struct err *err)
{
	return err_set(err, ERR_INVALID, "cannot write '%s': %s", path, strerror(errno));
}

int
new_file_open(const char *path, FILE **file, struct err *err)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0 && errno == EEXIST)
		return err_set(err, ERR_CONFLICT, "'%s' exists; name a new file", path);
	if (fd < 0)
		return cannot_write(path, err);
	*file = must_have(fdopen(fd, "w"));
	return 0;
}

int
new_file_close(const char *path, FILE *file, int result, struct err *err)
{
	if (result == 0 && (fflush(file) != 0 || fsync(fileno(file)) < 0))
		result = cannot_write(path, err);
	if (fclose(file) != 0 && result == 0)
		result = cannot_write(path, err);
	if (result < 0)
		unlink(path);
	return result;
}
