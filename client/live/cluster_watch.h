/* Watches a cluster through the user's kubectl, and adds what happens to the command's log. */
#pragma once

#include <sys/types.h>

#include "client/live/cluster_scope.h"
#include "client/live/stamped.h"

typedef VEC(pid_t) watcher_list;

/* Returns at once, and never fails: what goes wrong is written to the log. */
watcher_list cluster_watch_start(struct arena *arena, const struct cluster_scope *scope,
                                 struct stamped_log *log);
/* Notes the command's end, waits a moment for the last news, and ends the watchers. */
void cluster_watch_end(const watcher_list *watchers, struct stamped_log *log, msec wall,
                       bool ended_well);
