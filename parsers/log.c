#include "parsers/log.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

#include "parsers/build.h"
#include "parsers/detect.h"

struct reading {
	struct parse parse;
	const struct format *format;
	const struct form *form;
	void *state;
	struct source source;
	XXH3_state_t *digest;
};

static ssize_t
read_and_digest(void *context, char *into, size_t len, struct err *err)
{
	struct reading *reading = context;
	ssize_t got = reading->source.read(reading->source.context, into, len, err);

	if (got > 0)
		XXH3_128bits_update(reading->digest, into, (size_t)got);
	return got;
}

static int
choose_form(struct reading *reading, struct lines *lines, const struct format *only,
            struct err *err)
{
	struct detection found;

	if (detect_format(lines, only, &found, err) < 0)
		return -1;
	if (found.empty)
		return err_set(err, ERR_INVALID,
		               "it is empty; check that the deployment's output was written there");
	if (!found.form && found.binary)
		return err_set(err, ERR_INVALID,
		               "it is binary, not a text log; name the log itself");
	if (!found.form && only)
		return err_set(
			err, ERR_INVALID,
			"no line in it is %s output; leave out --format to detect the format",
			only->name);
	if (!found.form)
		return err_set(err, ERR_INVALID,
		               "it is in no known format; see `lapwing formats`, or pass --format");
	reading->format = found.format;
	reading->form = found.form;
	reading->state = arena_alloc(reading->parse.arena, 1, found.form->state_size);
	return 0;
}

static bool
feed_node(void *context, const struct node *node)
{
	struct reading *reading = context;

	reading->form->node(&reading->parse, reading->state, node);
	return reading->parse.error.kind == ERR_NONE;
}

static int
feed_documents(struct reading *reading, struct lines *lines, struct err *err)
{
	struct node_handler handler = {feed_node, reading};
	struct document_damage damage = {0};
	int result = reading->form->syntax == SYNTAX_JSON
	                     ? document_read_json(lines, handler, &damage, err)
	                     : document_read_yaml(lines, handler, &damage, err);

	if (damage.line) {
		reading->parse.damaged = true;
		parse_warn(&reading->parse, "the document is broken or cut off at line %u: %s",
		           damage.line, damage.reason);
	}
	return result;
}

static int
feed_lines(struct reading *reading, struct lines *lines, struct err *err)
{
	struct line line;
	int result = 0;

	while (reading->parse.error.kind == ERR_NONE &&
	       (result = lines_next(lines, &line, err)) > 0)
		reading->form->line(&reading->parse, reading->state, &line);
	return result < 0 ? -1 : 0;
}

static int
feed(struct reading *reading, struct lines *lines, struct err *err)
{
	const struct form *form = reading->form;
	struct parse *parse = &reading->parse;

	if (form->begin_file)
		form->begin_file(parse, reading->state);
	if ((form->syntax == SYNTAX_LINES ? feed_lines : feed_documents)(reading, lines, err) < 0)
		return -1;
	if (lines_cut_count(lines) > 0)
		parse_warn(parse, "lines cut at 1 MiB: %zu", lines_cut_count(lines));
	if (form->finish && parse->error.kind == ERR_NONE)
		form->finish(parse, reading->state);
	if (parse->error.kind == ERR_NONE)
		return 0;
	*err = parse->error;
	return -1;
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
build_runs(struct arena *arena, struct reading *reading, struct log *log, struct err *err)
{
	VEC_EACH(draft, &reading->parse.drafts) {
		struct run *run;

		if ((*draft)->dropped)
			continue;
		run = run_new(arena, reading->format->name);
		run->key_version = reading->format->key_version;
		if (build_run(arena, *draft, run, err) < 0)
			return -1;
		*VEC_PUSH(arena, &log->runs) = run;
	}
	if (!shows_anything(log))
		return err_set(err, ERR_INVALID,
		               "it looks like %s output, but holds no steps%s%s; check that it is "
		               "the whole log of a deployment",
		               reading->format->name, reading->parse.warnings.count ? ": " : "",
		               reading->parse.warnings.count ? reading->parse.warnings.items[0]
		                                             : "");
	return 0;
}

int
log_read_source(struct arena *arena, const char *name, struct source source,
                const struct log_options *options, struct log *log, struct err *err)
{
	struct reading reading = {.parse = {.arena = arena_open(), .file = name}, .source = source};
	struct lines *lines = lines_open((struct source){read_and_digest, &reading});
	int result = 0;
	XXH128_hash_t digest;

	*log = (struct log){0};
	reading.digest = must_have(XXH3_createState());
	XXH3_128bits_reset(reading.digest);
	if (choose_form(&reading, lines, options->format, err) < 0 ||
	    feed(&reading, lines, err) < 0 || build_runs(arena, &reading, log, err) < 0)
		result = err_wrap(err, "cannot read '%s'", name);
	digest = XXH3_128bits_digest(reading.digest);
	log->digest[0] = digest.high64;
	log->digest[1] = digest.low64;
	XXH3_freeState(reading.digest);
	lines_close(lines);
	arena_close(reading.parse.arena);
	return result;
}

int
log_read_path(struct arena *arena, const char *path, const struct log_options *options,
              struct log *log, struct err *err)
{
	bool is_stdin = strcmp(path, "-") == 0;
	int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
	int result;

	if (fd < 0)
		return err_set(err, errno == ENOENT ? ERR_NOT_FOUND : ERR_INVALID,
		               "cannot open '%s': %s; check the path", path, strerror(errno));
	result = log_read_source(arena, is_stdin ? "standard input" : path, source_from_fd(&fd),
	                         options, log, err);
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
