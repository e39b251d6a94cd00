/* Gives each cause of a confirmed slow-down one alert. */
#pragma once

#include "core/series/stages.h"

/* What happened to one step at some run. */
struct suspect {
	struct subject *subject;
	struct finding finding;
	msec growth;
};

/* What happened to all the steps that have no alert. */
struct inquiry {
	VEC(struct suspect) suspects; /* largest growth first */
	msec growth;                  /* of those that are critical */
	bool takes_turns; /* it is not the medians that grew, but some step or other in each run */
	msec excused;     /* that of the other steps */
	const struct suspect *culprit; /* the largest in the family that grew most; or NULL */
	msec culprit_growth;
	size_t families;
	size_t grown;   /* families that grew by half of the threshold */
	double typical; /* the median growth of a family, as a share */
};

int compare_suspects(const void *left, const void *right);
bool blame_is_dismissed(const struct comparison *c, const struct subject *subject, msec time);
struct inquiry blame_inquire(const struct comparison *c, int64_t first_run);
/* The median, over the runs from `first_run` on, of the most that one step grew. */
msec blame_spikes(const struct comparison *c, const struct inquiry *inquiry, int64_t first_run);
/* Whether many steps have slowed together, and none stands out. */
bool blame_is_broad(const struct comparison *c, const struct inquiry *inquiry);
/* What these steps' growth adds to this run, once their slack is used up. */
msec blame_cost(const struct comparison *c, const struct suspect *suspects, size_t count);
/* The totals since the latest change under a live alert, which would otherwise be found again. */
void blame_take_totals(const struct hearing *hearing, struct sample *sample);
const char *blame_describe_rise(const struct comparison *c, const char *what,
                                struct finding finding);
void blame_add_members(struct hearing *hearing, const struct suspect *suspects, size_t count,
                       const struct alert *alert);
/* `total` has no `before` if no runs of the same work show the change. */
void blame_run(struct hearing *hearing, const struct inquiry *inquiry, struct finding total);
/* Opens an alert on the step or on the run, or adds the step to a live one. */
void blame_suspect(struct hearing *hearing, struct suspect suspect);
