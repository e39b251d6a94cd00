/* What was read of one run of a playbook. Its clock and its failures are known only at its end. */
#pragma once

#include "parsers/draft.h"
#include "parsers/formats/ansible/message.h"
#include "parsers/formats/ansible/reason.h"

/* One moment on the two clocks that a log can have. */
struct task_moment {
	msec stamp;   /* log_path's or a wrapper's */
	msec elapsed; /* profile_tasks' */
};

#define NO_MOMENT ((struct task_moment){MSEC_UNKNOWN, MSEC_UNKNOWN})

/* One banner: `serial` prints one for each batch. */
struct play {
	const char *name;
	struct stamp stamp;
	msec stamp_before; /* of the line before it */
	uint32_t line;
	struct span *span;
};

struct task {
	const char *name;
	struct play *play; /* NULL if the log begins inside it */
	struct task_moment start;
	struct task_moment end;
	uint32_t line;
	uint32_t retries; /* the most of any host */
	bool timed;       /* a time line followed its banner */
	bool worked;
	bool skipped;
	bool counts_down; /* it is a pause that ends by itself */
	bool asks;        /* it is one that waits for a person */
	struct span *span;
};

/* One host's failure in one task. */
struct failure {
	struct task *task;
	struct host *host;
	struct failure *earlier; /* of the same host */
	struct reason reason;
	uint32_t line;
	bool ignored;
	bool fatal;
};

struct host {
	const char *name;
	struct task *task; /* the last that it reported on */
	struct failure *failure;
	struct task *passed;  /* the last in which it was ok or changed */
	struct task *changed; /* the last that may have changed it */
	struct task *retried;
	uint32_t retries;
	bool tallied; /* the recap has its row */
};

struct summary_row {
	const char *name;
	msec duration;
	uint32_t line;
};

/* What the results add up to, for comparing with a recap. */
struct shown_counts {
	int64_t ok;
	int64_t perhaps_ok; /* includes and failures, which a recap may count as ok too */
	int64_t changed;    /* failures too */
};

struct playbook {
	struct draft *draft;
	struct playbook *previous; /* of the same writer; then the first of that one's command */
	struct reason_reader reasons;
	struct shown_counts shown;
	struct recap_counts recap;
	msec resumed_at; /* what profile_tasks' clock read before its first time line here */
	bool has_pid;
	VEC(struct task *) tasks;
	VEC(struct failure *) failures;
	VEC(struct summary_row) summary;
	struct map hosts;
	struct play *first_play;
	struct play *play;
	struct stamp first_stamp;
	msec echoed_at; /* when the shell echoed its command, if it did */
	uint32_t echo_line;
	struct task_moment latest;
	msec origin;         /* the stamp at which `elapsed` was 0 */
	msec hidden_start;   /* from a time line whose banner has not been printed */
	const char *error;   /* of the command, unless work went on after it */
	size_t unignored;    /* how many `failures` a "...ignoring" could still mean */
	size_t answered;     /* tasks whose first result is not a skip */
	size_t answered_now; /* those whose first result came with their banner */
	size_t tallies;
	bool profiled;
	bool late_banners;
	bool clock_went_back;
	bool recapped;
};

/* Whether the stamps show that banners were held back until a host had finished. */
bool playbook_holds_banners(const struct playbook *playbook);
/* Adds the playbook that the same command ran next, and drops that one's draft. */
void playbook_append(struct playbook *playbook, const struct playbook *next);
/* Whether the recap counts changes that no task shows. */
bool playbook_lacks_tasks(const struct playbook *playbook);
/* Fills the draft. False if it has tasks, but nothing says how long they took. */
bool playbook_write(struct playbook *playbook);
