/*
 * A controller makes the next pod when one is ready, and Helm and Argo CD go on when a hook has
 * ended. Neither says so, but each does it at once.
 */
#include "parsers/formats/kubernetes/cluster.h"

/* How soon what waited for a step begins. */
#define REACTION (3 * SECOND)

enum {
	/* Among the steps that ended at about one time, which keeps the work linear. */
	MOST_LOOKS = 32
};

static int
compare_pod_ends(const void *left, const void *right)
{
	const struct pod *a = *(struct pod *const *)left, *b = *(struct pod *const *)right;

	return a->last->end != b->last->end ? COMPARE(a->last->end, b->last->end) : COMPARE(a, b);
}

static int
compare_workload_ends(const void *left, const void *right)
{
	const struct workload *a = *(struct workload *const *)left,
			      *b = *(struct workload *const *)right;
	msec a_end = a->last ? a->last->end : INT64_MAX, b_end = b->last ? b->last->end : INT64_MAX;

	return a_end != b_end ? COMPARE(a_end, b_end) : strcmp(a->key, b->key);
}

/* The clocks of two hosts may differ a little. */
static bool
ended_before(const struct span *earlier, const struct span *first)
{
	return earlier && earlier->end <= first->start + SECOND / 2;
}

static bool
began_after(const struct span *step, const struct span *first)
{
	return step->start > first->start;
}

static struct span *
pod_before(const struct workload *workload, const struct pod *pod)
{
	size_t low = 0, high = workload->ended.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (ended_before(workload->ended.items[middle]->last, pod->first))
			low = middle + 1;
		else
			high = middle;
	}
	for (int looks = 0; low > 0 && looks < MOST_LOOKS; looks++, low--) {
		const struct pod *other = workload->ended.items[low - 1];

		if (other != pod && !began_after(other->last, pod->first))
			return other->last;
	}
	return NULL;
}

static const struct workload *
workload_before(const struct cluster *cluster, const struct cluster_pod *member)
{
	const struct pod *pod = &member->pod;
	size_t low = 0, high = cluster->workloads.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (ended_before(cluster->workloads.items[middle]->last, pod->first))
			low = middle + 1;
		else
			high = middle;
	}
	for (int looks = 0; low > 0 && looks < MOST_LOOKS; looks++, low--) {
		const struct workload *other = cluster->workloads.items[low - 1];

		if (other != member->workload && !began_after(other->last, pod->first))
			return other;
	}
	return NULL;
}

/* An object's times are rounded down, so what came next tells the end more finely. */
static void
add_link(struct cluster *cluster, struct span *first, struct span *earlier, bool may_wait)
{
	msec gap = first->start - earlier->end;

	draft_add_edge(cluster->draft, first, earlier);
	if (gap <= SECOND && earlier->resolution == SECOND)
		earlier->end = MAX(earlier->end, first->start);
	else if (gap > SECOND && may_wait)
		first->wait = gap;
}

static void
link_pod(struct cluster *cluster, const struct cluster_pod *member)
{
	const struct pod *pod = &member->pod;
	struct span *earlier = pod_before(member->workload, pod);
	const struct workload *other = earlier ? NULL : workload_before(cluster, member);
	bool is_one_deployment = cluster->rollout->command;

	if (earlier && (is_one_deployment || member->workload->is_job ||
	                pod->first->start - earlier->end <= REACTION))
		add_link(cluster, pod->first, earlier, true);
	else if (other &&
	         (pod->first->start - other->last->end <= REACTION
	                  ? is_one_deployment || other->is_job
	                  : is_one_deployment && (other->is_job || member->workload->is_job)))
		add_link(cluster, pod->first, other->last, false);
}

void
cluster_link(struct cluster *cluster)
{
	VEC_EACH(member, &cluster->members) {
		if (member->pod.end_is_known && msec_known(member->pod.last->end))
			*VEC_PUSH(cluster->arena, &member->workload->ended) = &member->pod;
	}
	VEC_EACH(workload, &cluster->workloads) {
		VEC_SORT(&(*workload)->ended, compare_pod_ends);
		if ((*workload)->last && !msec_known((*workload)->last->end))
			(*workload)->last = NULL;
	}
	VEC_SORT(&cluster->workloads, compare_workload_ends);
	VEC_EACH(member, &cluster->members) {
		if (member->pod.first && msec_known(member->pod.first->start))
			link_pod(cluster, member);
	}
}
