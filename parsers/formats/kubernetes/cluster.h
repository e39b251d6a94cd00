/* One rollout's pods and workloads, as they are being made into a run. */
#pragma once

#include "parsers/formats/kubernetes/pod.h"
#include "parsers/formats/kubernetes/rollouts.h"

struct workload {
	const char *key;
	struct span *span;
	struct span *last; /* the step that it ended with; or NULL */
	uint32_t pod_count;
	msec newest_good_pod; /* when the last pod that came up was born */
	msec first_born, last_born;
	msec start, end;
	const struct kube_event *done;    /* as its controller says; or NULL */
	const struct kube_event *failure; /* the same, unless it got over it */
	msec last_created;                /* by the owner that failed */
	bool is_job;
	bool has_cancelled_pod, has_open_pod, has_failed_pod;
	VEC(struct pod *) ended; /* its pods whose ends are known, in the order of those */
};

struct cluster_pod {
	struct pod pod;
	struct workload *workload;
	struct pod_name *name;
	const struct object *owner; /* or NULL */
	bool has_ordinal;
	msec born, last_seen;
	struct moment announced; /* when its owner first said that it had made a pod of its name */
};

struct cluster {
	struct arena *arena;
	struct draft *draft;
	const struct rollout *rollout;
	struct span *command; /* or NULL */
	struct map pod_names, workloads_by_key;
	VEC(struct workload *) workloads;
	VEC(struct cluster_pod) members;
};

/* Adds the steps of each workload and pod. */
void cluster_add_steps(struct cluster *cluster);
/* Adds the edges from each pod to the pod, or the hook, that it waited for. */
void cluster_link(struct cluster *cluster);
