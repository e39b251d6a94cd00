/* Where Lapwing keeps a user's files. */
#pragma once

#include "core/base/arena.h"
#include "core/base/error.h"

enum user_folder {
	USER_CONFIG,
	USER_DATA,
	USER_STATE,
};

/* "lapwing/NAME" under that XDG folder; NULL when the environment names no home. */
const char *path_for_user(struct arena *arena, enum user_folder folder, const char *name);
/* Makes the folders above `path`, for the user alone. */
int path_make_parents(struct arena *arena, const char *path, struct err *err);
