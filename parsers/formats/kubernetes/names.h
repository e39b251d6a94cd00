/* Takes the generated parts off the names of pods and their owners. */
#pragma once

#include "parsers/formats/kubernetes/events.h"

/* "web" for the ReplicaSet "web-5d567cc74c", and "backup" for the Job "backup-29301120". */
struct str workload_of_owner(const struct object *owner);
/* True for a pod whose name a controller made, with a suffix or an ordinal. */
bool has_generated_name(const struct object *pod);
/* True for a Job that a CronJob made, and for its pods. */
bool is_scheduled_work(const struct object *object);
/* The name of the ReplicaSet that a pod's own name begins with; empty if it has none. */
struct str revision_of_pod(const struct object *pod);
/* `owner` may be NULL. `has_ordinal` is set for a pod such as "db-0", which keeps its name. */
struct str workload_of_pod(const struct object *pod, const struct object *owner, bool *has_ordinal);
