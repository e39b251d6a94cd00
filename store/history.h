/* All that the database contributes to the judgement of a series' next run. */
#pragma once

#include "store/alerts.h"

/* Runs of one kind that are not excluded. */
enum history_part {
	PART_WHOLE,   /* in the baseline, and not partial */
	PART_PARTIAL, /* in the baseline */
	PART_PINNED,
	PART_COUNTED,
	PART_COUNT
};

struct history_entry {
	enum history_part part;
	enum verdict verdict;
	struct body_ref body;
};

struct stored_history {
	VEC(struct history_entry) entries; /* oldest first within each part */
	alert_list alerts;                 /* see store_standing_alerts */
};

/* Of each part, the latest runs up to its limit. */
int store_read_history(struct store *store, struct arena *arena, const struct series_record *series,
                       enum run_kind kind, const int64_t limits[PART_COUNT],
                       struct stored_history *out, struct err *err);
bool stored_history_same(const struct stored_history *one, const struct stored_history *other);
