#include "parsers/formats/script/marks.h"

#include <xxhash.h>

#include "parsers/formats/script/command_key.h"
#include "parsers/nest/key.h"
#include "parsers/secrets/redact.h"

#define NAME_LETTERS LOWER "ABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "_"

enum {
	MOST_PREFIX_WORDS = 4
};

static const struct {
	const char *word;
	enum mark_kind kind;
} builtins[] = {
	{"cd", MARK_CD},        {"pushd", MARK_CD},      {"popd", MARK_CD},
	{"for", MARK_LOOP},     {"source", MARK_SOURCE}, {".", MARK_SOURCE},
	{"trap", MARK_TRAP},    {"true", MARK_EXCUSE},   {":", MARK_EXCUSE},
	{"exit", MARK_EXIT},    {"echo", MARK_END},      {"printf", MARK_END},
	{"export", MARK_END},   {"local", MARK_END},     {"declare", MARK_END},
	{"readonly", MARK_END}, {"typeset", MARK_END},   {"unset", MARK_END},
	{"set", MARK_END},      {"shopt", MARK_END},     {"shift", MARK_END},
	{"return", MARK_END},   {"break", MARK_END},     {"continue", MARK_END},
	{"case", MARK_END},     {"test", MARK_END},      {"'['", MARK_END},
	{"[", MARK_END},        {"[[", MARK_END},        {"((", MARK_END},
	{"let", MARK_END},      {"false", MARK_END},     {"read", MARK_END},
	{"mapfile", MARK_END},  {"getopts", MARK_END},   {"umask", MARK_END},
	{"eval", MARK_END},     {"pwd", MARK_END},       {"dirname", MARK_END},
	{"basename", MARK_END}, {"date", MARK_END},      {"mktemp", MARK_END},
	{"which", MARK_END},    {"type", MARK_END},
};

/* Diffs, plans and package managers begin lines with "+ " too. */
static bool
is_program(struct str word)
{
	struct str name = word;
	bool has_folder = str_take_last(&word, "/", &name);

	if (name.len == 0 || !str_only(name, NAME_LETTERS ".-+"))
		return false;
	if (has_folder)
		return word.len == 0 || str_only(word, NAME_LETTERS ".-+/~@");
	return str_only(str_first(name, 1), LOWER "_") &&
	       (!str_has(name, ".") || str_ends(name, ".sh") || str_ends(name, ".py") ||
	        str_starts(name, "python"));
}

static const char *
relative_folder(struct arena *arena, struct str arguments)
{
	struct str folder = str_take_word(&arguments);

	str_take(&folder, "./");
	while (str_take(&folder, "../"))
		continue;
	str_take_suffix(&folder, "/");
	return !str_starts(folder, "/") && !str_starts(folder, ".") && is_steady_word(folder)
	               ? arena_str(arena, folder)
	               : NULL;
}

static void
read_builtin(struct arena *arena, struct str arguments, struct mark *mark)
{
	struct str word;

	if (mark->kind == MARK_CD) {
		mark->key = relative_folder(arena, arguments);
	} else if (mark->kind == MARK_TRAP) {
		word = str_take_word(&arguments);
		str_take(&word, "'");
		str_take_suffix(&word, "'");
		str_take_suffix(&word, ";");
		mark->key = arena_str(arena, str_first(word, KEY_MAX_BYTES));
	} else if (mark->kind == MARK_EXIT) {
		word = str_take_word(&arguments);
		mark->status = str_take_number(&word, &mark->status) ? mark->status : -1;
		/* A trace has no comments. */
		mark->is_added = str_starts(str_take_word(&arguments), "#");
	}
}

static bool
is_version(struct str word)
{
	int64_t part;

	return str_take_number(&word, &part) && str_take(&word, ".") &&
	       str_take_number(&word, &part) && str_take(&word, ".");
}

/* None of these ends within an instant, so what is echoed just after one feeds it. */
static bool
reads_pipe(struct str command)
{
	static const char *const clients[] = {"aws",    "az",   "docker",  "gcloud",
	                                      "gsutil", "helm", "kubectl", "oc"};

	return str_index(command_program(command), clients, COUNT_OF(clients)) >= 0 &&
	       (str_has(command, " - ") || str_ends(command, " -") || str_has(command, "-stdin"));
}

/* Bash shows a quote inside quotes as '\''. */
void
mark_read_quoted(struct mark *mark, struct str text)
{
	for (size_t i = 0; i < text.len; i++) {
		if (text.data[i] == '\\' && !mark->in_quotes)
			i++;
		else if (text.data[i] == '\'')
			mark->in_quotes = !mark->in_quotes;
	}
}

static bool
read_command(struct arena *arena, struct str text, struct mark *mark)
{
	struct str command = command_without_preamble(text), rest = command,
		   word = str_take_word(&rest);

	mark->rank = RANK_COMMAND;
	mark->kind = command.len == 0 ? MARK_END : MARK_STEP;
	for (size_t i = 0; i < COUNT_OF(builtins); i++) {
		if (str_is(word, builtins[i].word))
			mark->kind = builtins[i].kind;
	}
	if (mark->kind == MARK_STEP && (!is_program(word) || str_starts(str_trim_left(rest), "= ")))
		return false;
	if (arena && mark->kind == MARK_STEP) {
		mark->key = command_key(arena, command);
		mark->program = arena_str(arena, command_program(command));
		mark->reads_pipe = reads_pipe(command);
		mark->may_be_package = is_version(str_take_word(&rest));
	} else if (arena) {
		read_builtin(arena, rest, mark);
		mark->leaves_line_open = (str_is(word, "printf") && !str_has(rest, "\\n")) ||
		                         str_starts(command, "echo -n");
		/* Other shells quote nothing, so there an apostrophe is none. */
		if (mark->depth > 0 && (str_has(text, " '") || str_has(text, "='")))
			mark_read_quoted(mark, text);
	}
	return text.len > 0;
}

/* Packer and Vagrant write "==> MACHINE: TEXT", and tail writes "==> FILE <==". */
static bool
read_name(struct arena *arena, struct str name, enum mark_rank rank, struct mark *mark)
{
	struct str rest = name = str_trim(name);

	if (name.len == 0 || (rank == RANK_HEADING &&
	                      (str_ends(str_take_word(&rest), ":") || str_ends(name, "<=="))))
		return false;
	mark->rank = rank;
	if (arena)
		mark->key =
			key_of_name(arena, str_of(redact_text(arena, name, TEXT_MAX_BYTES))).data;
	return true;
}

/* What a PS4 adds: "a.sh:7:", "(a.sh:7):", "[12:00:01]", "7:", "main():", or zsh's "a.sh:7>". */
static bool
names_place(struct str word)
{
	struct str rest = word, last;

	if (str_ends(word, "():"))
		return true;
	while (rest.len > 0 && str_only(str_skip(rest, rest.len - 1), ":>])"))
		rest.len--;
	last = rest;
	if (!str_take_last(&rest, ":", &last) && rest.len == word.len)
		return false;
	return last.len > 0 && str_only(last, DIGITS) && !str_has(word, "=") &&
	       !str_has(word, "://");
}

/* Bash repeats the "+" in a substitution or trap. */
static bool
take_trace_prefix(struct str *text, uint32_t *depth)
{
	struct stamp ignored;
	bool parted;

	while (str_take(text, "+"))
		++*depth;
	parted = *depth > 0 && str_take(text, " ");
	for (size_t words = 0; *depth > 0 && words < MOST_PREFIX_WORDS; words++) {
		struct str rest = *text;

		if (stamp_take(&rest, &ignored))
			str_take(&rest, ":");
		else if (str_starts(rest, " ") || !names_place(str_take_word(&rest)))
			break;
		*text = str_trim_left(rest);
		parted = true;
	}
	return parted;
}

static bool
read_text(struct arena *arena, struct str text, struct mark *mark)
{
	if (str_take(&text, "::group::") || str_take(&text, "##[group]"))
		return read_name(arena, text, RANK_GROUP, mark);
	if (str_is(text, "::endgroup::") || str_is(text, "##[endgroup]")) {
		mark->kind = MARK_END;
		return true;
	}
	if (str_take(&text, "==> "))
		return read_name(arena, text, RANK_HEADING, mark);
	return (str_take(&text, "$ ") || take_trace_prefix(&text, &mark->depth)) &&
	       !str_starts(text, " ") && read_command(arena, text, mark);
}

bool
mark_read(struct arena *arena, const struct line *line, struct mark *mark)
{
	struct str steady;

	*mark = (struct mark){.stamp = line->outer,
	                      .until = line->outer,
	                      .line = line->number,
	                      .last_line = line->number};
	if (line->unterminated || !read_text(arena, line->indented, mark))
		return false;
	if (arena) {
		steady = mark->kind == MARK_STEP ? str_of(mark->key)
		                                 : key_of_name(arena, line->text);
		mark->likeness = XXH3_64bits(steady.data, steady.len);
	}
	return true;
}
