#include "server/http/browser.h"

#include "server/exposure.h"

#define COOKIE_NAME "lapwing_token"

enum {
	SIGNED_IN_SECONDS = 30 * 24 * 3600
};

/* Lax, so that a link in a chat message arrives signed in. */
static void
set_cookie(struct http_exchange *exchange, const char *value, int seconds)
{
	bool secure =
		str_starts(str_of(label_get(&exchange->request.headers, "origin")), "https://");

	*VEC_PUSH(exchange->arena, &exchange->response.headers) = (struct label){
		"Set-Cookie",
		arena_printf(exchange->arena,
	                     COOKIE_NAME "=%s; Path=/; Max-Age=%d; HttpOnly; SameSite=Lax%s", value,
	                     seconds, secure ? "; Secure" : "")};
}

void
browser_sign_in(struct http_exchange *exchange, const char *secret)
{
	/* An open server takes any text for a token, and that must not add to the header. */
	if (str_only(str_of(secret), SERIES_NAME_LETTERS))
		set_cookie(exchange, secret, SIGNED_IN_SECONDS);
}

void
browser_sign_out(struct http_exchange *exchange)
{
	set_cookie(exchange, "", 0);
}

const char *
browser_secret(const struct http_exchange *exchange)
{
	struct str cookies = str_of(label_get(&exchange->request.headers, "cookie")), cookie;

	while ((cookie = str_take_word(&cookies)).len > 0) {
		str_take_suffix(&cookie, ";");
		if (str_take(&cookie, COOKIE_NAME "="))
			return arena_str(exchange->arena, cookie);
	}
	return NULL;
}

/* The host and port of a URL; empty if it is none. */
static struct str
authority_of(const char *url)
{
	struct str rest = str_of(url), scheme, authority;

	if (!str_take_until(&rest, "://", &scheme))
		return (struct str){0};
	return str_take_until(&rest, "/", &authority) ? authority : rest;
}

static bool
is_public_host(const struct call *call, struct str host)
{
	return host.len > 0 && str_same(host, authority_of(call->settings->notify.public_url));
}

int
browser_check_origin(const struct call *call, const struct http_request *request, struct err *err)
{
	const char *site = label_get(&request->headers, "sec-fetch-site");
	const char *origin = label_get(&request->headers, "origin");
	struct str from = authority_of(origin);
	bool own;

	if (site)
		own = strcmp(site, "same-origin") == 0 || strcmp(site, "none") == 0;
	else
		own = !origin || is_public_host(call, from) ||
		      (from.len > 0 &&
		       str_same(from, str_of(label_get(&request->headers, "host"))));
	return own ? 0
	           : err_set(err, ERR_DENIED,
	                     "a page of another site may not change anything here");
}

int
browser_check_host(const struct call *call, const struct http_request *request, struct err *err)
{
	const char *host = label_get(&request->headers, "host");

	if (!host || call->settings->allow_anonymous || is_public_host(call, str_of(host)) ||
	    (!strchr(host, '/') && address_is_loopback(host)))
		return 0;
	return err_set(
		err, ERR_DENIED,
		"this server has no tokens, so it answers only as localhost or as its public_url");
}
