#include "client/link/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "core/base/paths.h"

#define WAITING ".run"
#define SET_ASIDE ".refused"
#define DRAFT "lapwing-draft.tmp"
#define SPOOL_MAX_BYTES MIB(256)

enum {
	SPOOL_VERSION = 1,
	SPOOL_MAX_FILES = 1000,
	LOCK_WAIT_MS = 5000,
	LOCK_RETRY_US = 5000,
};

/* A folder under its lock. The limits count entries that were set aside too. */
struct contents {
	DIR *folder;
	text_list waiting; /* names, oldest first */
	size_t files;
	size_t bytes;
	int64_t last_number;
};

static int
fail(const char *action, const char *path, struct err *err)
{
	return err_set(err, errno == ENOENT ? ERR_NOT_FOUND : ERR_UNAVAILABLE, "cannot %s '%s': %s",
	               action, path, strerror(errno));
}

/* It is held for one listing or one write, never while talking to a server. */
static bool
lock(int fd)
{
	msec deadline = msec_monotonic() + LOCK_WAIT_MS;

	while (flock(fd, LOCK_EX | LOCK_NB) < 0) {
		if (errno != EWOULDBLOCK || msec_monotonic() > deadline)
			return false;
		usleep(LOCK_RETRY_US);
	}
	return true;
}

static void
count_file(struct arena *arena, struct contents *contents, const char *name)
{
	struct str rest = str_of(name);
	bool waits = str_take_suffix(&rest, WAITING);
	struct stat status;
	int64_t number;

	if ((!waits && !str_take_suffix(&rest, SET_ASIDE)) || !str_take_number(&rest, &number) ||
	    !str_take(&rest, "-") || !str_only(rest, "0123456789abcdef") ||
	    fstatat(dirfd(contents->folder), name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
	    !S_ISREG(status.st_mode))
		return;
	contents->files++;
	contents->bytes += (size_t)status.st_size;
	contents->last_number = MAX(contents->last_number, number);
	if (waits)
		*VEC_PUSH(arena, &contents->waiting) = arena_strdup(arena, name);
}

/* Closing the folder ends the lock. */
static int
open_contents(struct arena *arena, const char *folder, struct contents *contents, struct err *err)
{
	const struct dirent *file;

	*contents = (struct contents){.folder = opendir(folder)};
	if (!contents->folder)
		return fail("open the spool", folder, err);
	if (!lock(dirfd(contents->folder))) {
		fail("lock the spool", folder, err);
		closedir(contents->folder);
		return -1;
	}
	while ((file = readdir(contents->folder)))
		count_file(arena, contents, file->d_name);
	VEC_SORT(&contents->waiting, compare_texts);
	return 0;
}

static bool
write_durably(int folder, const char *name, struct str bytes)
{
	bool written;
	int fd;

	unlinkat(folder, DRAFT, 0); /* of an agent that was killed */
	fd = openat(folder, DRAFT, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
	if (fd < 0)
		return false;
	errno = ENOSPC; /* a short write sets none */
	written = write(fd, bytes.data, bytes.len) == (ssize_t)bytes.len && fsync(fd) == 0;
	return close(fd) == 0 && written && renameat(folder, DRAFT, folder, name) == 0 &&
	       fsync(folder) == 0;
}

static const char *
name_ending(struct arena *arena, struct str bytes)
{
	return arena_printf(arena, "-%016" PRIx64 WAITING, XXH3_64bits(bytes.data, bytes.len));
}

static int
append(struct arena *arena, const char *folder, const struct contents *contents, struct str bytes,
       struct err *err)
{
	const char *ending = name_ending(arena, bytes);

	VEC_EACH(name, &contents->waiting) {
		if (str_ends(str_of(*name), ending))
			return 0;
	}
	if (contents->files >= SPOOL_MAX_FILES || contents->bytes + bytes.len > SPOOL_MAX_BYTES)
		return err_set(err, ERR_LIMIT,
		               "the spool '%s' is full (%d runs or %zu MiB); run `lapwing flush`, "
		               "and remove any *" SET_ASIDE " files",
		               folder, SPOOL_MAX_FILES, SPOOL_MAX_BYTES >> 20);
	if (!write_durably(
		    dirfd(contents->folder),
		    arena_printf(arena, "%012" PRId64 "%s", contents->last_number + 1, ending),
		    bytes))
		return fail("write to the spool", folder, err);
	return 0;
}

static struct str
pack_entry(struct arena *arena, const text_list *servers, Wire__Submit *submit)
{
	Wire__SpoolEntry *entry = WIRE_NEW(arena, spool_entry);

	WIRE_SET(entry, version, SPOOL_VERSION);
	entry->servers = ARENA_ARRAY(arena, char *, servers->count);
	VEC_EACH(url, servers)
		entry->servers[entry->n_servers++] = wire_text(*url);
	entry->submit = submit;
	return wire_pack(arena, &entry->base);
}

int
spool_add(const char *folder, const text_list *servers, Wire__Submit *submit, struct err *err)
{
	struct contents contents;
	struct arena *arena;
	int result = -1;

	if (!folder || !folder[0])
		return err_set(err, ERR_INVALID, "there is no spool; set HOME or LAPWING_SPOOL");
	arena = arena_open();
	if (path_make_parents(arena, arena_printf(arena, "%s/", folder), err) == 0 &&
	    open_contents(arena, folder, &contents, err) == 0) {
		result = append(arena, folder, &contents, pack_entry(arena, servers, submit), err);
		closedir(contents.folder);
	}
	arena_close(arena);
	return result;
}

int
spool_list(struct arena *arena, const char *folder, text_list *paths, struct err *err)
{
	struct contents contents;

	*paths = (text_list){0};
	if (!folder)
		return 0;
	if (open_contents(arena, folder, &contents, err) < 0)
		return err->kind == ERR_NOT_FOUND ? 0 : -1;
	closedir(contents.folder);
	VEC_EACH(name, &contents.waiting)
		*VEC_PUSH(arena, paths) = arena_printf(arena, "%s/%s", folder, *name);
	return 0;
}

static int
read_bytes(struct arena *arena, const char *path, struct str *bytes, msec *written_at,
           struct err *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	ssize_t len = -1;

	if (fd >= 0 && fstat(fd, &status) == 0) {
		size_t size = MIN((size_t)status.st_size, 2 * WIRE_MAX_BYTES);
		char *data = arena_alloc(arena, size, 1);

		len = read(fd, data, size);
		*bytes = (struct str){data, (size_t)len};
		*written_at = status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec / 1000000;
	}
	if (len < 0)
		fail("read", path, err);
	if (fd >= 0)
		close(fd);
	return len < 0 ? -1 : 0;
}

int
spool_read(struct arena *arena, const char *path, Wire__SpoolEntry **entry, struct err *err)
{
	struct str bytes = {0};
	msec written_at = 0;

	if (read_bytes(arena, path, &bytes, &written_at, err) < 0)
		return -1;
	*entry = wire_unpack(arena, &wire__spool_entry__descriptor, bytes, err);
	if (*entry && (*entry)->version > SPOOL_VERSION)
		return err_set(err, ERR_CONFLICT, "it is from a newer release of lapwing");
	if (!*entry || (*entry)->n_servers == 0 || !(*entry)->submit || !(*entry)->submit->series ||
	    !str_ends(str_of(path), name_ending(arena, bytes)))
		return err_set(err, ERR_INVALID, "the file is damaged");
	WIRE_SET((*entry)->submit, waited_ms, MAX(msec_now() - written_at, 0));
	return 0;
}

const char *
spool_set_aside(struct arena *arena, const char *path)
{
	struct str stem = str_of(path);
	const char *aside;

	str_take_suffix(&stem, WAITING);
	aside = arena_printf(arena, "%.*s" SET_ASIDE, STR_ARG(stem));
	return rename(path, aside) == 0 ? aside : NULL;
}
