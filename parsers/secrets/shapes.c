/* Secrets that their own shape gives away. */
#include "parsers/secrets/find.h"

#define NOTHING ((struct str){0})

enum {
	TOKEN_MIN_BYTES = 20,
	RANDOM_MIN_BYTES = 20,
	RANDOM_ONE_CASE_MIN_BYTES = 28,
	/* These two keep the work for each word constant. */
	RANDOM_JUDGED_BYTES = 128,
	USER_INFO_MAX_BYTES = 256,
	/* A longer user in a URL is likely to be a token. */
	USER_MAX_BYTES = 19,
};

static const struct token_shape {
	const char *prefix;
	size_t least;      /* characters after the prefix */
	const char *extra; /* what they may be beside letters and digits */
} token_shapes[] = {
	/* AWS */
	{"AKIA", 16, ""},
	{"ASIA", 16, ""},
	/* GitHub and GitLab */
	{"ghp_", 30, ""},
	{"gho_", 30, ""},
	{"ghu_", 30, ""},
	{"ghs_", 30, ""},
	{"ghr_", 30, ""},
	{"github_pat_", 30, "_"},
	{"glpat-", 20, "_-."},
	{"glrt-", 20, "_-."},
	{"gldt-", 20, "_-."},
	{"glptt-", 20, "_-."},
	/* Slack */
	{"xoxb-", 20, "-"},
	{"xoxp-", 20, "-"},
	{"xoxa-", 20, "-"},
	{"xapp-", 20, "-"},
	{"hooks.slack.com/services/", 20, "/"},
	/* Google, Vault, OpenShift, Keystone, Stripe, npm, Docker Hub */
	{"AIza", 35, "_-"},
	{"ya29.", 30, "_-."},
	{"hvs.", 24, "_-"},
	{"sha256~", 40, "_-"},
	{"gAAAAA", 40, "_-="},
	{"sk_live_", 20, ""},
	{"npm_", 36, ""},
	{"dckr_pat_", 20, "_-"},
	/* Others that say what they are */
	{"glcbt-", 20, "_-."},
	{"hvb.", 24, "_-"},
	{"atlasv1.", 40, "_-"},
	{"pul-", 40, ""},
	{"dop_v1_", 40, ""},
	{"pypi-AgE", 40, "_-"},
	{"SG.", 60, "_-."},
	{"sk-proj-", 30, "_-"},
	{"sk-ant-", 30, "_-"},
	{"sk_test_", 20, ""},
	{"rk_live_", 20, ""},
	{"shpat_", 30, ""},
	{"AGE-SECRET-KEY-", 40, ""},
	/* A JWT, or other JSON in base64 such as a pull secret */
	{"eyJ", 30, "_-.+/="},
};

static bool
is_vowel(char c)
{
	return is_one_of(c, "aeiouyAEIOUY");
}

bool
reads_as_words(struct str text)
{
	size_t in_words = 0;

	/* Generated names often end in a short hash. */
	if (text.len > 8 && str_only(str_skip(text, text.len - 8), "0123456789ABCDEF"))
		text.len -= 8;

	for (size_t at = 0, len; at < text.len; at += len) {
		size_t vowels = is_vowel(text.data[at]);

		if (!is_lower(text.data[at]) && !is_upper(text.data[at])) {
			len = 1;
			continue;
		}
		for (len = 1; at + len < text.len && is_lower(text.data[at + len]); len++)
			vowels += is_vowel(text.data[at + len]);
		if (len >= (is_upper(text.data[at]) ? 3 : 4) && vowels * 4 >= len)
			in_words += len;
	}
	return in_words * 2 >= text.len;
}

/* How often neighbours are of the two kinds, in either order. */
static size_t
count_switches(struct str text, bool (*one)(char), bool (*other)(char))
{
	size_t count = 0;

	for (size_t i = 1; i < text.len; i++) {
		char a = text.data[i - 1], b = text.data[i];

		count += (one(a) && other(b)) || (other(a) && one(b));
	}
	return count;
}

static bool
is_letter(char c)
{
	return is_lower(c) || is_upper(c);
}

static struct str
private_key_at(struct place at)
{
	struct str rest = at.rest, label, body;

	if (!str_take(&rest, "BEGIN ") || !str_ends(at.before, "-----"))
		return NOTHING;
	label = str_first(rest, 40);
	if (!str_take_until(&label, "-----", &body))
		return NOTHING;
	rest = str_skip(rest, body.len + strlen("-----"));
	return str_take_until(&rest, "-----END ", &body) ? body : rest;
}

/* Four groups of five, as the OpenShift installer makes them. */
static struct str
kubeadmin_password_at(struct str text)
{
	struct str password = run_at(str_first(text, 24), "-");

	if (password.len != 23)
		return NOTHING;
	for (size_t i = 0; i < password.len; i++) {
		if ((password.data[i] == '-') != (i % 6 == 5))
			return NOTHING;
	}
	return count_switches(password, is_lower, is_upper) >= 2 && !reads_as_words(password)
	               ? password
	               : NOTHING;
}

struct str
find_token(struct place at)
{
	struct str secret = private_key_at(at);

	/* Every word of every key comes here, and few are long enough for the table. */
	if (secret.len > 0 || at.rest.len < TOKEN_MIN_BYTES)
		return secret;
	if (at.rest.data[5] == '-')
		secret = kubeadmin_password_at(at.rest);
	for (size_t i = 0; secret.len == 0 && i < COUNT_OF(token_shapes); i++) {
		const struct token_shape *shape = &token_shapes[i];
		struct str body = at.rest;

		if (at.rest.data[0] != shape->prefix[0] || !str_take(&body, shape->prefix))
			continue;
		body = without_trailing(run_at(body, shape->extra), ".");
		if (body.len >= shape->least)
			secret = str_first(at.rest, strlen(shape->prefix) + body.len);
	}
	return secret;
}

/* Oracle's user/PASSWORD@host, after its driver's name or one of its programs. */
static struct str
oracle_password_at(struct place at)
{
	struct str rest = str_skip(at.rest, run_at(at.rest, "_").len), password;
	struct str before = str_skip(at.before, at.before.len - MIN(at.before.len, 32));

	if (!str_take(&rest, "/") || str_has(before, "@") ||
	    !(str_has(before, "jdbc:oracle:") || str_has(before, "sqlplus ") ||
	      str_has(before, "pdp ")))
		return NOTHING;
	rest = text_until(rest, "");
	return str_take_until(&rest, "@", &password) ? password : text_until(rest, "\"'");
}

/* JSON may escape the slashes. */
static bool
take_scheme_mark(struct str *text)
{
	return str_take(text, "://") || str_take(text, ":\\/\\/") || str_take(text, ":\\\\/\\\\/");
}

struct str
find_url_password(struct place at)
{
	struct str scheme = word_at(at.rest), rest = str_skip(at.rest, scheme.len);
	struct str info, host, user, port;
	bool has_scheme = take_scheme_mark(&rest);

	if (str_take(&rest, "%3A%2F%2F")) {
		info = text_until(str_first(rest, USER_INFO_MAX_BYTES), "&\"'");
		return str_take_last(&info, "%40", &host) && str_take_until(&info, "%3A", &user)
		               ? info
		               : NOTHING;
	}
	/* Go's database drivers write user:password@tcp(host). */
	if (!has_scheme && !str_starts(rest, ":"))
		return oracle_password_at(at);
	info = text_until(str_first(has_scheme ? rest : at.rest, USER_INFO_MAX_BYTES), "\"<>");
	if (str_has(text_until(info, "/"), "@"))
		info = text_until(info, "/");
	if (!str_take_last(&info, "@", &host) || (!has_scheme && !str_starts(host, "tcp(")))
		return NOTHING;
	user = text_until(info, ":");
	port = text_until(str_skip(info, user.len + 1), "/");
	/* A password may hold a slash, but host:5000/image@digest holds no password. */
	if (str_has(user, "/") || str_starts(user, "[") || str_starts(info, "$") ||
	    (str_has(info, "/") && str_only(port, "0123456789")))
		return NOTHING;
	/* On the web, a user with no password is a token. */
	if (user.len > USER_MAX_BYTES || (user.len == info.len && str_starts(scheme, "http")))
		return info;
	return str_skip(info, user.len + 1);
}

static bool
is_called_public(struct str before)
{
	static const char *const terms[] = {"id",        "uid",      "uuid",   "sha256",
	                                    "sha512",    "sha1",     "digest", "hash",
	                                    "commit",    "revision", "tenant", "checksum",
	                                    "container", "sandbox",  "project"};
	struct str name = without_trailing(before, " :=\"'\\([-/");

	for (size_t i = 0; i < COUNT_OF(terms); i++) {
		if (ends_in_term(name, terms[i]))
			return true;
	}
	return false;
}

static bool
is_random_mixed_case(struct str text)
{
	return text.len >= RANDOM_MIN_BYTES &&
	       count_switches(text, is_lower, is_upper) * 7 >= text.len && !reads_as_words(text);
}

static bool
is_random_word(struct str before, struct str word)
{
	/* Hexadecimal inside a path or a name is a tenant, a layer or a rendered configuration. */
	if (str_only(word, "0123456789abcdef") && without_trailing(before, "/-_").len < before.len)
		return false;
	return is_random_mixed_case(word) ||
	       (word.len >= RANDOM_ONE_CASE_MIN_BYTES &&
	        count_switches(word, is_letter, is_digit) * 8 >= word.len && !reads_as_words(word));
}

struct str
find_random_text(struct place at)
{
	struct str judged = str_first(at.rest, RANDOM_JUDGED_BYTES);
	struct str word = word_at(judged), base64 = run_at(judged, "+/_-");
	/* An ordinary word in front, as in path/to/SECRET, stays. */
	bool whole =
		!(word.len >= 4 && str_only(str_skip(word, 1), "abcdefghijklmnopqrstuvwxyz")) &&
		is_random_mixed_case(base64);

	if ((!whole && !is_random_word(at.before, word)) || is_called_public(at.before))
		return NOTHING;
	return whole ? run_at(at.rest, "+/_-=") : word_at(at.rest);
}

struct str
find_mixed_random_text(struct place at)
{
	/* An argument or a value; not a part of a resource's name, nor an instance's key. */
	bool stands_alone = without_trailing(at.before, " ='\"").len < at.before.len &&
	                    !str_ends(at.before, "[\"") && !str_ends(at.before, "/ ");
	struct str found = stands_alone ? find_random_text(at) : NOTHING;

	return count_switches(found, is_lower, is_upper) > 0 ? found : NOTHING;
}
