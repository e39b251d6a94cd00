/* Takes the generated parts off the names of pods and their owners. */
#pragma once

#include "parsers/formats/kubernetes/events.h"

/* "web" for the ReplicaSet "web-5d567cc74c", and "backup" for the Job "backup-29301120". */
struct str workload_of_owner(const struct object *owner);
/* `owner` may be NULL. `has_ordinal` is set for a pod such as "db-0", which keeps its name. */
struct str workload_of_pod(const struct object *pod, const struct object *owner, bool *has_ordinal);
