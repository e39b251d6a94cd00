#include "parsers/input/source.h"

#include <errno.h>
#include <unistd.h>

static ssize_t
read_fd(void *context, char *into, size_t len, struct err *err)
{
	ssize_t got;

	do
		got = read(*(int *)context, into, len);
	while (got < 0 && errno == EINTR);
	return got < 0 ? err_set(err, ERR_INVALID, "%s", strerror(errno)) : got;
}

static ssize_t
read_text(void *context, char *into, size_t len, struct err *err)
{
	struct str *text = context;
	struct str piece = str_first(*text, len);

	if (piece.len)
		memcpy(into, piece.data, piece.len);
	*text = str_skip(*text, piece.len);
	return (ssize_t)piece.len;
}

struct source
source_from_fd(int *fd)
{
	return (struct source){read_fd, fd};
}

struct source
source_from_text(struct str *text)
{
	return (struct source){read_text, text};
}
