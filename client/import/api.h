/* Fetches from GitHub's or GitLab's API through the user's own client, which holds the login. */
#pragma once

#include "parsers/input/fields.h"

struct api {
	const char *program; /* "gh" or "glab" */
	const char *folder;  /* private; it holds what was fetched */
};

/* From now on, SIGINT and SIGTERM fail the next fetch, so that the folder can be removed. */
int api_open(struct arena *arena, struct api *api, const char *program, struct err *err);
void api_empty_folder(const struct api *api);
void api_close(const struct api *api);

/*
 * Saves the answer as the file `name` in the folder. Rate limits and the server's faults are waited
 * out. What is missing or has expired is ERR_NOT_FOUND.
 */
int api_save(const struct api *api, struct arena *arena, const char *path, const char *name,
             struct err *err);

struct api_list {
	const char *path; /* with its query, if any */
	const char *name; /* pages are kept as NAME-1.json and so on; with NULL, they are not */
	const struct field_table *table;
	/* Takes each record; false ends the list. May be NULL. */
	bool (*take)(void *context, const struct str *fields);
	void *context;
};

/* Fetches each page in turn. */
int api_list(const struct api *api, struct arena *arena, struct api_list list, struct err *err);
