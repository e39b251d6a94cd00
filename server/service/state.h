/* The state of a stored series, for series_apply, and the baselines that explain its verdicts. */
#pragma once

#include "core/series/usual.h"
#include "server/service/service.h"

struct state_request {
	const struct series_record *series;
	enum run_kind kind;
	uint32_t key_version;
	int64_t until;           /* the state is that before this run */
	const number_list *pins; /* those of that time; NULL for today's */
	const char *trial;       /* whose earlier runs are wanted too; may be NULL */
	bool only_if_latest;     /* give up if the cache knows of later runs */
};

/* While it is open, no other thread can use the series. */
struct series_state {
	struct call *call;
	struct arena *arena; /* gone when it is closed */
	struct state_request request;
	struct kept_series *kept;
	struct policy policy;
	struct series series;
	number_list pins;
	struct tracks *earlier;
	bool overtaken; /* see `only_if_latest`; nothing was loaded */
};

/* Close it even if this fails. */
int state_open(struct call *call, struct state_request request, struct series_state *state,
               struct err *err);
/* For the series' deployments or, if it has none, the next kind of run, as they are now. */
int state_open_latest(struct call *call, const struct series_record *series,
                      enum run_kind first_kind, struct series_state *state, struct err *err);
void state_close(struct series_state *state);

/* Takes over `arena`, which holds the observation of a run that may be stored as `body`. */
void state_keep_judged(struct series_state *state, struct arena *arena,
                       const struct observation *seen, struct body_ref body);
/* The tracks as bytes, if it is time to save them; otherwise empty. */
struct str state_to_save(struct series_state *state);

/* The model run beside the series; NULL if the series has no runs. */
int state_compare_model(struct series_state *state, const struct comparison **comparison,
                        struct err *err);
/*
 * The baseline for a run that was judged or, with `transition` NULL, that of the whole series. It
 * is NULL if there is none, and lives until the state is closed.
 */
int state_baseline(struct series_state *state, const struct transition *transition,
                   struct baseline **baseline, struct err *err);
