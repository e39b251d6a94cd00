#include "client/link/token.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/config_values.h"

enum {
	TOKEN_FILE_BYTES = 256
};

const struct flag token_flag = {"token", "SECRET", "the token; LAPWING_TOKEN keeps it out of `ps`"};
const struct flag token_file_flag = {"token-file", "FILE", "read the token from here"};

static int
read_token(struct arena *arena, const char *path, const char **token, struct err *err)
{
	char *text = arena_alloc(arena, TOKEN_FILE_BYTES, 1);
	FILE *file = fopen(path, "re");

	if (!file)
		return err_set(err, ERR_INVALID, "cannot open the token file '%s': %s", path,
		               strerror(errno));
	*token = fgets(text, TOKEN_FILE_BYTES, file);
	fclose(file);
	return *token ? 0 : err_set(err, ERR_INVALID, "'%s' holds no token", path);
}

int
token_find(struct arena *arena, const struct args *args, const struct config_node *settings,
           const char **token, struct err *err)
{
	const char *path = args_get(args, &token_file_flag);

	*token = args_get(args, &token_flag);
	if (!*token && !path && str_of(getenv("LAPWING_TOKEN")).len > 0)
		*token = getenv("LAPWING_TOKEN");
	if (!*token && !path && settings &&
	    (config_get_text(settings, "token", token, err) < 0 ||
	     config_get_path(arena, settings, "token_file", &path, err) < 0))
		return -1;
	if (!*token && path && read_token(arena, path, token, err) < 0)
		return -1;
	/* Files and secret stores often add a line end. */
	if (*token)
		*token = arena_str(arena, str_trim((struct str){*token, strcspn(*token, "\r\n")}));
	return 0;
}
