/*
 * The shell has expanded every variable, so any word may be a commit, a temporary file or a
 * password. Nothing tells them apart for certain, so a word is kept only if it looks chosen:
 *     ansible-playbook -i hosts.ini site.yml -e release=ec327e3 --vault-password-file /tmp/x
 *     ansible-playbook -i hosts.ini site.yml
 */
#include "parsers/formats/script/command_key.h"

#include "core/base/buffer.h"
#include "core/model/run.h"
#include "parsers/nest/key.h"
#include "parsers/secrets/redact.h"

enum {
	MOST_WORDS = 6,
	LONGEST_PART = 20,
	SHORTEST_HASH = 7,
};

/* Takes a word with its quotes, which may hold blanks. */
static struct str
take_shell_word(struct str *s)
{
	struct str word = *s = str_trim_left(*s);
	char quote = 0;
	size_t len = 0;

	for (; len < s->len && (quote || !is_blank(s->data[len])); len++) {
		char c = s->data[len];

		if (c == '\\' && quote != '\'' && len + 1 < s->len)
			len++;
		else if (c == quote)
			quote = 0;
		else if (!quote && (c == '\'' || c == '"'))
			quote = c;
	}
	*s = str_skip(*s, len);
	return str_first(word, len);
}

static bool
is_assignment(struct str word)
{
	struct str name;

	return str_take_until(&word, "=", &name) && name.len > 0 &&
	       str_only(name, LOWER "ABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "_+[]");
}

struct str
command_without_preamble(struct str command)
{
	static const char *const wrappers[] = {"sudo",  "env",     "exec",    "time",  "nice",
	                                       "nohup", "command", "timeout", "stdbuf"};
	bool wrapped = false;

	for (struct str rest = command;; command = rest) {
		struct str word = take_shell_word(&rest);

		if (str_index(word, wrappers, COUNT_OF(wrappers)) >= 0)
			wrapped = true;
		else if (wrapped && str_is(word, "-u"))
			take_shell_word(&rest);
		else if (wrapped && str_is(word, "-v"))
			return (struct str){0};
		else if (!is_assignment(word) && !(wrapped && word.len > 0 &&
		                                   (word.data[0] == '-' || is_digit(word.data[0]))))
			return str_trim_left(command);
	}
}

struct str
command_program(struct str command)
{
	struct str path = take_shell_word(&command), name = path;

	str_take_last(&path, "/", &name);
	return name;
}

/* Letters; a digit alone, as in "eu-west-1"; or one in a short name, as in "s3" and "k8s". */
static bool
is_steady_part(struct str part)
{
	size_t digits = 0;

	for (size_t i = 0; i < part.len; i++)
		digits += is_digit(part.data[i]);
	if (part.len > LONGEST_PART || !str_only(part, LOWER DIGITS) ||
	    (part.len >= SHORTEST_HASH && str_only(part, "abcdef")))
		return false;
	return digits == 0 || (digits == 1 && part.len <= 4 && part.data[0] != 'v');
}

bool
is_steady_word(struct str word)
{
	size_t start = 0;

	if (word.len == 0 || is_digit(word.data[0]) || word.data[0] == '-' || str_has(word, "tmp"))
		return false;
	for (size_t i = 0; i <= word.len; i++) {
		struct str part = {word.data + start, i - start};

		if (i < word.len && !str_only((struct str){word.data + i, 1}, "-_./"))
			continue;
		if ((part.len > 0 && !is_steady_part(part)) ||
		    (start > 0 && word.data[start - 1] == '.' && part.len > 0 &&
		     is_digit(part.data[0])))
			return false;
		start = i + 1;
	}
	return true;
}

/* An absolute path begins with the place of the checkout, and a URL's path may be a secret. */
static struct str
steady_form(struct str word)
{
	struct str scheme, host;

	if (word.len > 2 && (word.data[0] == '"' || word.data[0] == '\''))
		word = (struct str){word.data + 1, word.len - 2};
	if (str_take_until(&word, "://", &scheme)) {
		if (str_take_until(&word, "/", &host))
			word = host;
		if (str_take_last(&word, "@", &host))
			word = host;
		if (str_take_until(&word, ":", &host))
			word = host;
	} else if (str_starts(word, "/") && !str_has(word, "tmp") && !str_starts(word, "/dev/")) {
		str_take_last(&word, "/", &host);
		word = host;
	}
	return is_steady_word(word) ? word : (struct str){0};
}

/* The flags and settings whose values tell two like commands apart. */
static bool
names_place(struct str name)
{
	static const char *const names[] = {"C",
	                                    "f",
	                                    "i",
	                                    "l",
	                                    "n",
	                                    "chdir",
	                                    "cluster",
	                                    "context",
	                                    "env",
	                                    "environment",
	                                    "file",
	                                    "inventory",
	                                    "kube-context",
	                                    "limit",
	                                    "namespace",
	                                    "region",
	                                    "stack",
	                                    "stack-name",
	                                    "stage",
	                                    "tags",
	                                    "target",
	                                    "terragrunt-working-dir",
	                                    "var-file",
	                                    "working-dir",
	                                    "workspace"};

	while (str_take(&name, "-"))
		continue;
	return str_index(name, names, COUNT_OF(names)) >= 0;
}

static bool
is_file_name(struct str word)
{
	static const char *const endings[] = {".yml", ".yaml", ".json",  ".sh",
	                                      ".py",  ".sql",  ".tfplan"};

	for (size_t i = 0; i < COUNT_OF(endings); i++) {
		if (str_ends(word, endings[i]))
			return true;
	}
	return false;
}

static bool
hints_at_secret(struct str word)
{
	static const char *const hints[] = {"pass", "secret", "token", "login",
	                                    "auth", "key",    "cred"};

	for (size_t i = 0; i < COUNT_OF(hints); i++) {
		if (str_has(word, hints[i]))
			return true;
	}
	return false;
}

/* `flag` is the word before, if this one may be its value. True if it adds anything. */
static bool
add_word(struct buffer *key, struct str word, struct str flag)
{
	struct str value = word, name = {0};
	bool named = str_take_until(&value, "=", &name);

	if (named && str_is(name, "-var") && !str_take_until(&value, "=", &name))
		return false;
	value = steady_form(value);
	if (value.len == 0 || (named && !names_place(name)))
		return false;
	if (named)
		buffer_printf(key, " %.*s=%.*s", STR_ARG(name), STR_ARG(value));
	else if (names_place(flag))
		buffer_printf(key, " %.*s %.*s", STR_ARG(flag), STR_ARG(value));
	else if (flag.len == 0 || is_file_name(value) || str_has(word, "://"))
		buffer_printf(key, " %.*s", STR_ARG(value));
	else
		return false;
	return true;
}

const char *
command_key(struct arena *arena, struct str command)
{
	struct str rest = command, program = take_shell_word(&rest), flag = {0}, word;
	bool wary = hints_at_secret(command_program(command));
	struct buffer key = {0};
	const char *result;

	if (str_starts(program, "/") || str_starts(program, "~"))
		program = command_program(command);
	/* The name of a temporary script has no lasting part. */
	if (str_starts(program, "tmp.") ||
	    (str_starts(command, "/tmp/") && !is_steady_word(program)))
		program = str_of("(temporary script)");
	buffer_add(&key, key_of_command(arena, program));
	for (size_t words = 1;
	     words < MOST_WORDS && !wary && (word = take_shell_word(&rest)).len > 0;) {
		bool is_flag = str_starts(word, "-") && !str_has(word, "=");

		if (str_only(str_first(word, 1), "|;&<>#"))
			break;
		if (!is_flag && add_word(&key, word, flag)) {
			words++;
			wary = !str_has(word, ".") && hints_at_secret(word);
		}
		flag = is_flag ? word : (struct str){0};
	}
	result = redact_text(arena, buffer_str(&key), KEY_MAX_BYTES / 4);
	buffer_free(&key);
	return result;
}
