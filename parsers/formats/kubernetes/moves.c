#include "parsers/formats/kubernetes/moves.h"

#include "core/base/clipped.h"
#include "parsers/formats/kubernetes/names.h"

/* An older stop is of a pod that was scaled away. The default grace period is 30 seconds. */
#define LONGEST_STOP (3 * MINUTE)

enum {
	/* How many moves are looked at for one pod, which keeps the work linear. */
	MOST_LOOKS = 512
};

typedef VEC(struct pod_move) move_list;

static struct str
workload_key(const struct object *pod, struct clipped *room)
{
	bool has_ordinal;

	return CLIPPED_JOIN(room, str_of(pod->namespace), str_of("/"),
	                    workload_of_pod(pod, object_owner(pod), &has_ordinal));
}

static int
compare_moves(const void *left, const void *right)
{
	const struct pod_move *a = left, *b = right;

	return a->moment.at != b->moment.at ? COMPARE(a->moment.at, b->moment.at)
	                                    : strcmp(a->pod->name, b->pod->name);
}

struct moves
moves_of(struct arena *arena, const struct event_store *store)
{
	struct moves moves = {.last_event = MSEC_UNKNOWN};
	VEC(move_list *) lists = {0};

	VEC_EACH(item, &store->objects) {
		const struct object *pod = *item;
		const struct kube_event *born = events_find(pod, EVENT_SCHEDULED);
		const struct kube_event *stopped = events_find(pod, EVENT_STOPPED);
		struct clipped room;
		move_list **list;

		VEC_EACH(event, &pod->events)
			moves.last_event = msec_max(moves.last_event, (*event)->last.at);
		if (!born && !stopped)
			continue;
		list = (move_list **)map_slot(arena, &moves.by_workload, workload_key(pod, &room));
		if (!*list)
			*list = *VEC_PUSH(arena, &lists) = ARENA_NEW(arena, move_list);
		if (born)
			*VEC_PUSH(arena, *list) = (struct pod_move){born->first, pod, false};
		if (stopped)
			*VEC_PUSH(arena, *list) = (struct pod_move){stopped->first, pod, true};
	}
	VEC_EACH(list, &lists)
		VEC_SORT(*list, compare_moves);
	return moves;
}

/* The moves of the pod's workload, and how many of them are before `at`. */
static size_t
count_before(const struct moves *moves, const struct object *pod, msec at, move_list *list)
{
	struct clipped room;
	const move_list *found = map_get(&moves->by_workload, workload_key(pod, &room));
	size_t low = 0, high = found ? found->count : 0;

	*list = found ? *found : (move_list){0};
	while (low < high) {
		size_t middle = (low + high) / 2;

		if (list->items[middle].moment.at < at)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

msec
moves_next(const struct moves *moves, const struct object *pod, msec at)
{
	move_list list;

	for (size_t i = count_before(moves, pod, at, &list); i < list.count; i++) {
		if (list.items[i].pod != pod)
			return list.items[i].moment.at;
	}
	return MSEC_UNKNOWN;
}

static bool
takes_place_of(const struct object *pod, const struct object *owner, const struct object *old)
{
	const struct object *top = object_owner(owner);

	if (object_is(owner, "daemonset"))
		return pod->host && str_is(str_of(old->host), pod->host);
	if (top && top->state && top->state->recreates)
		return object_owner(old) != owner;
	return strcmp(pod->name, old->name) == 0 && has_generated_name(pod);
}

struct moment
moves_awaited_stop(const struct moves *moves, const struct object *pod, const struct object *owner,
                   msec at)
{
	move_list list;
	size_t count;

	if (object_is(owner, "replicaset") && !(object_owner(owner) && object_owner(owner)->state &&
	                                        object_owner(owner)->state->recreates))
		return NO_MOMENT;
	count = count_before(moves, pod, at + 1, &list);
	for (size_t i = count; i-- > 0 && count - i <= MOST_LOOKS;) {
		const struct pod_move *move = &list.items[i];

		if (at - move->moment.at > LONGEST_STOP)
			break;
		if (move->is_stop && move->pod != pod && takes_place_of(pod, owner, move->pod))
			return move->moment;
	}
	return NO_MOMENT;
}
