#include "client/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/attributes.h"

#define QUIET_START SECOND
#define INTERVAL (SECOND / 5)
#define CLEAR_LINE "\r\033[K"

bool
progress_begin(struct progress *progress, const char *path)
{
	struct stat status;

	*progress = (struct progress){.next_at = msec_monotonic() + QUIET_START};
	if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
		progress->total = (uint64_t)status.st_size;
	return isatty(STDERR_FILENO) && !str_is(str_of(getenv("TERM")), "dumb");
}

void
progress_show(void *context, uint64_t bytes_read)
{
	struct progress *progress = context;
	msec now = msec_monotonic();

	if (now < progress->next_at)
		return;
	progress->next_at = now + INTERVAL;
	progress->shown = true;
	fprintf(stderr, CLEAR_LINE "lapwing: reading, %" PRIu64 " MiB", bytes_read / MIB(1));
	if (progress->total >= bytes_read && progress->total > 0)
		fprintf(stderr, " (%" PRIu64 "%%)", 100 * bytes_read / progress->total);
}

void
progress_end(const struct progress *progress)
{
	if (progress->shown)
		fputs(CLEAR_LINE, stderr);
}
