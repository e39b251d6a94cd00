/* What one line of Ansible's output says. */
#pragma once

#include "parsers/input/line.h"

enum message_kind {
	MESSAGE_OTHER,
	MESSAGE_PLAY,
	MESSAGE_TASK, /* or handler */
	MESSAGE_RECAP,
	MESSAGE_TIME, /* from profile_tasks */
	MESSAGE_DONE,
	MESSAGE_SKIPPED,
	MESSAGE_FAILED,
	MESSAGE_IGNORING,
	MESSAGE_RETRYING,
	MESSAGE_ERROR, /* of the command, not of a host */
	MESSAGE_INTERRUPTED,
	MESSAGE_VERSION, /* the first line of a verbose run */
};

struct ansible_message {
	enum message_kind kind;
	struct str name; /* of a play, task or host */
	struct str rest; /* a result, an error's text, a time line's date, or an include's hosts */
	msec previous;   /* a time line's two durations */
	msec elapsed;
	bool check_mode;
	bool changed; /* of a result */
};

/* A row of the recap, or the sum of several. */
struct recap_counts {
	int64_t ok;
	int64_t changed;
	int64_t failures; /* tasks that failed or could not reach the host */
};

struct ansible_message message_read(struct str text);
/* Takes log_path's "p=92 u=root n=ansible INFO| ", whose timestamp is gone already. */
bool message_take_process(struct str *text, struct str *pid);
bool message_read_tally(struct str text, struct str *host, struct recap_counts *counts);
/* A row of profile_tasks' summary. */
bool message_read_summary(struct str text, struct str *name, msec *duration);
/* The date of a time line; unknown unless it is in English or ISO 8601. */
msec message_date(struct str text);
