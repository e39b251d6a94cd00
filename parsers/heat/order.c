/* Times are whole seconds, so within a second only the order of the rows tells start from end. */
#include "parsers/heat/order.h"

#include "parsers/heat/tree.h"

static bool
is_newest_first(const struct heat_event *events, size_t count)
{
	long forward = 0;

	for (size_t i = 1; i < count; i++)
		forward += COMPARE(events[i].at, events[i - 1].at);
	if (forward != 0 || count < 2)
		return forward < 0;
	return events[0].state.status != HEAT_IN_PROGRESS &&
	       events[count - 1].state.status == HEAT_IN_PROGRESS;
}

void
heat_face_forward(struct heat_events *events)
{
	struct heat_event *list = events->list.items;
	size_t count = events->list.count;

	if (is_newest_first(list, count)) {
		for (size_t i = 0; i < count / 2; i++) {
			struct heat_event swapped = list[i];

			list[i] = list[count - 1 - i];
			list[count - 1 - i] = swapped;
		}
	}
	for (size_t i = 1; i < count; i++) {
		list[i].order = (uint32_t)i;
		list[i].pass = list[i - 1].pass + (list[i].at < list[i - 1].at);
	}
}

static int
compare_events(const void *left, const void *right)
{
	const struct heat_event *a = left, *b = right;

	if (a->node->root != b->node->root)
		return COMPARE(a->node->root->number, b->node->root->number);
	return a->at != b->at ? COMPARE(a->at, b->at) : COMPARE(a->order, b->order);
}

/* Equal events in one pass over the clock are two events: bare names recur. */
static bool
is_repeat(struct arena *scratch, struct map *first_passes, const struct heat_event *event)
{
	const int64_t identity[] = {event->at, event->node->number, event->state.action,
	                            event->state.status, event->voice};
	void **slot = map_slot(scratch, first_passes,
	                       (struct str){(const char *)identity, sizeof(identity)});

	if (!*slot)
		*slot = arena_copy(scratch, &event->pass, 1, sizeof(event->pass));
	return *(const uint32_t *)*slot != event->pass;
}

void
heat_sort(struct heat_events *events)
{
	bool one_pass =
		events->list.count == 0 || events->list.items[events->list.count - 1].pass == 0;
	struct map first_passes = {0};
	struct arena *scratch;
	size_t kept = 0;

	VEC_SORT(&events->list, compare_events);
	if (one_pass)
		return;
	scratch = arena_open();
	VEC_EACH(event, &events->list) {
		if (!is_repeat(scratch, &first_passes, event))
			events->list.items[kept++] = *event;
	}
	events->list.count = kept;
	arena_close(scratch);
}
