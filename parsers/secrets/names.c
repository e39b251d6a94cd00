/* Secrets that the name in front of them gives away. */
#include <ctype.h>

#include "parsers/secrets/find.h"

#define NOTHING ((struct str){0})
#define CLOSERS ",;.:)]}\"'`\\"

enum {
	NAME_MAX_BYTES = 160,
};

enum name_kind {
	NAME_PLAIN,
	NAME_PASSWORD, /* its value may be any word */
	NAME_TOKEN,
	NAME_NOUN,  /* also a kind of thing, which its own name may follow: secret "db" not found */
	NAME_QUERY, /* a secret only in a query string */
};

static const struct {
	const char *term;
	enum name_kind kind;
} names[] = {
	/* The first that fits counts. These two only make a request safe to repeat. */
	{"requesttoken", NAME_PLAIN},  {"idempotencytoken", NAME_PLAIN},
	{"password", NAME_PASSWORD},   {"passwd", NAME_PASSWORD},
	{"passphrase", NAME_PASSWORD}, {"pass", NAME_PASSWORD},
	{"pwd", NAME_PASSWORD},        {"pw", NAME_PASSWORD},
	{"passwords", NAME_NOUN},      {"secretkeybase", NAME_TOKEN},
	{"tokenvalue", NAME_NOUN},     {"secretvalue", NAME_NOUN},
	{"adminkey", NAME_NOUN},       {"identifiedby", NAME_PASSWORD},
	{"token", NAME_TOKEN},         {"bearer", NAME_TOKEN},
	{"apikey", NAME_TOKEN},        {"accesskey", NAME_TOKEN},
	{"secretkey", NAME_TOKEN},     {"accountkey", NAME_TOKEN},
	{"privatekey", NAME_NOUN},     {"sharedkey", NAME_TOKEN},
	{"encryptionkey", NAME_NOUN},  {"masterkey", NAME_NOUN},
	{"licensekey", NAME_TOKEN},    {"authkey", NAME_TOKEN},
	{"keydata", NAME_NOUN},        {"psk", NAME_TOKEN},
	{"secret", NAME_NOUN},         {"secretid", NAME_NOUN},
	{"secretstring", NAME_NOUN},   {"credential", NAME_NOUN},
	{"credentials", NAME_NOUN},    {"creds", NAME_NOUN},
	{"auth", NAME_NOUN},           {"authorization", NAME_NOUN},
	{"cookie", NAME_NOUN},         {"signature", NAME_NOUN},
	{"sig", NAME_QUERY},           {"key", NAME_QUERY},
	{"code", NAME_QUERY},          {"storepass", NAME_PASSWORD},
	{"keypass", NAME_PASSWORD},    {"signingkey", NAME_NOUN},
};

bool
ends_in_term(struct str text, const char *term)
{
	size_t len = strlen(term), at = text.len;

	for (size_t left = len; left > 0; left--) {
		if (left < len && at > 0 && is_one_of(text.data[at - 1], "_- "))
			at--;
		if (at == 0 || tolower((unsigned char)text.data[--at]) != term[left - 1])
			return false;
	}
	/* A short term must be a word of its own: "bypass" and "invalid" are not meant. */
	return len > 4 || at == 0 || !is_alnum(text.data[at - 1]) ||
	       (is_upper(text.data[at]) && !is_upper(text.data[at - 1]));
}

static enum name_kind
kind_of(struct str text)
{
	/* As in password2. */
	text = without_trailing(text, "0123456789");
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (ends_in_term(text, names[i].term))
			return names[i].kind;
	}
	return NAME_PLAIN;
}

static struct str
skip_all(struct str text, const char *set)
{
	while (text.len > 0 && is_one_of(text.data[0], set))
		text = str_skip(text, 1);
	return text;
}

static struct str
skip_space(struct str text)
{
	return skip_all(text, " \t\r\n");
}

/* The quote may be escaped, as in JSON inside JSON, or be Python's u'. */
static bool
take_quoted(struct str text, struct str *value)
{
	struct str open;
	size_t escapes, run = 0;

	if (str_starts(text, "u'") || str_starts(text, "b'"))
		text = str_skip(text, 1);
	open = skip_all(text, "\\");
	escapes = text.len - open.len;
	if (open.len == 0 || !is_one_of(open.data[0], "\"'`"))
		return false;
	*value = str_skip(open, 1);
	for (size_t i = 0; i < value->len; i++) {
		if (value->data[i] == open.data[0] && run % (2 * escapes + 2) == escapes) {
			value->len = i - escapes;
			break;
		}
		run = value->data[i] == '\\' ? run + 1 : 0;
	}
	return true;
}

static bool
is_among(struct str word, const char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (str_is_nocase(word, words[i]))
			return true;
	}
	return false;
}

static bool
is_placeholder(struct str value)
{
	static const char *const words[] = {"true", "false", "null", "none", "nil", "yes", "no"};

	return str_starts(value, "[redacted") || str_starts(value, "(sensitive") ||
	       str_only(value, "*") || is_among(value, words, COUNT_OF(words));
}

static struct str
list_at(struct str text)
{
	struct str rest = text, items;

	return str_take_until(&rest, "]", &items) ? str_first(text, items.len + 1) : text;
}

struct str
value_at(struct str text)
{
	struct str value;

	if (!take_quoted(text, &value)) {
		/* The members of an object are judged by their own names. */
		if (str_starts(text, "{\"") || str_starts(text, "{'") || str_starts(text, "{\\"))
			return NOTHING;
		if (str_starts(text, "[") && take_quoted(str_skip(text, 1), &value))
			return list_at(text);
		value = without_trailing(text_until(text, ""), CLOSERS);
	}
	return is_placeholder(value) ? NOTHING : value;
}

/* Tells "cannot get token: connection refused" from "token: VALUE". */
static bool
sentence_goes_on(struct str text, enum name_kind kind)
{
	static const char *const words[] = {
		"error",        "failed",  "invalid",  "not", "must",     "cannot", "unable",
		"required",     "missing", "the",      "is",  "expired",  "denied", "forbidden",
		"unauthorized", "timeout", "creating", "via", "operation"};
	struct str word = word_at(text), after = str_skip(text, word.len);

	if (without_trailing(text_until(after, ""), CLOSERS).len > 0)
		return false;
	if (is_among(word, words, COUNT_OF(words)))
		return true;
	for (size_t i = 0; i < word.len; i++) {
		if (is_digit(word.data[i]))
			return word.len == 3 && str_only(word, "0123456789"); /* an HTTP status */
	}
	return kind != NAME_PASSWORD && (word.len < 4 || reads_as_words(word)) &&
	       (str_starts(after, " ") || str_starts(after, ":"));
}

static struct str
header_value_at(struct str text)
{
	static const char *const schemes[] = {"bearer", "basic", "token", "negotiate", "macaroon"};
	struct str word = word_at(text), after = str_skip(text, word.len);

	if (!is_among(word, schemes, COUNT_OF(schemes)) || !str_starts(after, " "))
		return NOTHING;
	return value_at(skip_space(after));
}

/* With only a space in front, a value must stand out: by quotes, or by being no word. */
static struct str
loose_value_at(struct str text)
{
	struct str value;
	bool has_digit = false;

	str_take(&text, "is ");
	if (take_quoted(text, &value))
		return value_at(text);
	value = value_at(text);
	for (size_t i = 0; i < value.len; i++)
		has_digit |= is_digit(value.data[i]);
	return value.len >= 6 && has_digit && !str_has(value, "/") ? value : NOTHING;
}

/* The name's start, with any dashes and dots in it. */
static struct str
before_name(struct str text)
{
	size_t least = text.len - MIN(text.len, NAME_MAX_BYTES);

	while (text.len > least &&
	       (is_alnum(text.data[text.len - 1]) || is_one_of(text.data[text.len - 1], "_-.")))
		text.len--;
	return text;
}

/* A name may be a value itself, with its own after it: "name: DB_PASSWORD, value: ...". */
static bool
take_value_label(struct str *text)
{
	struct str rest = skip_all(*text, ", \t\r\n\\\"'"), label = word_at(rest);

	/* What is left of an escaped line end. */
	if (str_is(label, "n"))
		label = word_at(rest = skip_space(str_skip(rest, 1)));
	if (rest.len == text->len || !ends_in_term(label, "value"))
		return false;
	*text = skip_all(str_skip(rest, label.len), "\\\"'");
	return true;
}

/* In the environment's style the telling word may stand anywhere: PASSWORD_PROD, STRIPE_KEY. */
static bool
is_secret_variable(struct str text, struct str outside, struct str rest)
{
	static const char *const telling[] = {"PASSWORD", "PASSWD", "SECRET", "TOKEN", "_KEY"};
	static const char *const harmless[] = {"FILE", "PATH",   "DIR",    "NAME", "ID",
	                                       "IDS",  "URL",    "ARN",    "TTL",  "TYPE",
	                                       "SIZE", "LENGTH", "VERSION"};
	struct str name = str_skip(text, outside.len), last = name;
	bool tells = false;

	if (!str_starts(rest, "=") || !str_only(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") ||
	    str_has(name, "PUBLIC") || str_has(name, "CACHE"))
		return false;
	for (size_t i = 0; i < COUNT_OF(telling); i++)
		tells |= str_has(name, telling[i]);
	str_take_last(&name, "_", &last);
	return tells && str_index(last, harmless, COUNT_OF(harmless)) < 0;
}

static struct str
value_after_separator(struct str text, enum name_kind kind, struct str outside, bool is_flag)
{
	struct str rest = skip_all(text, "\\\"']"), header;
	bool quoted_name = rest.len < text.len;

	/* ['--password', '...'] */
	if (quoted_name && str_starts(rest, ",") && is_flag)
		return value_at(skip_all(rest, ", "));
	quoted_name |= take_value_label(&rest);
	rest = skip_space(rest);
	if (str_take(&rest, "=>") || str_take(&rest, ":=") || str_take(&rest, "= "))
		return value_at(skip_space(rest));
	if (str_take(&rest, "=") || str_take(&rest, "%3D"))
		return value_at(rest);
	/* Colons on both sides make a path, as in an ARN. */
	if (!str_take(&rest, ":") || str_starts(rest, ":") ||
	    (kind == NAME_NOUN && str_ends(outside, ":") && !str_starts(rest, " ")))
		return NOTHING;
	rest = skip_space(rest);
	header = header_value_at(rest);
	if (header.len > 0)
		return header;
	return word_at(rest).len > 0 && !quoted_name && sentence_goes_on(rest, kind)
	               ? NOTHING
	               : value_at(rest);
}

struct str
find_named_value(struct place at)
{
	struct place end = place_after(at, word_at(at.rest).len);
	enum name_kind kind = kind_of(end.before);
	struct str rest = end.rest, outside, value;
	bool is_flag;

	outside = before_name(end.before);
	if (is_secret_variable(end.before, outside, rest))
		return value_at(str_skip(rest, 1));
	if (kind == NAME_PLAIN)
		return NOTHING;
	if ((str_ends(outside, "?") || str_ends(outside, "&") || str_ends(outside, "&amp;") ||
	     str_ends(at.before, "\\")) &&
	    str_take(&rest, "="))
		return text_until(value_at(rest), "&\"'\\");
	if (kind == NAME_QUERY)
		return NOTHING;
	if (str_ends(outside, "<") && str_take(&rest, ">"))
		return text_until(value_at(rest), "<");
	is_flag = end.before.data[outside.len] == '-';
	value = value_after_separator(rest, kind, outside, is_flag);
	if (value.len > 0 || !str_take(&rest, " "))
		return value;
	if (is_flag)
		return str_starts(rest, "-") || sentence_goes_on(rest, NAME_PASSWORD)
		               ? NOTHING
		               : value_at(rest);
	return kind == NAME_NOUN ? NOTHING : loose_value_at(rest);
}

struct str
find_assigned_value(struct place at)
{
	struct str value = find_named_value(at), name = word_at(at.rest), between;

	/* In "--secret id=npm" the value only names one. */
	if (value.len == 0 || str_starts(value, "$") || str_ends(at.before, "--secret "))
		return NOTHING;
	between = (struct str){name.data + name.len, (size_t)(value.data - name.data) - name.len};
	if (str_starts(str_skip(at.before, before_name(at.before).len), "-"))
		return str_is(name, "secret") && str_has(value, "=") ? NOTHING : value;
	return str_has(between, "=") || str_has(between, "\"") || str_has(between, "'") ||
	                       str_is_nocase(name, "authorization") ||
	                       str_is_nocase(name, "bearer") || str_has(at.before, "-H ") ||
	                       str_has(at.before, " set ")
	               ? value
	               : NOTHING;
}
