/*
 * A document is a List, a bare list, one event or object, or a watch's {"type": "ADDED", "object":
 * {...}}, whose object may be a whole page of a list.
 *
 *   core/v1                        events.k8s.io/v1
 *   involvedObject: {kind, ...}    regarding: {kind, namespace, name, uid, fieldPath}
 *   reason: Pulled                 reason: Pulled
 *   message: ...                   note: ...
 *   firstTimestamp, count          deprecatedFirstTimestamp, deprecatedCount; or eventTime, series
 *
 * `kubectl cluster-info dump` once capitalised the keys, and had no `metadata` level.
 */
#include "parsers/formats/kubernetes/records.h"

static const struct field_place record_places[] = {
	{FIELD_COUNT, {"count"}},
	{FIELD_EVENT_TIME, {"eventTime"}},
	{FIELD_FIRST, {"firstTimestamp"}},
	{FIELD_LAST, {"lastTimestamp"}},
	{FIELD_MESSAGE, {"message"}},
	{FIELD_REASON, {"reason"}},
	{FIELD_TYPE, {"type"}},
	{FIELD_OWN_KIND, {"kind"}},
	{FIELD_KIND, {"involvedObject", "kind"}},
	{FIELD_NAMESPACE, {"involvedObject", "namespace"}},
	{FIELD_OBJECT, {"involvedObject", "name"}},
	{FIELD_OBJECT_UID, {"involvedObject", "uid"}},
	{FIELD_PATH, {"involvedObject", "fieldPath"}},
	{FIELD_KIND, {"regarding", "kind"}},
	{FIELD_NAMESPACE, {"regarding", "namespace"}},
	{FIELD_OBJECT, {"regarding", "name"}},
	{FIELD_OBJECT_UID, {"regarding", "uid"}},
	{FIELD_PATH, {"regarding", "fieldPath"}},
	{FIELD_UID, {"metadata", "uid"}},
	{FIELD_NAME, {"metadata", "name"}},
	{FIELD_OWN_NAMESPACE, {"metadata", "namespace"}},
	{FIELD_CREATED, {"metadata", "creationTimestamp"}},
	{FIELD_HOST, {"source", "host"}},
	{FIELD_SERIES_COUNT, {"series", "count"}},
	{FIELD_SERIES_LAST, {"series", "lastObservedTime"}},
	{FIELD_MESSAGE, {"note"}},
	{FIELD_COUNT, {"deprecatedCount"}},
	{FIELD_FIRST, {"deprecatedFirstTimestamp"}},
	{FIELD_LAST, {"deprecatedLastTimestamp"}},
	{FIELD_HOST, {"deprecatedSource", "host"}},
	{FIELD_UID, {"uid"}},
	{FIELD_NAME, {"name"}},
	{FIELD_KIND, {"metadata", "ownerReferences", "", "kind"}},
	{FIELD_OBJECT, {"metadata", "ownerReferences", "", "name"}},
	{FIELD_OBJECT_UID, {"metadata", "ownerReferences", "", "uid"}},
	{FIELD_DELETED, {"metadata", "deletionTimestamp"}},
	{FIELD_GRACE, {"metadata", "deletionGracePeriodSeconds"}},
	{FIELD_RELEASE, {"metadata", "annotations", "meta.helm.sh/release-name"}},
	{FIELD_HOOK, {"metadata", "annotations", "helm.sh/hook"}},
	{FIELD_HOOK, {"metadata", "annotations", "argocd.argoproj.io/hook"}},
	{FIELD_INSTANCE, {"metadata", "labels", "app.kubernetes.io/instance"}},
	{FIELD_HOST, {"spec", "nodeName"}},
	{FIELD_RESTARTS, {"spec", "restartPolicy"}},
	{FIELD_STRATEGY, {"spec", "strategy", "type"}},
	{FIELD_BEGAN, {"info", "last_deployed"}},
	{FIELD_PHASE, {"info", "status"}},
	{FIELD_VERDICT, {"info", "description"}},
	{FIELD_BEGAN, {"status", "operationState", "startedAt"}},
	{FIELD_ENDED, {"status", "operationState", "finishedAt"}},
	{FIELD_PHASE, {"status", "operationState", "phase"}},
	{FIELD_VERDICT, {"status", "operationState", "message"}},
};

/* What a container's `state` has replaces what its `lastState` has, which comes before it. */
static const struct field_place item_places[] = {
	{ITEM_NAME, {"type"}},
	{ITEM_STATUS, {"status"}},
	{ITEM_REASON, {"reason"}},
	{ITEM_MESSAGE, {"message"}},
	{ITEM_BEGAN, {"lastTransitionTime"}},
	{ITEM_ENDED, {"lastUpdateTime"}},
	{ITEM_NAME, {"name"}},
	{ITEM_BEGAN, {"state", "running", "startedAt"}},
	{ITEM_BEGAN, {"state", "terminated", "startedAt"}},
	{ITEM_ENDED, {"state", "terminated", "finishedAt"}},
	{ITEM_EXIT_CODE, {"state", "terminated", "exitCode"}},
	{ITEM_REASON, {"state", "terminated", "reason"}},
	{ITEM_MESSAGE, {"state", "terminated", "message"}},
	{ITEM_WAITS_FOR, {"state", "waiting", "reason"}},
	{ITEM_WAIT_MESSAGE, {"state", "waiting", "message"}},
	{ITEM_BEGAN, {"lastState", "terminated", "startedAt"}},
	{ITEM_EXIT_CODE, {"lastState", "terminated", "exitCode"}},
	{ITEM_REASON, {"lastState", "terminated", "reason"}},
	{ITEM_MESSAGE, {"lastState", "terminated", "message"}},
	{ITEM_NAME, {"revision"}},
	{ITEM_BEGAN, {"deployStartedAt"}},
	{ITEM_ENDED, {"deployedAt"}},
};

static const char *const list_names[] = {
	[LIST_CONDITIONS] = "conditions",
	[LIST_CONTAINERS] = "containerStatuses",
	[LIST_INIT_CONTAINERS] = "initContainerStatuses",
	[LIST_HISTORY] = "history",
};

bool
records_may_begin(const struct node *map)
{
	size_t outer = map->depth > 0 && str_is(map->path[0], "object");

	if (map->depth == outer + 2)
		return map->key.len == 0 && str_is_nocase(map->path[outer], "items");
	return map->depth < 2 && (map->key.len == 0 || outer);
}

static bool
is_item(const struct node *map)
{
	return map->key.len == 0 &&
	       str_index(map->path[map->depth - 2], list_names, COUNT_OF(list_names)) >= 0;
}

static bool
enter_list(struct records *records, const struct node *node)
{
	int list = records->record.open && node->depth == records->record.depth + 2 &&
	                           str_is(node->path[node->depth - 2], "status")
	                   ? str_index(node->key, list_names, COUNT_OF(list_names))
	                   : -1;

	records->list = (enum status_list)MAX(list, 0);
	records->item.open = false;
	return list >= 0;
}

enum record_end
records_read(struct arena *arena, struct records *records, const struct node *node)
{
	/* The longest name that Kubernetes allows is 253 bytes. */
	static const struct field_table record_table = {record_places, COUNT_OF(record_places),
	                                                records_may_begin, .any_spelling = true,
	                                                .most_bytes = TEXT_MAX_BYTES};
	static const struct field_table item_table = {item_places, COUNT_OF(item_places), is_item,
	                                              .most_bytes = TEXT_MAX_BYTES};

	if (records->in_list && node->depth > records->record.depth + 2)
		return fields_read(arena, &records->item, &item_table, node) ? END_ITEM
		                                                             : END_NOTHING;
	records->in_list = node->kind == NODE_BEGIN_LIST && enter_list(records, node);
	if (records->in_list)
		return END_NOTHING;
	if (fields_read(arena, &records->record, &record_table, node))
		return END_RECORD;
	if (node->depth == records->record.depth + 1)
		records->ends_in_object =
			node->kind == NODE_END_MAP && (str_is_nocase(node->key, "involvedObject") ||
		                                       str_is_nocase(node->key, "regarding"));
	return END_NOTHING;
}

static bool
has_key(const struct field_place *places, size_t count, struct str key)
{
	for (size_t i = 0; i < count; i++) {
		for (size_t depth = 0; depth < FIELD_MAX_DEPTH && places[i].path[depth]; depth++) {
			if (str_is(key, places[i].path[depth]))
				return true;
		}
	}
	return false;
}

bool
records_use_key(struct str key)
{
	return has_key(record_places, COUNT_OF(record_places), key) ||
	       has_key(item_places, COUNT_OF(item_places), key) ||
	       str_index(key, list_names, COUNT_OF(list_names)) >= 0;
}

struct moment
records_time(struct str text, struct moment otherwise)
{
	struct stamp stamp = stamp_parse(text);

	if (stamp.kind != STAMP_DATED || stamp.at <= 0)
		return otherwise;
	return (struct moment){stamp.at, stamp.resolution};
}
