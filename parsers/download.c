#include "parsers/download.h"

#define FIRST_STEP "Set up job"
#define MOST_HELD_MIB 512

struct step_file {
	const char *path;
	struct str folder;
	int64_t number;
	size_t from, len; /* in the download's text */
};

/* Several files as one stream. */
struct joined_files {
	const struct download *download;
	const struct step_file *next, *past;
	struct str rest;
};

struct numbered_path {
	struct str folder; /* with its last slash; empty at the top */
	int64_t number;
	struct str name; /* empty for a path of another form */
};

static bool
take_number(struct str *name, int64_t *number)
{
	struct str rest = *name;

	str_take(&rest, "-");
	if (!str_take_number(&rest, number) || !str_take(&rest, "_"))
		return false;
	*name = rest;
	return true;
}

bool
download_take_number(struct str *name)
{
	return take_number(name, &(int64_t){0});
}

static struct numbered_path
split(const char *path)
{
	struct numbered_path parts = {str_of(path), 0, str_of(path)};

	parts.folder.len =
		str_take_last(&parts.folder, "/", &parts.name) ? parts.folder.len + 1 : 0;
	if (!take_number(&parts.name, &parts.number) || !str_take_suffix(&parts.name, ".txt"))
		parts.name.len = 0;
	return parts;
}

struct str
download_job_name(const char *path)
{
	return split(path).name;
}

struct str
download_job_folder(struct arena *arena, const char *path)
{
	struct numbered_path parts = split(path);

	if (parts.name.len == 0)
		return parts.name;
	return str_of(arena_printf(arena, "%.*s%.*s", STR_ARG(parts.folder), STR_ARG(parts.name)));
}

/* The bytes are kept as they are, since a run's id depends on them. */
static ssize_t
read_and_keep(void *context, char *into, size_t len, struct err *err)
{
	struct download *download = context;
	ssize_t got = download->tapped.read(download->tapped.context, into, len, err);

	if (got <= 0 || !download->keeping)
		return got;
	buffer_add(&download->text, (struct str){into, (size_t)got});
	if (download->text.len > MIB(MOST_HELD_MIB))
		return err_set(err, ERR_LIMIT,
		               "the logs of single steps have more than %d MiB; keep only those of "
		               "whole jobs",
		               MOST_HELD_MIB);
	return got;
}

struct source
download_tap(struct download *download, const struct input_file *file)
{
	download->tapped = file->source;
	download->keeping = download_job_name(file->name).len > 0;
	return (struct source){read_and_keep, download};
}

/* 1 if the first line shows that it may be a step's file, 0 if not, -1 on an error. */
static int
peek(struct download *download, struct arena *arena, const char *path, struct lines *lines,
     struct err *err)
{
	struct numbered_path parts = split(path);
	struct line first;
	bool stamped, whole_job;
	int result;

	lines_mark(lines);
	if ((result = lines_next(lines, &first, err)) <= 0)
		return result;
	stamped = first.outer.kind == STAMP_DATED && str_ends(str_take_word(&first.whole), "Z");
	whole_job = !str_is(parts.name, FIRST_STEP) &&
	            (str_starts(first.text, "Current runner version: ") ||
	             str_starts(first.text, "Requested labels: "));
	lines_rewind(lines);
	/* A job's file may begin otherwise, and no folder is named after a step's. */
	if (stamped)
		*map_slot_borrowed(arena, &download->whole_jobs, download_job_folder(arena, path)) =
			download;
	return stamped && !whole_job && parts.folder.len > 0;
}

static int
keep_step(struct download *download, struct arena *arena, struct step_file step,
          struct lines *lines, struct err *err)
{
	struct line line;
	int result;

	while ((result = lines_next(lines, &line, err)) > 0)
		continue;
	if (result < 0)
		return -1;
	if (!str_ends(buffer_str(&download->text), "\n"))
		buffer_putc(&download->text, '\n');
	step.len = download->text.len - step.from;
	download->held = download->text.len;
	*VEC_PUSH(arena, &download->steps) = step;
	return 1;
}

/* Steps come in any order, and a tool or a job's end shows only in all of them together. */
int
download_hold(struct download *download, struct arena *arena, const struct input_file *file,
              struct lines *lines, struct err *err)
{
	struct numbered_path path = split(file->name);
	struct step_file step = {file->name, path.folder, path.number, download->held};
	int result = download->keeping ? peek(download, arena, file->name, lines, err) : 0;

	str_take_suffix(&step.folder, "/");
	if (result > 0 && !map_get(&download->whole_jobs, step.folder))
		result = keep_step(download, arena, step, lines, err);
	download->keeping = false;
	buffer_truncate(&download->text, download->held);
	return result;
}

static int
compare_steps(const void *left, const void *right)
{
	const struct step_file *a = left, *b = right;
	int order = a->folder.len != b->folder.len
	                    ? COMPARE(a->folder.len, b->folder.len)
	                    : memcmp(a->folder.data, b->folder.data, a->folder.len);

	if (order != 0)
		return order;
	return a->number != b->number ? COMPARE(a->number, b->number) : COMPARE(a->from, b->from);
}

static ssize_t
read_joined(void *context, char *into, size_t len, struct err *err)
{
	struct joined_files *files = context;

	for (; files->rest.len == 0 && files->next < files->past; files->next++)
		files->rest = (struct str){files->download->text.data + files->next->from,
		                           files->next->len};
	return source_from_text(&files->rest).read(&files->rest, into, len, err);
}

/* "logs/0_deploy.txt" for "logs/deploy". */
static const char *
file_of_job(struct arena *arena, struct str folder)
{
	struct str name = folder;

	folder.len = str_take_last(&folder, "/", &name) ? folder.len + 1 : 0;
	return arena_printf(arena, "%.*s0_%.*s.txt", STR_ARG(folder), STR_ARG(name));
}

int
download_replay(struct download *download, struct unpacker *unpacker, struct err *err)
{
	size_t count = download->steps.count;

	VEC_SORT(&download->steps, compare_steps);
	for (size_t at = 0, past; at < count; at = past) {
		const struct step_file *steps = download->steps.items, *first = &steps[at];
		bool is_job = str_is(download_job_name(first->path), FIRST_STEP);
		struct joined_files files = {download, first};
		struct input_file file = {is_job ? file_of_job(unpacker->arena, first->folder)
		                                 : first->path,
		                          {read_joined, &files},
		                          .in_bundle = true,
		                          .mixed_encodings = &(bool){false}};

		past = at + 1;
		while (is_job && past < count && str_same(steps[past].folder, first->folder))
			past++;
		files.past = steps + past;
		if (map_get(&download->whole_jobs, first->folder) ||
		    unpacker->visit(unpacker->context, &file, err) == 0)
			continue;
		if (err->kind == ERR_LIMIT)
			return -1;
		*VEC_PUSH(unpacker->arena, &unpacker->warnings) =
			arena_printf(unpacker->arena, "left out '%s': %s", file.name, err->text);
	}
	return 0;
}

void
download_close(struct download *download)
{
	buffer_free(&download->text);
}
