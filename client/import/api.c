#include "client/import/api.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/output.h"
#include "parsers/log.h"

/* GitHub's quota is by the hour. */
#define LONGEST_WAIT (HOUR + MINUTE)

enum {
	MOST_TRIES = 5,
	MOST_PAGES = 10000,
	HTTP_FORBIDDEN = 403,
	HTTP_NOT_FOUND = 404,
	HTTP_GONE = 410,
	HTTP_TOO_MANY_REQUESTS = 429,
	HTTP_FIRST_FAULT = 500,
};

struct api_answer {
	bool ok;
	int64_t status; /* 0 if the server was not reached */
	bool has_next_page;
	bool quota_spent;
	msec retry_after;
	msec quota_renewed_at;
	char complaint[400]; /* the start of the client's standard error */
};

static volatile sig_atomic_t interrupted;

static void
note_interruption(int number)
{
	interrupted = 1;
}

int
api_open(struct arena *arena, struct api *api, const char *program, struct err *err)
{
	const char *temporary = str_of(getenv("TMPDIR")).len > 0 ? getenv("TMPDIR") : "/tmp";
	struct sigaction action = {.sa_handler = note_interruption,
	                           .sa_flags = (int)SA_RESETHAND | SA_RESTART};

	*api = (struct api){program, mkdtemp(arena_printf(arena, "%s/lapwing-XXXXXX", temporary))};
	if (!api->folder)
		return err_set(err, ERR_INVALID, "cannot make a folder in '%s': %s; set TMPDIR",
		               temporary, strerror(errno));
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	/* The answers are for a program, whatever the user likes to see. */
	unsetenv("GH_FORCE_TTY");
	unsetenv("CLICOLOR_FORCE");
	return 0;
}

void
api_empty_folder(const struct api *api)
{
	DIR *folder = opendir(api->folder);

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));)
		unlinkat(dirfd(folder), entry->d_name, 0);
	closedir(folder);
}

void
api_close(const struct api *api)
{
	api_empty_folder(api);
	rmdir(api->folder);
}

static void
read_header(struct api_answer *answer, struct str value)
{
	struct str name;
	int64_t number;

	if (!str_take_until(&value, ":", &name))
		return;
	value = str_trim(value);
	if (str_is_nocase(name, "link"))
		answer->has_next_page |= str_has(value, "rel=\"next\"");
	if (!str_take_number(&value, &number) || number > MSEC_LONGEST / SECOND)
		return;
	if (!str_take(&name, "X-"))
		str_take(&name, "x-");
	if (str_is_nocase(name, "next-page"))
		answer->has_next_page = true;
	else if (str_is_nocase(name, "retry-after"))
		answer->retry_after = number * SECOND;
	else if (str_is_nocase(name, "ratelimit-reset"))
		answer->quota_renewed_at = number * SECOND;
	else if (str_is_nocase(name, "ratelimit-remaining"))
		answer->quota_spent = number == 0;
}

/* With --include, the clients print the status, the headers and an empty line before the body. */
static void
read_head(FILE *from, struct api_answer *answer)
{
	char *line = NULL;
	size_t room = 0;

	while (getline(&line, &room, from) > 0 && !strchr("\r\n", line[0])) {
		struct str text = str_of(line);

		if (str_take(&text, "HTTP/")) {
			str_take_word(&text);
			text = str_trim(text);
			str_take_number(&text, &answer->status);
		} else {
			read_header(answer, text);
		}
	}
	free(line);
}

static int
save_body(FILE *from, const char *file, struct err *err)
{
	FILE *to = fopen(file, "we");
	char block[BUFSIZ];
	uint64_t total = 0;
	bool written = to != NULL;

	while (written && total <= LOG_MOST_UNPACKED && !feof(from) && !ferror(from)) {
		size_t len = fread(block, 1, sizeof(block), from);

		written = fwrite(block, 1, len, to) == len;
		total += len;
	}
	if ((to && fclose(to) != 0) || !written || ferror(from))
		return err_set(err, ERR_INTERNAL, "cannot write '%s': %s", file, strerror(errno));
	if (total > LOG_MOST_UNPACKED)
		return err_set(err, ERR_LIMIT, "an answer has more than %d MiB",
		               (int)(LOG_MOST_UNPACKED / MIB(1)));
	return 0;
}

/* Returns the client's standard output, or NULL with errno set. */
static FILE *
start_client(const struct api *api, struct arena *arena, const char *path, int errors, pid_t *pid)
{
	char *argv[] = {arena_strdup(arena, api->program), "api", "--include",
	                arena_strdup(arena, path), NULL};
	posix_spawn_file_actions_t actions;
	int ends[2], problem;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return NULL;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
	problem = posix_spawnp(pid, api->program, &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	if (problem == 0)
		return must_have(fdopen(ends[0], "r"));
	close(ends[0]);
	errno = problem;
	return NULL;
}

/* Fails only for trouble on this machine. */
static int
ask(const struct api *api, struct arena *arena, const char *path, const char *file,
    struct api_answer *answer, struct err *err)
{
	FILE *errors = tmpfile(), *output;
	int result, status = 0;
	pid_t pid;

	*answer =
		(struct api_answer){.retry_after = MSEC_UNKNOWN, .quota_renewed_at = MSEC_UNKNOWN};
	if (!errors)
		return err_set(err, ERR_INTERNAL, "cannot make a temporary file: %s",
		               strerror(errno));
	output = start_client(api, arena, path, fileno(errors), &pid);
	if (output) {
		read_head(output, answer);
		result = save_body(output, file, err);
		fclose(output);
		answer->ok = waitpid(pid, &status, 0) == pid && status == 0;
		if (pread(fileno(errors), answer->complaint, sizeof(answer->complaint) - 1, 0) > 0)
			answer->complaint[strcspn(answer->complaint, "\n")] = '\0';
	} else {
		result = err_set(err, ERR_INVALID,
		                 "cannot run %s: %s; install it, and sign in with `%s auth login`",
		                 api->program, strerror(errno), api->program);
	}
	fclose(errors);
	return result;
}

static bool
is_rate_limit(const struct api_answer *answer)
{
	return answer->status == HTTP_TOO_MANY_REQUESTS ||
	       (answer->status == HTTP_FORBIDDEN &&
	        (answer->quota_spent || msec_known(answer->retry_after) ||
	         strcasestr(answer->complaint, "rate limit")));
}

/* Unknown if asking again will not help. */
static msec
time_to_wait(const struct api_answer *answer, int tries)
{
	bool limited = is_rate_limit(answer);

	if (tries == MOST_TRIES || (!limited && answer->status < HTTP_FIRST_FAULT))
		return MSEC_UNKNOWN;
	if (msec_known(answer->retry_after))
		return answer->retry_after;
	if (answer->quota_spent && msec_known(answer->quota_renewed_at))
		return MAX(answer->quota_renewed_at - msec_now(), 0) + SECOND;
	return (limited ? MINUTE : SECOND) << (tries - 1);
}

static int
refuse(const struct api *api, const char *path, const struct api_answer *answer, struct err *err)
{
	bool gone = answer->status == HTTP_NOT_FOUND || answer->status == HTTP_GONE;

	return err_set(err, gone ? ERR_NOT_FOUND : ERR_UNAVAILABLE, "`%s api %s` failed%s%s%s",
	               api->program, path, is_rate_limit(answer) ? " at the rate limit" : "",
	               answer->complaint[0] ? ": " : "", answer->complaint);
}

static int
fetch(const struct api *api, struct arena *arena, const char *path, const char *file,
      struct api_answer *answer, struct err *err)
{
	for (int tries = 1; !interrupted; tries++) {
		msec wait;

		if (ask(api, arena, path, file, answer, err) < 0)
			return -1;
		if (answer->ok)
			return 0;
		unlink(file);
		if (interrupted)
			break;
		wait = time_to_wait(answer, tries);
		if (!msec_known(wait) || wait > LONGEST_WAIT)
			return refuse(api, path, answer, err);
		output_notice("%s; waiting %s",
		              is_rate_limit(answer) ? "the API's rate limit is reached"
		                                    : "the API has a fault",
		              msec_format(wait).text);
		/* In seconds, as a signal that comes just before a sleep does not end it. */
		for (; wait > 0 && !interrupted; wait -= SECOND)
			sleep(1);
	}
	return err_set(err, ERR_UNAVAILABLE, "interrupted");
}

int
api_save(const struct api *api, struct arena *arena, const char *path, const char *name,
         struct err *err)
{
	struct api_answer answer;

	return fetch(api, arena, path, arena_printf(arena, "%s/%s", api->folder, name), &answer,
	             err);
}

struct page_reader {
	struct arena *arena;
	const struct api_list *list;
	struct fields fields;
	size_t records;
	bool begun; /* a document has */
	bool enough;
};

static bool
read_node(void *context, const struct node *node)
{
	struct page_reader *reader = context;
	const struct api_list *list = reader->list;

	reader->begun = true;
	if (fields_read(reader->arena, &reader->fields, list->table, node)) {
		reader->records++;
		reader->enough = list->take && !list->take(list->context, reader->fields.of);
	}
	return !reader->enough;
}

static int
read_page(struct page_reader *reader, const char *file, struct err *err)
{
	int fd = open(file, O_RDONLY | O_CLOEXEC), result;
	struct document_damage damage = {0};
	struct lines *lines;

	if (fd < 0)
		return err_set(err, ERR_INTERNAL, "cannot open '%s': %s", file, strerror(errno));
	lines = lines_open(source_from_fd(&fd));
	result = document_read_json(lines, (struct node_handler){read_node, reader}, &damage, err);
	lines_close(lines);
	close(fd);
	if (result == 0 && (damage.line || !reader->begun))
		return err_set(err, ERR_UNAVAILABLE, "the answer to %s is cut off, or is not JSON",
		               reader->list->path);
	return result;
}

int
api_list(const struct api *api, struct arena *arena, struct api_list list, struct err *err)
{
	for (int page = 1; page <= MOST_PAGES; page++) {
		const char *path = arena_printf(arena, "%s%cper_page=100&page=%d", list.path,
		                                strchr(list.path, '?') ? '&' : '?', page);
		const char *file = arena_printf(arena, "%s/%s-%d.json", api->folder,
		                                list.name ? list.name : "page", page);
		struct page_reader reader = {arena, &list};
		struct api_answer answer;

		if (fetch(api, arena, path, file, &answer, err) < 0 ||
		    read_page(&reader, file, err) < 0)
			return -1;
		if (!list.name || reader.records == 0)
			unlink(file);
		if (reader.enough || reader.records == 0 || !answer.has_next_page)
			return 0;
	}
	return err_set(err, ERR_LIMIT, "%s has more than %d pages", list.path, MOST_PAGES);
}
