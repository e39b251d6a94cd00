#include "parsers/rules/clock.h"

#include <stdlib.h>

#include "core/base/attributes.h"

/* No step takes so long, but a machine with no battery boots in 1970. */
#define IMPOSSIBLE_LEAP (366 * DAY)
/* A line may be written a while after its uptime was read. */
#define UPTIME_SLACK (5 * SECOND)

msec
clock_tick(struct steady_clock *clock, msec at, uint32_t line)
{
	msec leap = clock->has_ticked ? at - clock->latest : 0;

	if (llabs(leap) > IMPOSSIBLE_LEAP) {
		clock->set_by += leap;
		/* Only an uptime can tell how long it really was. */
		clock->forward = clock->back = (struct clock_leap){leap, line};
	} else if (leap > clock->forward.size && llabs(clock->forward.size) < IMPOSSIBLE_LEAP) {
		clock->forward = (struct clock_leap){leap, line};
	} else if (leap < clock->back.size && llabs(clock->back.size) < IMPOSSIBLE_LEAP) {
		clock->back = (struct clock_leap){leap, line};
	}
	clock->has_ticked = true;
	clock->latest = at;
	return at - clock->set_by;
}

struct clock_leap
clock_check(struct steady_clock *clock, msec uptime)
{
	msec boot = clock->latest - clock->set_by - uptime;
	msec error = clock->has_boot ? boot - clock->boot : 0;
	struct clock_leap leap = error > 0 ? clock->forward : clock->back;
	bool was_set =
		leap.line > 0 &&
		(llabs(leap.size) > IMPOSSIBLE_LEAP ||
	         (llabs(error) > UPTIME_SLACK && (error < 0 || leap.size + UPTIME_SLACK >= error)));

	leap.size = was_set ? error : 0;
	clock->set_by += leap.size;
	clock->boot = boot - leap.size;
	clock->has_boot = true;
	clock->forward = clock->back = (struct clock_leap){0};
	return leap;
}
