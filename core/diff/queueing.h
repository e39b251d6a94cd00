/* How much of a change in wall time real runs show to be waiting. */
#pragma once

#include "core/diff/usual_path.h"

/* How much longer the steps of one critical path were held up than in the other run. */
struct holdup {
	msec pauses; /* between one step and the next */
	msec order;  /* behind steps that they overlapped in the other run */
};

struct queueing {
	msec *pauses_now; /* ahead of each step */
	msec *pauses_usual;
	struct holdup more; /* on the new path */
	struct holdup less; /* on the usual path */
	msec settled;       /* the change in waiting that needs no further proof */
};

struct queueing queueing_measure(const struct match *match, const struct profile *usual);
/* Takes a change in a pause that lies on both paths as it is. */
void queueing_settle(struct queueing *queueing, msec change);
/* The part of the time that no step's work explains, `rest`, that is a change in waiting. */
msec queueing_share(const struct match *match, const struct queueing *queueing, msec rest);
