#include "client/settings.h"

#include <stdlib.h>
#include <unistd.h>

#include "client/link/token.h"
#include "core/base/config_values.h"
#include "core/base/paths.h"
#include "core/model/series.h"
#include "proto/wire.h"

const struct flag server_flag = {
	"server", "URL",
	"the server; repeat it to fail over (LAPWING_SERVER; default " WIRE_DEFAULT_URL ")"};
const struct flag ca_flag = {
	"ca", "FILE",
	"for tls+tcp://, the authorities to trust (LAPWING_CA; default the system's)"};
const struct flag spool_flag = {
	"spool", "FOLDER", "where runs wait (LAPWING_SPOOL; default ~/.local/state/lapwing/spool)"};
const struct flag series_flag = {"series", "NAME", "the series of runs (LAPWING_SERIES)", 's'};
const struct flag config_flag = {
	"config", "FILE", "settings (LAPWING_CONFIG; default ~/.config/lapwing/lapwing.yaml)"};
const struct flag rules_flag = {"rules", "FILE",
                                "rules for keys, or your own format (LAPWING_RULES)"};

const struct flag no_excerpts_flag = {"no-excerpts", NULL, "send no errors or notes from the log"};

static void
override(const char **setting, const char *variable, const struct args *args,
         const struct flag *flag)
{
	const char *from_flag = args_get(args, flag), *from_environment = getenv(variable);

	if (from_flag)
		*setting = from_flag;
	else if (from_environment && from_environment[0])
		*setting = from_environment;
}

static void
add_servers(struct arena *arena, const char *commas, text_list *servers)
{
	struct str rest = str_of(arena_printf(arena, "%s,", commas)), url;

	while (str_take_until(&rest, ",", &url)) {
		if (str_trim(url).len > 0)
			*VEC_PUSH(arena, servers) = arena_str(arena, str_trim(url));
	}
}

/* The first source that names a server gives the whole list. */
static int
choose_servers(struct arena *arena, const struct args *args, text_list *servers, struct err *err)
{
	const char *from_environment = getenv("LAPWING_SERVER");
	text_list from_file = *servers;

	*servers = (text_list){0};
	VEC_EACH(use, &args->flags) {
		if (use->flag == &server_flag)
			add_servers(arena, use->value, servers);
	}
	if (servers->count == 0 && args_get(args, &server_flag))
		return err_set(err, ERR_INVALID,
		               "--server needs an address such as " WIRE_DEFAULT_URL);
	if (servers->count == 0 && from_environment)
		add_servers(arena, from_environment, servers);
	if (servers->count == 0) {
		VEC_EACH(text, &from_file)
			add_servers(arena, *text, servers);
	}
	if (servers->count == 0)
		add_servers(arena, WIRE_DEFAULT_URL, servers);
	return 0;
}

static int
read_file(struct arena *arena, const struct config_node *root, struct client_settings *settings,
          struct err *err)
{
	static const char *const keys[] = {"server",   "ca",    "spool",      "series", "rules",
	                                   "excerpts", "token", "token_file", NULL};

	if (config_expect_map(root, keys, err) < 0 ||
	    config_get_bool(root, "excerpts", &settings->excerpts, err) < 0 ||
	    config_get_path(arena, root, "rules", &settings->rules, err) < 0 ||
	    config_get_path(arena, root, "ca", &settings->ca, err) < 0 ||
	    config_get_path(arena, root, "spool", &settings->spool, err) < 0 ||
	    config_get_texts(arena, root, "server", &settings->servers, err) < 0)
		return -1;
	return config_get_text(root, "series", &settings->series, err);
}

int
settings_load(struct arena *arena, const struct args *args, struct client_settings *settings,
              struct err *err)
{
	const char *path = path_for_user(arena, USER_CONFIG, "lapwing.yaml");
	const struct config_node *root = NULL;

	*settings = (struct client_settings){.excerpts = true};
	if (path && access(path, F_OK) != 0)
		path = NULL;
	override(&path, "LAPWING_CONFIG", args, &config_flag);
	if (path && (config_read_file(arena, path, &root, err) < 0 ||
	             read_file(arena, root, settings, err) < 0))
		return -1;
	if (choose_servers(arena, args, &settings->servers, err) < 0)
		return -1;
	override(&settings->ca, "LAPWING_CA", args, &ca_flag);
	override(&settings->spool, "LAPWING_SPOOL", args, &spool_flag);
	if (!settings->spool)
		settings->spool = path_for_user(arena, USER_STATE, "spool");
	override(&settings->series, "LAPWING_SERIES", args, &series_flag);
	override(&settings->rules, "LAPWING_RULES", args, &rules_flag);
	if (args_get(args, &no_excerpts_flag))
		settings->excerpts = false;
	return token_find(arena, args, root, &settings->token, err);
}

int
settings_take_series(struct invocation *invocation, const char **series, struct err *err)
{
	text_list *words = &invocation->args.words;

	*series = invocation->settings.series;
	if (words->count > 0 && !args_get(&invocation->args, &series_flag)) {
		*series = *words->items++;
		words->count--;
	}
	if (!*series)
		return err_set(err, ERR_INVALID, "name a series; `lapwing series` lists them");
	return series_check_name(*series, err);
}
