#include "client/live/stamped.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/output.h"

#define LONGEST_LINE MIB(1)
/* A command that streams data must not fill the disk that it may need itself. */
#define MOST_TEMPORARY_BYTES ((uint64_t)1024 * MIB(1))

static int
open_named(const char *path)
{
	int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0666);
	struct stat status;

	if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		return fd;
	output_notice("warning: the log is not kept in '%s': %s", path,
	              fd < 0 ? strerror(errno) : "it is not a regular file");
	if (fd >= 0)
		close(fd);
	return -1;
}

static int
open_temporary(struct arena *arena)
{
	const char *folder = getenv("TMPDIR");
	char *path = arena_printf(arena, "%s/lapwing-XXXXXX", folder && *folder ? folder : "/tmp");
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd >= 0)
		unlink(path);
	return fd;
}

void
stamped_open(struct arena *arena, const char *path, struct stamped_log *log)
{
	*log = (struct stamped_log){.fd = path ? open_named(path) : -1};
	log->temporary = log->fd < 0;
	if (log->temporary)
		log->fd = open_temporary(arena);
	log->error = log->fd < 0 ? errno : 0;
	log->path = arena_printf(arena, "/proc/self/fd/%d", log->fd);
	log->started_at = msec_now();
	log->started_monotonic = msec_monotonic();
}

void
stamped_close(struct stamped_log *log)
{
	if (log->fd >= 0)
		close(log->fd);
	buffer_free(&log->unwritten);
}

msec
stamped_elapsed(const struct stamped_log *log)
{
	return msec_monotonic() - log->started_monotonic;
}

/* Always with milliseconds, as the digits tell a reader the clock's resolution. */
static struct time_text
stamp_of(const struct stamped_log *log, msec elapsed)
{
	msec now = log->started_at + elapsed;
	struct time_text stamp = msec_format_date(now);

	if (now % SECOND == 0)
		memcpy(strchr(stamp.text, 'Z'), ".000Z", sizeof(".000Z"));
	return stamp;
}

static void
end_line(struct stamped_log *log, struct open_line *line, const char *stamp)
{
	buffer_puts(&log->unwritten, stamp);
	buffer_putc(&log->unwritten, ' ');
	buffer_add(&log->unwritten, buffer_str(&line->text));
	buffer_putc(&log->unwritten, '\n');
	buffer_truncate(&line->text, 0);
}

static void
write_lines(struct stamped_log *log)
{
	struct str rest = buffer_str(&log->unwritten);

	log->size += rest.len;
	if (log->temporary && log->size > MOST_TEMPORARY_BYTES)
		log->error = EFBIG;
	while (rest.len > 0 && !log->error) {
		ssize_t written = write(log->fd, rest.data, rest.len);

		if (written < 0)
			log->error = errno;
		else
			rest = str_skip(rest, (size_t)written);
	}
	buffer_truncate(&log->unwritten, 0);
	/* A part is of no use, and the command may need the room. */
	if (log->error && log->temporary && ftruncate(log->fd, 0) == 0)
		log->size = 0;
}

static size_t
count_text(struct str bytes)
{
	size_t len = 0;

	while (len < bytes.len && bytes.data[len] != '\n' && bytes.data[len] != '\r' &&
	       bytes.data[len] != '\0')
		len++;
	return len;
}

/* CR ends a line too, as it does for the reader. NULs would make the whole log count as binary. */
void
stamped_add(struct stamped_log *log, struct open_line *line, struct str bytes)
{
	struct time_text stamp = stamp_of(log, stamped_elapsed(log));

	if (log->error)
		return;
	while (bytes.len > 0) {
		struct str text = str_first(bytes, count_text(bytes));

		buffer_add(&line->text, text);
		bytes = str_skip(bytes, text.len);
		line->after_return &= text.len == 0;
		if (str_take(&bytes, "\n")) {
			if (!line->after_return)
				end_line(log, line, stamp.text);
			line->after_return = false;
		} else if (str_take(&bytes, "\r") || line->text.len >= LONGEST_LINE) {
			line->after_return |= line->text.len > 0;
			if (line->text.len > 0)
				end_line(log, line, stamp.text);
		} else {
			bytes = str_skip(bytes, 1);
		}
	}
	write_lines(log);
}

void
stamped_end_stream(struct stamped_log *log, struct open_line *line)
{
	if (line->text.len > 0)
		stamped_add(log, line, str_of("\n"));
	buffer_free(&line->text);
}

void
stamped_add_own(struct stamped_log *log, msec elapsed, const char *mark, struct str text)
{
	if (log->error)
		return;
	buffer_printf(&log->unwritten, "%s %s%.*s\n", stamp_of(log, elapsed).text, mark,
	              STR_ARG(text));
	write_lines(log);
}
