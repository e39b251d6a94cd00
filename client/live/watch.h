/* Reads a growing log again and again, and warns of steps that are overdue. */
#pragma once

#include <sys/stat.h>

#include "client/command.h"
#include "core/series/overdue.h"
#include "parsers/log.h"

extern const struct flag baseline_flag;

struct watch {
	/* Set these, and zero the rest. */
	struct invocation *invocation;
	const char *path;
	const char *run_id;                  /* NULL to derive it from the log */
	const struct process_facts *process; /* NULL unless the log is that of `lapwing run` */
	void (*show_left)(const char *text); /* optional; the text may be empty */

	const struct baseline *baseline;
	msec least_excess;
	struct arena *pass;  /* holds `run` */
	struct run *run;     /* the last in the log; NULL while there is none */
	struct stat file;    /* as it was just before `run` was read */
	struct map steps;    /* key -> struct watched_step */
	msec first_began_at; /* of the first step that was seen running; 0 until then */
	VEC(struct overdue_step) to_report;
	size_t reported;
	bool wants_baseline;   /* of the series */
	bool server_complaint; /* one was made */
	msec call_after;       /* monotonic */
};

/* Reads a log with the invocation's format and rules, printing nothing. */
int watch_read_log(struct invocation *invocation, const char *path, struct log_options options,
                   struct log *log, struct err *err);
/* That of --baseline, or NULL without the flag. */
int baseline_from_flag(struct invocation *invocation, const struct baseline **baseline,
                       struct err *err);

int watch_open(struct watch *watch, struct err *err);
void watch_close(struct watch *watch);
/* Looks once, and returns how long to rest. It may wait for the server. */
msec watch_look(struct watch *watch);
/* When the file was last written. */
msec watch_written_at(const struct watch *watch);
