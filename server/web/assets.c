/* The stylesheet, script and icon. An address names its content, so browsers may keep it. */
#include <inttypes.h>
#include <xxhash.h>

#include "core/base/embed.h"
#include "core/html/html.h"
#include "server/web/pages.h"

EMBED(site_stylesheet, "server/web/assets/site.css");
EMBED(site_icon, "server/web/assets/icon.svg");

static const char *
assets_version(struct arena *arena)
{
	const char *const parts[] = {html_stylesheet(), site_stylesheet, html_script()};
	uint64_t hash = 0;

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		hash = XXH3_64bits_withSeed(parts[i], strlen(parts[i]), hash);
	return arena_printf(arena, "%016" PRIx64, hash);
}

const char *
url_of_asset(struct arena *arena, const char *name)
{
	return arena_printf(arena, "/assets/%s?v=%s", name, assets_version(arena));
}

int
serve_asset(struct call *call, struct http_exchange *exchange, struct err *err)
{
	struct http_response *response = &exchange->response;
	struct str name = str_of(exchange->request.parameters[0]);

	if (str_is(name, "lapwing.css")) {
		response->type = "text/css; charset=utf-8";
		buffer_printf(&response->body, "%s\n%s", html_stylesheet(), site_stylesheet);
	} else if (str_is(name, "lapwing.js")) {
		response->type = "text/javascript; charset=utf-8";
		buffer_puts(&response->body, html_script());
	} else {
		return err_set(err, ERR_NOT_FOUND, "there is no such asset");
	}
	/* During an upgrade, a page may ask an older server for a newer version. */
	if (str_is(str_of(input_text(&exchange->request, "v")), assets_version(exchange->arena)))
		label_set(exchange->arena, &response->headers, "Cache-Control",
		          "public, max-age=31536000, immutable");
	return 0;
}

int
serve_icon(struct call *call, struct http_exchange *exchange, struct err *err)
{
	exchange->response.type = "image/svg+xml";
	label_set(exchange->arena, &exchange->response.headers, "Cache-Control",
	          "public, max-age=86400");
	buffer_puts(&exchange->response.body, site_icon);
	return 0;
}
