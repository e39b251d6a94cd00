/* Reads the events and objects in JSON and YAML documents, wherever they lie in them. */
#pragma once

#include "parsers/formats/kubernetes/events.h"
#include "parsers/input/fields.h"

enum cluster_field {
	FIELD_OWN_KIND,
	FIELD_UID,
	FIELD_NAME,
	FIELD_OWN_NAMESPACE,
	FIELD_CREATED,
	/* Of an event. Those about its object name the owner, in an object. */
	FIELD_KIND,
	FIELD_NAMESPACE,
	FIELD_OBJECT,
	FIELD_OBJECT_UID,
	FIELD_PATH,
	FIELD_REASON,
	FIELD_MESSAGE,
	FIELD_TYPE,
	FIELD_HOST,
	FIELD_FIRST,
	FIELD_LAST,
	FIELD_EVENT_TIME,
	FIELD_COUNT,
	FIELD_SERIES_LAST,
	FIELD_SERIES_COUNT,
	/* Of an object. */
	FIELD_DELETED,
	FIELD_GRACE,
	FIELD_RELEASE,
	FIELD_INSTANCE,
	FIELD_HOOK,
	FIELD_STRATEGY,
	FIELD_RESTARTS,
	/* Of a Helm release, or an Application's last sync. */
	FIELD_BEGAN,
	FIELD_ENDED,
	FIELD_PHASE,
	FIELD_VERDICT,
};

/* Of an item in one of the lists under an object's `status`. */
enum item_field {
	ITEM_NAME, /* a condition's type, a container's name, or a sync's revision */
	ITEM_STATUS,
	ITEM_REASON,
	ITEM_MESSAGE,
	ITEM_BEGAN,
	ITEM_ENDED,
	ITEM_EXIT_CODE,
	ITEM_WAITS_FOR,
	ITEM_WAIT_MESSAGE,
};

enum status_list {
	LIST_CONDITIONS,
	LIST_CONTAINERS,
	LIST_INIT_CONTAINERS,
	LIST_HISTORY,
};

struct records {
	struct fields record, item;
	enum status_list list; /* that `item` is of */
	bool in_list;
	bool ends_in_object; /* an event's last member so far is the object that it is about */
};

enum record_end {
	END_NOTHING,
	END_ITEM,
	END_RECORD,
};

/* Takes each node in turn. Kubernetes writes an object's kind and metadata before its status. */
enum record_end records_read(struct arena *arena, struct records *records, const struct node *node);
/* Whether a map that begins is an event or an object, unless one begins inside it. */
bool records_may_begin(const struct node *map);
/* Whether any field is, or lies under, a member of that name. */
bool records_use_key(struct str key);

/* Go writes an unset time as the year 1. */
struct moment records_time(struct str text, struct moment otherwise);
