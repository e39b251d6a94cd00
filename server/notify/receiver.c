/* No error here repeats a value: a secret may have been put under the wrong key. */
#include "server/notify/receiver.h"

#include <ctype.h>
#include <curl/curl.h>
#include <errno.h>
#include <mbedtls/base64.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/config_values.h"
#include "core/model/policy.h"
#include "proto/sha256.h"

enum {
	VALUE_MAX_BYTES = 4096,
	NAME_MAX_BYTES = 64,
};

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define ALERTMANAGER_PATH "/api/v2/alerts"

static const char *const type_names[] = {"webhook", "slack", "alertmanager"};

/* A value that is given as KEY, KEY_file or KEY_env. */
struct secret {
	const struct config_node *node; /* NULL if it is not given */
	struct str value;
};

static int
read_file(struct arena *arena, struct secret *secret, struct err *err)
{
	const struct config_node *node = secret->node;
	char *bytes = arena_alloc(arena, VALUE_MAX_BYTES + 1, 1);
	FILE *file = fopen(config_path(arena, node), "re");
	size_t len = file ? fread(bytes, 1, VALUE_MAX_BYTES + 1, file) : 0;
	int cause = !file || ferror(file) ? errno : 0;

	if (file)
		fclose(file);
	if (cause)
		return config_fail(node, err, "cannot read the '%s': %s", node->name,
		                   strerror(cause));
	secret->value = (struct str){bytes, len};
	return 0;
}

/* Editors and `echo` add these. */
static struct str
without_padding(struct str value)
{
	str_take(&value, "\xEF\xBB\xBF");
	while (value.len > 0 && isspace((unsigned char)value.data[value.len - 1]))
		value.len--;
	return str_trim_left(value);
}

static int
read_secret(struct arena *arena, const struct config_node *map, const char *key,
            struct secret *secret, struct err *err)
{
	const struct config_node *plain = config_find(map, key);
	const struct config_node *file = config_find(map, arena_printf(arena, "%s_file", key));
	const struct config_node *variable = config_find(map, arena_printf(arena, "%s_env", key));
	const struct config_node *node = plain ? plain : file ? file : variable;

	*secret = (struct secret){node};
	if (!node)
		return 0;
	if ((plain != NULL) + (file != NULL) + (variable != NULL) > 1)
		return config_fail(node, err, "give only one of '%s', '%s_file' and '%s_env'", key,
		                   key, key);
	if (str_of(node->text).len == 0)
		return config_fail(node, err, "'%s' needs a plain value", node->name);
	secret->value = str_of(variable ? getenv(node->text) : node->text);
	if (!secret->value.data)
		return config_fail(node, err, "the variable that '%s' names is not set",
		                   node->name);
	if (file && read_file(arena, secret, err) < 0)
		return -1;
	if (secret->value.len > VALUE_MAX_BYTES)
		return config_fail(node, err, "the %s is longer than %d bytes", key,
		                   VALUE_MAX_BYTES);
	secret->value = without_padding(secret->value);
	return 0;
}

static bool
is_web_url(struct arena *arena, struct str text)
{
	const char *url = arena_str(arena, text);
	CURLU *parsed = must_have(curl_url());
	bool valid = (str_starts(text, "http://") || str_starts(text, "https://")) &&
	             strlen(url) == text.len &&
	             curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK;

	curl_url_cleanup(parsed);
	return valid;
}

/* A URL that a path will be added to. */
static int
read_base_url(struct arena *arena, const struct config_node *node, struct str url,
              const char **base, struct err *err)
{
	if (!is_web_url(arena, url) || strpbrk(arena_str(arena, url), "?#|<> "))
		return config_fail(node, err,
		                   "'%s' must give an http:// or https:// address with no query",
		                   node->name);
	str_take_suffix(&url, "/");
	str_take_suffix(&url, ALERTMANAGER_PATH);
	*base = arena_str(arena, url);
	return 0;
}

static const char *
default_name(struct arena *arena, enum receiver_type type, const char *written)
{
	return arena_printf(arena, "%s-%s", type_names[type], sha256_hex(arena, written, 4));
}

static int
read_url(struct arena *arena, const struct config_node *map, struct receiver *receiver,
         struct err *err)
{
	struct secret url;

	if (read_secret(arena, map, "url", &url, err) < 0)
		return -1;
	if (!url.node)
		return config_fail(map, err, "a receiver needs 'url', 'url_file' or 'url_env'");
	receiver->name = default_name(arena, receiver->type, url.node->text);
	if (receiver->type == RECEIVER_ALERTMANAGER) {
		if (read_base_url(arena, url.node, url.value, &receiver->url, err) < 0)
			return -1;
		receiver->url = arena_printf(arena, "%s" ALERTMANAGER_PATH, receiver->url);
		return 0;
	}
	if (!is_web_url(arena, url.value))
		return config_fail(url.node, err, "'%s' must give an http:// or https:// address",
		                   url.node->name);
	receiver->url = arena_str(arena, url.value);
	return 0;
}

static int
read_key(struct arena *arena, const struct config_node *map, struct receiver *receiver,
         struct err *err)
{
	struct secret secret;
	unsigned char *key;
	size_t len = 0;

	if (read_secret(arena, map, "secret", &secret, err) < 0)
		return -1;
	if (!secret.node)
		return 0;
	if (receiver->type != RECEIVER_WEBHOOK)
		return config_fail(secret.node, err, "only a webhook is signed with a secret");
	key = arena_alloc(arena, secret.value.len + 1, 1);
	/* mbedtls would drop the last bytes of base64 that has lost its padding. */
	if (!str_take(&secret.value, "whsec_") || secret.value.len % 4 != 0 ||
	    !str_only(secret.value, ALPHANUMERIC "+/=") ||
	    mbedtls_base64_decode(key, secret.value.len, &len,
	                          (const unsigned char *)secret.value.data, secret.value.len) != 0)
		return config_fail(secret.node, err,
		                   "a secret is 'whsec_' and then base64; make one with "
		                   "`echo whsec_$(openssl rand -base64 32)`");
	receiver->key = (struct str){(const char *)key, len};
	return 0;
}

static int
read_name(const struct config_node *map, struct receiver *receiver, struct err *err)
{
	const struct config_node *node = config_find(map, "name");

	if (!node)
		return 0;
	if (!str_only(str_of(node->text), ALPHANUMERIC "._-") ||
	    strlen(node->text) > NAME_MAX_BYTES)
		return config_fail(node, err, "a name is up to %d letters, digits, '.', '_' or '-'",
		                   NAME_MAX_BYTES);
	receiver->name = node->text;
	return 0;
}

static int
read_resend(const struct config_node *map, struct receiver *receiver, struct err *err)
{
	const struct config_node *node = config_find(map, "resend_every");

	receiver->resend_every = MINUTE;
	if (node && receiver->type != RECEIVER_ALERTMANAGER)
		return config_fail(node, err, "'resend_every' is for Alertmanager only");
	if (config_get_duration(map, "resend_every", &receiver->resend_every, err) < 0)
		return -1;
	if (node && (receiver->resend_every < SECOND || receiver->resend_every > HOUR))
		return config_fail(node, err, "'resend_every' must be from 1s to 1h");
	return 0;
}

static int
read_receiver(struct arena *arena, const struct config_node *map, struct receiver *receiver,
              struct err *err)
{
	static const char *const keys[] = {"type",       "name",         "series", "url",
	                                   "url_file",   "url_env",      "secret", "secret_file",
	                                   "secret_env", "resend_every", NULL};
	const struct config_node *type;
	int index;

	/* In braces, YAML reads `url:https://...` as one unknown key. */
	VEC_EACH(entry, &map->children) {
		if (strpbrk((*entry)->name, ":/= ") || str_has(str_of((*entry)->name), "whsec_"))
			return config_fail(*entry, err, "write 'key: value', with the space");
	}
	if (config_expect_map(map, keys, err) < 0)
		return -1;
	type = config_find(map, "type");
	index = str_index(str_of(type ? type->text : NULL), type_names, COUNT_OF(type_names));
	if (index < 0)
		return config_fail(type ? type : map, err,
		                   "'type' must be webhook, slack or alertmanager");
	receiver->type = (enum receiver_type)index;
	if (read_url(arena, map, receiver, err) < 0 || read_name(map, receiver, err) < 0 ||
	    read_key(arena, map, receiver, err) < 0 || read_resend(map, receiver, err) < 0)
		return -1;
	return config_get_texts(arena, map, "series", &receiver->series, err);
}

int
notify_settings_read(struct arena *arena, const struct config_node *root,
                     struct notify_settings *settings, struct err *err)
{
	const struct config_node *link = config_find(root, "public_url");
	config_nodes items;

	if (link && read_base_url(arena, link, str_of(link->text), &settings->public_url, err) < 0)
		return -1;
	if (config_get_list(root, "notify", &items, err) < 0)
		return -1;
	VEC_EACH(item, &items) {
		struct receiver receiver = {0};

		if (read_receiver(arena, *item, &receiver, err) < 0)
			return -1;
		if (receiver_named(settings, receiver.name))
			return config_fail(
				*item, err,
				"two receivers are called '%s'; give each its own 'name'",
				receiver.name);
		*VEC_PUSH(arena, &settings->receivers) = receiver;
	}
	return 0;
}

const struct receiver *
receiver_named(const struct notify_settings *settings, const char *name)
{
	VEC_EACH(receiver, &settings->receivers) {
		if (strcmp(receiver->name, name) == 0)
			return receiver;
	}
	return NULL;
}

bool
receiver_wants(const struct receiver *receiver, const char *series)
{
	return receiver->series.count == 0 || any_pattern_matches(&receiver->series, series);
}
