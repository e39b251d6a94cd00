/* What Lapwing concludes about one run. */
#pragma once

/* These values are stored and sent: add at the end only. */
enum verdict {
	VERDICT_UNKNOWN, /* nothing to compare with, or too few steps in common */
	VERDICT_OK,
	VERDICT_FASTER,
	VERDICT_SLOWER,    /* this run took longer than the baseline explains */
	VERDICT_REGRESSED, /* a confirmed, lasting slow-down */
	VERDICT_FAILED,    /* the run failed or is incomplete */
	VERDICT_COUNT
};

struct judgement {
	enum verdict verdict;
	const char *reason; /* in plain words */
};

const char *verdict_name(enum verdict verdict);
