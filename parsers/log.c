#include "parsers/log.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "parsers/bidding.h"
#include "parsers/build.h"
#include "parsers/documents.h"
#include "parsers/download.h"
#include "parsers/input/unpack.h"
#include "parsers/merge.h"

/* The files that go into one state. */
struct log_reading {
	struct parse parse;
	const struct form *form; /* of the current file */
	size_t rank;             /* the best of its files' forms */
	void *state;
	VEC(struct trail) trails; /* one for each of parse.sources */
	struct map contents;      /* a file's digest -> its name */
	bool broken;              /* a file ended early */
};

/* The reading of one path. */
struct gathering {
	struct arena *arena; /* the caller's */
	const struct log_options *options;
	struct unpacker unpacker;
	VEC(struct log_reading *) open; /* of formats that span files */
	VEC(struct part) parts;
	struct download download;
	bool holds_steps; /* of a download, until all files have been seen */
	size_t files;
	bool recognised;
	size_t glanced_at; /* long text files that were passed over */
	const char *first_glanced_at;
	const char *script; /* a file that was passed over, as it has only commands */
};

static int
refuse_undetected(struct winner found, const struct format *only, struct err *err)
{
	if (found.empty)
		return err_set(err, ERR_INVALID,
		               "it is empty; check that the deployment's output was written there");
	if (found.binary)
		return err_set(err, ERR_INVALID,
		               "it is binary, not a text log; name the log itself");
	if (only && !only->forms[0]->bid)
		return err_set(err, ERR_INVALID,
		               "no line matches 'start' or 'end' in the rules; patterns see a line "
		               "without its leading timestamp");
	if (only)
		return err_set(
			err, ERR_INVALID,
			"no line in it is %s output; leave out --format to detect the format",
			only->name);
	return err_set(err, ERR_INVALID,
	               "it is in no known format; see `lapwing formats`, or pass --format");
}

static bool
share_state(const struct form *a, const struct form *b)
{
	return a == b || (a->shared_state && str_is(str_of(b->shared_state), a->shared_state));
}

/* A tool's text is read as a script's, which it may be. Several files of one tool are not. */
static bool
may_be_script(const struct gathering *gathering, const struct input_file *file, struct winner found)
{
	if (found.tool.format->hosts || (found.tool.format->spans_files && file->in_bundle))
		return false;
	return found.tool.form->syntax == SYNTAX_LINES ||
	       (found.in_company && !gathering->options->format);
}

static size_t
rank_of(struct tool_form tool)
{
	size_t rank = 0;

	while (tool.format->forms[rank] != tool.form)
		rank++;
	return rank;
}

static struct log_reading *
reading_for(struct gathering *gathering, struct tool_form tool)
{
	struct log_reading *reading;
	struct arena *arena;

	VEC_EACH(open, &gathering->open) {
		if ((*open)->parse.format == tool.format && share_state((*open)->form, tool.form)) {
			(*open)->form = tool.form;
			(*open)->rank = MIN((*open)->rank, rank_of(tool));
			return *open;
		}
	}
	arena = arena_open();
	reading = ARENA_NEW(arena, struct log_reading);
	reading->parse.arena = arena;
	reading->parse.options = gathering->options;
	reading->parse.format = tool.format;
	reading->form = tool.form;
	reading->rank = rank_of(tool);
	reading->state = arena_alloc(arena, 1, tool.form->state_size);
	if (tool.format->spans_files)
		*VEC_PUSH(gathering->unpacker.arena, &gathering->open) = reading;
	return reading;
}

static int
feed_lines(struct log_reading *reading, struct lines *lines, struct err *err)
{
	struct line line;
	int result = 0;

	while (reading->parse.error.kind == ERR_NONE &&
	       (result = lines_next(lines, &line, err)) > 0) {
		reading->parse.line = line.number;
		reading->form->line(&reading->parse, reading->state, &line);
	}
	reading->parse.line = 0;
	return result < 0 ? -1 : 0;
}

/* A copy would count every step twice. */
static void
refuse_copy(struct log_reading *reading, uint64_t digest)
{
	struct parse *parse = &reading->parse;
	void **name = map_slot(parse->arena, &reading->contents,
	                       (struct str){(const char *)&digest, sizeof(digest)});

	if (*name)
		parse_fail(parse, ERR_INVALID,
		           "the same deployment is there several times, as '%s' is a copy of '%s'; "
		           "name the files themselves, or remove one",
		           parse->file, (const char *)*name);
	*name = arena_strdup(parse->arena, parse->file);
}

static int
feed(struct log_reading *reading, const struct input_file *file, struct lines *lines,
     struct err *err)
{
	const struct form *form = reading->form;
	struct parse *parse = &reading->parse;
	const char *about = file->in_bundle && parse->format->spans_files
	                            ? arena_printf(parse->arena, "%s: ", file->name)
	                            : "";

	parse->context = form->context;
	parse->file = file->name;
	parse->source = (uint32_t)parse->sources.count;
	*VEC_PUSH(parse->arena, &parse->sources) = file->name;
	if (form->begin_file)
		form->begin_file(parse, reading->state);
	if ((form->syntax == SYNTAX_LINES
	             ? feed_lines(reading, lines, err)
	             : documents_feed(parse, form, reading->state, lines, about, err)) < 0) {
		parse_fail(parse, err->kind, "%s", err->text);
		return -1;
	}
	if (lines_cut_count(lines) > 0)
		parse_warn(parse, "%slines cut at 1 MiB: %zu", about, lines_cut_count(lines));
	if (*file->mixed_encodings)
		parse_warn(parse,
		           "%spart of it is UTF-16, as after PowerShell's >>, and was not read; "
		           "save that part as a file of its own",
		           about);
	reading->broken |= input_file_is_broken(file);
	if (form->syntax == SYNTAX_LINES)
		refuse_copy(reading, lines_digest(lines));
	return 0;
}

/* Only a tool that says so itself may have done nothing. Any other empty run is a misread. */
static bool
shows_anything(const struct log *log)
{
	VEC_EACH(run, &log->runs) {
		if ((*run)->steps.count > 0 || (*run)->outcome != RUN_INCOMPLETE)
			return true;
	}
	return false;
}

static int
refuse_stepless(const struct parse *parse, struct err *err)
{
	const struct format *format =
		parse->first_guest.format ? parse->first_guest.format : parse->format;
	const text_list *warnings = &parse->warnings;

	if (format == &script_format)
		return refuse_undetected((struct winner){0}, parse->options->format, err);
	return err_set(err, ERR_INVALID, "it looks like %s output, but holds no steps%s%s",
	               format->name, warnings->count ? ": " : "; ",
	               warnings->count ? warnings->items[0]
	                               : "check that it is the whole log of a deployment");
}

static int
build_runs(struct arena *arena, struct log_reading *reading, struct log *log, struct err *err)
{
	VEC_EACH(draft, &reading->parse.drafts) {
		struct run *run;

		if ((*draft)->dropped)
			continue;
		if (build_run(arena, *draft, &run, err) < 0)
			return -1;
		*VEC_PUSH(arena, &log->runs) = run;
		*VEC_PUSH(arena, &log->identities) =
			identity_of(run, *draft, reading->trails.items);
	}
	return shows_anything(log) ? 0 : refuse_stepless(&reading->parse, err);
}

static void
mark_cut_off(struct log *log)
{
	struct run *last = log->runs.count ? log->runs.items[log->runs.count - 1] : NULL;

	if (last && last->outcome == RUN_OK) {
		last->outcome = RUN_INCOMPLETE;
		log->identities.items[log->runs.count - 1].own.halves[0]++;
		log->identities.items[log->runs.count - 1].former.halves[0]++;
	}
}

static int
finish(struct gathering *gathering, struct log_reading *reading, struct err *err)
{
	struct parse *parse = &reading->parse;
	struct part part = {parse->format, reading->rank};

	if (reading->form->finish && parse->error.kind == ERR_NONE)
		reading->form->finish(parse, reading->state);
	if (parse->error.kind != ERR_NONE) {
		*err = parse->error;
		return -1;
	}
	/* The logs that a pipeline took in count by their steps alone. */
	while (reading->trails.count < parse->sources.count)
		*VEC_PUSH(parse->arena, &reading->trails) = (struct trail){0};
	part.name = parse->sources.items[0];
	part.files = parse->sources.count;
	if (build_runs(gathering->arena, reading, &part.log, err) < 0)
		return -1;
	if (reading->broken)
		mark_cut_off(&part.log);
	/* What might have been a script is often just one tool's log. */
	if (parse->first_guest.format && part.log.runs.count > 0 &&
	    str_is(str_of(part.log.runs.items[log_default_run(&part.log)]->format),
	           parse->first_guest.format->name))
		part.format = parse->first_guest.format;
	*VEC_PUSH(gathering->unpacker.arena, &gathering->parts) = part;
	return 0;
}

static int
pass_over(struct gathering *gathering, const struct input_file *file, struct winner found)
{
	if (found.unread && !found.binary && gathering->glanced_at++ == 0)
		gathering->first_glanced_at = file->name;
	if (found.only_commands)
		gathering->script = file->name;
	return 0;
}

static int
read_lines(struct gathering *gathering, const struct input_file *file, struct lines *lines,
           const struct trail *trail, struct err *err)
{
	struct log_reading *reading;
	struct winner found;
	bool wrapped;
	int result;

	if (bidding_find_format(gathering->unpacker.arena, lines, gathering->options,
	                        file->in_bundle, &found, err) < 0)
		return -1;
	if (!found.tool.form)
		return file->in_bundle ? pass_over(gathering, file, found)
		                       : refuse_undetected(found, gathering->options->format, err);
	gathering->recognised |= found.tool.format != &script_format;
	if (++gathering->files > RUN_MAX_SOURCES)
		return err_set(err, ERR_LIMIT, "there are more than %d logs; name a part of them",
		               RUN_MAX_SOURCES);
	wrapped = found.tool.format != &script_format && may_be_script(gathering, file, found);
	reading = reading_for(gathering,
	                      wrapped ? (struct tool_form){&script_format, script_format.forms[0]}
	                              : found.tool);
	if (wrapped)
		reading->parse.first_guest = found.tool;
	result = feed(reading, file, lines, err);
	*VEC_PUSH(reading->parse.arena, &reading->trails) = trail_copy(reading->parse.arena, trail);
	if (reading->parse.format->spans_files)
		return result;
	if (result == 0)
		result = finish(gathering, reading, err);
	parse_close(&reading->parse);
	return result;
}

static int
read_file(void *context, const struct input_file *file, struct err *err)
{
	struct gathering *gathering = context;
	struct trail trail = {.arena = arena_open()};
	bool may_hold = gathering->holds_steps && file->in_bundle;
	struct lines *lines =
		lines_open(may_hold ? download_tap(&gathering->download, file) : file->source);
	int result = 0;

	/* In a bundle, digests also tell copies of a file. */
	if (!gathering->options->anonymous || file->in_bundle)
		lines_keep_trail(lines, &trail);
	if (may_hold)
		result = download_hold(&gathering->download, gathering->unpacker.arena, file, lines,
		                       err);
	if (result == 0)
		result = read_lines(gathering, file, lines, &trail, err);
	lines_close(lines);
	arena_close(trail.arena);
	return MIN(result, 0);
}

static int
finish_or_leave_out(struct gathering *gathering, struct log_reading *reading, struct err *err)
{
	struct unpacker *unpacker = &gathering->unpacker;
	const text_list *sources = &reading->parse.sources;

	if (finish(gathering, reading, err) == 0)
		return 0;
	if (!unpacker->is_bundle || err->kind == ERR_LIMIT)
		return -1;
	*VEC_PUSH(unpacker->arena, &unpacker->warnings) =
		arena_printf(unpacker->arena, "left out '%s'%s: %s", sources->items[0],
	                     sources->count > 1 ? " and others like it" : "", err->text);
	return 0;
}

/* `reading` is that of the list of jobs. Without one, a download's logs are the jobs. */
static int
finish_pipeline(struct gathering *gathering, struct log_reading *reading, struct err *err)
{
	struct arena *arena = gathering->unpacker.arena;
	size_t count = merge_drop_copies(arena, gathering->parts.items, gathering->parts.count);
	neighbour_list logs = reading ? merge_list_neighbours(arena, gathering->parts.items, count)
	                              : merge_list_download(arena, gathering->parts.items, count);

	gathering->parts.count = count;
	if (!reading && (logs.count == 0 || gathering->options->format))
		return 0;
	if (!reading)
		reading = reading_for(
			gathering, (struct tool_form){&pipeline_format, pipeline_format.forms[0]});
	reading->parse.neighbours = logs;
	if (finish_or_leave_out(gathering, reading, err) < 0)
		return -1;
	gathering->parts.count =
		merge_drop_taken(arena, gathering->parts.items, gathering->parts.count, &logs);
	return 0;
}

static int
finish_open(struct gathering *gathering, struct err *err)
{
	struct log_reading *pipeline = NULL;

	gathering->holds_steps = false;
	if (download_replay(&gathering->download, &gathering->unpacker, err) < 0)
		return -1;
	VEC_EACH(reading, &gathering->open) {
		if ((*reading)->parse.format == &pipeline_format)
			pipeline = *reading;
		else if (finish_or_leave_out(gathering, *reading, err) < 0)
			return -1;
	}
	return finish_pipeline(gathering, pipeline, err);
}

/* Keeps the runs that lie between --since and --until, if only in part. */
static int
keep_within_bounds(const struct log_options *options, struct log *log, struct err *err)
{
	size_t kept = 0;

	for (size_t i = 0; i < log->runs.count; i++) {
		const struct run *run = log->runs.items[i];

		if ((options->since || options->until) && !msec_known(run->started_at))
			return err_set(err, ERR_INVALID,
			               "it has no dates, so --since and --until cannot bound it");
		if ((options->since &&
		     run->started_at + msec_max(run->duration, 0) < options->since) ||
		    (options->until && run->started_at >= options->until))
			continue;
		log->runs.items[kept] = log->runs.items[i];
		log->identities.items[kept++] = log->identities.items[i];
	}
	log->runs.count = log->identities.count = kept;
	return kept > 0 ? 0
	                : err_set(err, ERR_NOT_FOUND, "it has no run between --since and --until");
}

static int
conclude(struct gathering *gathering, struct log *log, struct err *err)
{
	struct unpacker *unpacker = &gathering->unpacker;

	if (finish_open(gathering, err) < 0)
		return -1;
	if (gathering->glanced_at > 0)
		*VEC_PUSH(unpacker->arena, &unpacker->warnings) = arena_printf(
			unpacker->arena,
			"long files passed over, as their first MiB is in no known format: %zu, "
			"such as '%s'; a file that is named itself is searched to its end",
			gathering->glanced_at, gathering->first_glanced_at);
	if (gathering->parts.count == 0 && gathering->script)
		return err_set(
			err, ERR_INVALID,
			"it holds no tool's log; for the commands in '%s', pass --format script",
			gathering->script);
	if (gathering->parts.count == 0)
		return err_set(err, ERR_INVALID, "it holds no deployment log that can be read");
	if (merge_parts(gathering->arena, gathering->parts.items, gathering->parts.count, log,
	                err) < 0)
		return -1;
	if (unpacker->cut_off)
		mark_cut_off(log);
	VEC_EACH(run, &log->runs) {
		VEC_EACH(warning, &unpacker->warnings)
			run_warn(gathering->arena, *run, "%s", *warning);
	}
	return keep_within_bounds(gathering->options, log, err);
}

/* Reads `source`, or the directory `name` if that is NULL. */
static int
gather(struct arena *arena, const char *name, const struct source *source,
       const struct log_options *options, struct log *log, struct err *err)
{
	struct gathering gathering = {arena, options,
	                              .holds_steps = !options->format || options->format->hosts};
	struct unpacker *unpacker = &gathering.unpacker;
	int result;

	*log = (struct log){0};
	*unpacker = (struct unpacker){
		.arena = arena_open(),
		.most_unpacked =
			options->most_unpacked ? options->most_unpacked : LOG_MOST_UNPACKED,
		.visit = read_file,
		.context = &gathering,
		.progress = options->progress,
		.progress_context = options->progress_context,
	};
	result = source ? unpack_source(unpacker, name, *source, err)
	                : unpack_directory(unpacker, name, err);
	if (result == 0)
		result = conclude(&gathering, log, err);
	/* With nothing read, what was only a warning is the likely cause. */
	if (result < 0 && gathering.parts.count == 0 && unpacker->warnings.count > 0)
		err_fill(err, err->kind, "%s",
		         arena_printf(unpacker->arena, "%s; %s", err->text,
		                      unpacker->warnings.items[0]));
	log->recognised = gathering.recognised;
	VEC_EACH(reading, &gathering.open)
		parse_close(&(*reading)->parse);
	download_close(&gathering.download);
	arena_close(unpacker->arena);
	return result < 0 ? err_wrap(err, "cannot read '%s'", name) : 0;
}

int
log_read_source(struct arena *arena, const char *name, struct source source,
                const struct log_options *options, struct log *log, struct err *err)
{
	return gather(arena, name, &source, options, log, err);
}

int
log_read_path(struct arena *arena, const char *path, const struct log_options *options,
              struct log *log, struct err *err)
{
	bool is_stdin = strcmp(path, "-") == 0;
	int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	int result;

	if (fd < 0)
		return err_set(err, errno == ENOENT ? ERR_NOT_FOUND : ERR_INVALID,
		               "cannot open '%s': %s; check the path", path, strerror(errno));
	if (!is_stdin && fstat(fd, &status) == 0 && S_ISDIR(status.st_mode))
		result = gather(arena, path, NULL, options, log, err);
	else
		result = log_read_source(arena, is_stdin ? "standard input" : path,
		                         source_from_fd(&fd), options, log, err);
	if (!is_stdin)
		close(fd);
	return result;
}

size_t
log_default_run(const struct log *log)
{
	size_t best = 0;

	for (size_t i = 1; i < log->runs.count; i++) {
		if (log->runs.items[i]->kind <= log->runs.items[best]->kind)
			best = i;
	}
	return best;
}
