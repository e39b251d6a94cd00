#include "core/base/paths.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

const char *
path_for_user(struct arena *arena, enum user_folder folder, const char *name)
{
	static const struct {
		const char *variable;
		const char *under_home;
	} folders[] = {
		[USER_CONFIG] = {"XDG_CONFIG_HOME", ".config"},
		[USER_DATA] = {"XDG_DATA_HOME", ".local/share"},
		[USER_STATE] = {"XDG_STATE_HOME", ".local/state"},
	};
	const char *base = getenv(folders[folder].variable), *home = getenv("HOME");

	if (base && base[0] == '/')
		return arena_printf(arena, "%s/lapwing/%s", base, name);
	if (home && home[0])
		return arena_printf(arena, "%s/%s/lapwing/%s", home, folders[folder].under_home,
		                    name);
	return NULL;
}

int
path_make_parents(struct arena *arena, const char *path, struct err *err)
{
	char *folder = arena_str(arena, str_of(path));

	for (char *slash = strchr(folder, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (folder[0] && mkdir(folder, S_IRWXU) < 0 && errno != EEXIST)
			return err_set(err, ERR_INVALID, "cannot make the folder '%s': %s", folder,
			               strerror(errno));
		*slash = '/';
	}
	return 0;
}
