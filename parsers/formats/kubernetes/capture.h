/* All that was captured of a cluster and of the commands that deployed to it, from any files. */
#pragma once

#include "parsers/formats/kubernetes/command.h"
#include "parsers/formats/kubernetes/objects.h"

/* The name by which forms share a struct capture as their state. */
#define CAPTURE_STATE "capture"

/* What `lapwing run --kubernetes` wrote among a command's output. */
struct live_watch {
	struct deploy_command *whole; /* its extent; NULL if there was none */
	msec least_lag;               /* from a change's time to its arrival; or unknown */
	text_list lacking;
};

struct yaml_lists {
	bool items_lack_list, list_lacks_kind;
	bool root_has_kind;
};

struct capture {
	struct event_store store;
	struct command_reader output;
	struct live_watch watch;
	struct deploy_command *release; /* from `helm status`; or NULL */
	deploy_commands syncs;          /* from an Argo CD Application */
	const char *application;
	bool has_objects, several_applications;

	struct records records;
	struct object_version version;
	struct yaml_lists yaml;
	msec arrival; /* of the watch's line that is being read */
	bool events_have_types;
};

/* These are the forms' `begin_file`, `node` and `finish`. */
void capture_begin_file(struct parse *parse, void *state);
void capture_read_node(struct parse *parse, void *state, const struct node *node);
void capture_finish(struct parse *parse, void *state);
