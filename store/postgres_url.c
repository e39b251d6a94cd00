/* Keeps the password in a database URL out of every message. */
#include <postgresql/libpq-fe.h>

#include "store/postgres.h"

/*
 * An "@" anywhere else means that a password holds a bare "@" or "/". libpq would take a part of it
 * for the host or the database, and name that in its errors.
 */
static bool
has_stray_at(const char *rest)
{
	const char *last = strrchr(rest, '@');

	return last && last != rest + strcspn(rest, "@/?");
}

/* NULL if it is malformed. libpq's own complaints quote the URL, so they are not asked for. */
static PQconninfoOption *
parse(const char *url)
{
	struct str rest = str_of(url);

	if (!str_take(&rest, "postgresql://") && !str_take(&rest, "postgres://"))
		return NULL;
	return has_stray_at(rest.data) ? NULL : PQconninfoParse(url, NULL);
}

int
postgres_url_check(const char *url, struct err *err)
{
	PQconninfoOption *options = parse(url);

	if (!options)
		return err_set(err, ERR_INVALID,
		               "write postgresql://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE "
		               "with libpq's options, and percent-encode any of @ / ? & = %% in a "
		               "value (%%40 for @)");
	PQconninfoFree(options);
	return 0;
}

static const char *
value_of(const PQconninfoOption *options, const char *keyword)
{
	for (; options->keyword; options++) {
		if (options->val && strcmp(options->keyword, keyword) == 0)
			return options->val;
	}
	return "";
}

const char *
postgres_url_shown(struct arena *arena, const char *url)
{
	PQconninfoOption *options = parse(url);
	const char *user, *port, *shown;

	if (!options)
		return "(a malformed URL)";
	user = value_of(options, "user");
	port = value_of(options, "port");
	shown = arena_printf(arena, "postgresql://%s%s%s%s%s/%s", user, *user ? "@" : "",
	                     value_of(options, "host"), *port ? ":" : "", port,
	                     value_of(options, "dbname"));
	PQconninfoFree(options);
	return shown;
}
