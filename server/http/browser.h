/* What keeps other sites from using a visitor's browser against this server. */
#pragma once

#include "server/http/route.h"

#define CONTENT_SECURITY_POLICY                                                                    \
	"default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' data:; "          \
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

/* The token lives in a cookie that scripts cannot read, so every server on a database knows it. */
void browser_sign_in(struct http_exchange *exchange, const char *secret);
void browser_sign_out(struct http_exchange *exchange);
/* NULL if the request has no such cookie. */
const char *browser_secret(const struct http_exchange *exchange);

/* Fails if a browser sent this for a page of another origin. Other clients send no such headers. */
int browser_check_origin(const struct call *call, const struct http_request *request,
                         struct err *err);
/*
 * For a server that needs no token. Fails unless the Host is this machine: any site can point a
 * name of its own at 127.0.0.1, and would then be the same origin.
 */
int browser_check_host(const struct call *call, const struct http_request *request,
                       struct err *err);
