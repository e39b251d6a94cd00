/* What Terragrunt itself says of a command's units: a list before them, and a summary after. */
#pragma once

#include "parsers/draft.h"

/* Zero it for each command. */
struct roster {
	struct map in_tree; /* a unit is drawn under each of its dependencies */
	size_t listed;
	int64_t succeeded;
	int64_t failed; /* or never run, because a dependency failed */
	bool draws_tree;
	bool summarised;
};

/* True for a line that comes before any unit of its command has run. */
bool roster_is_listing(struct str text);
/* `text` has its indentation. False if it is no part of a list or summary. */
bool roster_read(struct arena *arena, struct roster *roster, struct str text);
