/* lapwingd token: makes, lists and revokes tokens, also beside a running server. */
#include <unistd.h>

#include "core/report/terminal.h"
#include "server/command.h"
#include "server/service/access.h"
#include "store/tokens.h"

static const struct flag role_flag = {"role", "ROLE", "submit, read or admin; may be repeated"};
static const struct flag series_flag = {"series", "PATTERN",
                                        "only these series, such as 'prod-*'; may be repeated"};

static const enum role roles[] = {ROLE_SUBMIT, ROLE_READ, ROLE_ADMIN};

static int
add_role(struct token *token, struct str name, struct err *err)
{
	for (size_t i = 0; i < COUNT_OF(roles); i++) {
		if (str_is(name, role_name(roles[i]))) {
			token->roles |= roles[i];
			return 0;
		}
	}
	return err_set(err, ERR_INVALID, "--role takes submit, read or admin, not '%.*s'",
	               STR_ARG(name));
}

static int
add_pattern(struct arena *arena, struct token *token, struct str pattern, struct err *err)
{
	if (!str_only(pattern, SERIES_NAME_LETTERS "*"))
		return err_set(err, ERR_INVALID,
		               "--series takes a name in which '*' stands for any text, not '%.*s'",
		               STR_ARG(pattern));
	*VEC_PUSH(arena, &token->series) = arena_str(arena, pattern);
	return 0;
}

static int
read_grants(struct admin_call *call, struct token *token, struct err *err)
{
	VEC_EACH(use, &call->args.flags) {
		struct str rest = str_of(arena_printf(call->arena, "%s,", use->value)), item;

		while (str_take_until(&rest, ",", &item)) {
			if ((use->flag == &role_flag && add_role(token, item, err) < 0) ||
			    (use->flag == &series_flag &&
			     add_pattern(call->arena, token, item, err) < 0))
				return -1;
		}
	}
	if (token->roles == 0)
		return err_set(err, ERR_INVALID,
		               "say what the token may do: --role submit, read or admin");
	if (token->series.count == 0)
		*VEC_PUSH(call->arena, &token->series) = "*";
	return 0;
}

static int
create(struct admin_call *call, struct store *store, const char *name, struct err *err)
{
	struct token token = {.name = name, .created_at = msec_now()};
	const char *secret;

	if (strlen(name) > SERIES_NAME_MAX_BYTES ||
	    !str_only(str_of(name), SERIES_NAME_LETTERS "@"))
		return err_set(err, ERR_INVALID,
		               "a token's name has letters, digits, '.', '_', '-' and '@'");
	if (read_grants(call, &token, err) < 0 || token_new_secret(call->arena, &secret, err) < 0 ||
	    store_add_token(store, call->arena, &token, token_hash(call->arena, secret), err) < 0)
		return -1;
	buffer_printf(&call->out, "%s\n", secret);
	return 0;
}

static int
list(struct admin_call *call, struct store *store, struct err *err)
{
	struct table table = {.headings = {"NAME", "STATE", "CREATED", "ROLES", "SERIES"},
	                      .widths = {-20, -7, -10, -18, -1}};
	struct page page;
	token_list tokens;

	if (store_list_tokens(store, call->arena, &tokens, err) < 0)
		return -1;
	if (tokens.count == 0) {
		buffer_puts(&call->out, "No tokens, so requests need none.\n");
		return 0;
	}
	page = terminal_plain_page(&call->out);
	VEC_EACH(token, &tokens) {
		const char *names = "", *series = "";

		for (size_t i = 0; i < COUNT_OF(roles); i++) {
			if (token->roles & roles[i])
				names = arena_printf(call->arena, "%s%s ", names,
				                     role_name(roles[i]));
		}
		VEC_EACH(pattern, &token->series)
			series = arena_printf(call->arena, "%s%s ", series, *pattern);
		TABLE_ADD_CELLS(&page, &table, token->name,
		                msec_known(token->revoked_at) ? "revoked" : "valid",
		                arena_printf(call->arena, "%.10s",
		                             msec_format_date(token->created_at).text),
		                names, series);
	}
	page_table(&page, &table);
	arena_close(page.arena);
	return 0;
}

static int
act(struct admin_call *call, struct store *store, struct err *err)
{
	const text_list *words = &call->args.words;
	const char *verb = words->items[0], *name = words->count == 2 ? words->items[1] : NULL;

	if (name && strcmp(verb, "create") == 0)
		return create(call, store, name, err);
	if (name && strcmp(verb, "revoke") == 0)
		return store_revoke_token(store, call->arena, name, msec_now(), err);
	if (!name && strcmp(verb, "list") == 0)
		return list(call, store, err);
	return err_set(err, ERR_INVALID, "usage: lapwingd token create NAME | revoke NAME | list");
}

static int
run_token(struct admin_call *call, struct err *err)
{
	const char *database = call->settings->database;
	bool creates = strcmp(call->args.words.items[0], "create") == 0;
	struct store *store;
	int result = 0;

	if (!creates && store_is_file(database) && access(database, F_OK) != 0)
		return err_set(err, ERR_NOT_FOUND,
		               "cannot find the database '%s'; pass the server's --config or --db",
		               database);
	if (store_open(database, &store, err) < 0)
		return -1;
	if (store_begin(store, STORE_WRITE, err) < 0 || act(call, store, err) < 0 ||
	    store_commit(store, err) < 0) {
		buffer_truncate(&call->out, 0); /* the secret of a token that was not stored */
		result = -1;
	} else if (creates) {
		/* A token in another database than the server's leaves that server open. */
		admin_notice(call, arena_printf(call->arena,
		                                "the token is for the server that uses %s; its "
		                                "secret is shown only now",
		                                store_location_shown(call->arena, database)));
	}
	store_close(store);
	return result;
}

static const struct flag *const flags[] = {&role_flag, &series_flag, NULL};

const struct admin_command token_command = {
	.name = "token",
	.arguments = "create NAME | revoke NAME | list",
	.summary = "create prints the secret, once. After the first, every request needs a token.",
	.least_words = 1,
	.most_words = 2,
	.flags = flags,
	.run = run_token,
};
