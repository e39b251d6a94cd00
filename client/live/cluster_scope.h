/* Which cluster and namespaces a command deploys to, as far as its words tell. */
#pragma once

#include "core/base/vec.h"

struct cluster_scope {
	const char *tool;       /* the first of helm, kubectl and their like in it; or NULL */
	const char *context;    /* NULL for the current one */
	const char *kubeconfig; /* NULL for the usual one */
	text_list namespaces;   /* an empty one is the context's own */
};

/* `command` is its words with blanks between them, so `sh -c '...'` is looked into. */
struct cluster_scope cluster_scope_of(struct arena *arena, const char *command);
void cluster_scope_add(struct arena *arena, struct cluster_scope *scope, struct str namespace);
