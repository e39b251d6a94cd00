#include "client/settings.h"

#include <stdlib.h>
#include <unistd.h>

#include "client/token.h"
#include "core/base/paths.h"
#include "proto/wire.h"

const struct flag server_flag = {"server", "URL",
                                 "the server (LAPWING_SERVER; default " WIRE_DEFAULT_URL ")"};
const struct flag series_flag = {"series", "NAME", "the series of runs", 's'};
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

/* A relative path starts at the folder of the settings, wherever the command runs. */
static int
read_path(struct arena *arena, const struct config_node *root, const char *name, const char **path,
          struct err *err)
{
	struct str folder = str_of(root->file), file;

	if (config_get_text(root, name, path, err) < 0)
		return -1;
	if (*path && **path != '/' && str_take_last(&folder, "/", &file))
		*path = arena_printf(arena, "%.*s/%s", STR_ARG(folder), *path);
	return 0;
}

static int
read_file(struct arena *arena, const struct config_node *root, struct client_settings *settings,
          struct err *err)
{
	static const char *const keys[] = {"server", "series",     "rules", "excerpts",
	                                   "token",  "token_file", NULL};

	if (config_expect_map(root, keys, err) < 0 ||
	    config_get_bool(root, "excerpts", &settings->excerpts, err) < 0 ||
	    read_path(arena, root, "rules", &settings->rules, err) < 0 ||
	    config_get_text(root, "server", &settings->server, err) < 0)
		return -1;
	return config_get_text(root, "series", &settings->series, err);
}

int
settings_load(struct arena *arena, const struct args *args, struct client_settings *settings,
              struct err *err)
{
	const char *path = path_for_user(arena, USER_CONFIG, "lapwing.yaml");
	const struct config_node *root = NULL;

	*settings = (struct client_settings){.server = WIRE_DEFAULT_URL, .excerpts = true};
	if (path && access(path, F_OK) != 0)
		path = NULL;
	override(&path, "LAPWING_CONFIG", args, &config_flag);
	if (path && (config_read_file(arena, path, &root, err) < 0 ||
	             read_file(arena, root, settings, err) < 0))
		return -1;
	override(&settings->server, "LAPWING_SERVER", args, &server_flag);
	override(&settings->series, "LAPWING_SERIES", args, &series_flag);
	override(&settings->rules, "LAPWING_RULES", args, &rules_flag);
	if (args_get(args, &no_excerpts_flag))
		settings->excerpts = false;
	return token_find(arena, args, root, &settings->token, err);
}
