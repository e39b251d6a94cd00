/* Pods and workloads themselves, whose times become events of the kinds that a cluster omits. */
#pragma once

#include "parsers/formats/kubernetes/records.h"

/* The version of an object that is being read. Zero it to start. */
struct object_version {
	struct object *object; /* NULL until an item of its status, or its end */
	uint32_t line;         /* of its record */
	bool troubled;
	msec newest; /* of the times that no earlier version had; unknown in the first */
	bool is_first;
	bool has_containers; /* other than init containers, so far */
};

bool objects_reads_kind(struct str kind);
void objects_add_item(struct parse *parse, struct event_store *store,
                      struct object_version *version, const struct records *records);
/* Returns the latest time that is news against the version before, if there is one. */
msec objects_add(struct parse *parse, struct event_store *store, struct object_version *version,
                 const struct records *records);
/* After the last document: orders each object's events, and keeps one account of each thing. */
void objects_settle(struct event_store *store);
