/* Standard output for results, standard error for everything else. */
#pragma once

#include "client/command.h"

extern const struct flag all_steps_flag;

struct report_style output_style(const struct args *args);
/* Writes and empties `invocation->out`. A result that cannot be written is an error. */
int output_flush(struct invocation *invocation, struct err *err);

/* The result of a change: {what: name} as JSON, and the sentence as text. All is clean text. */
void output_done(struct invocation *invocation, const char *what, const char *name,
                 const char *sentence);

/* One line, "lapwing: ...", in which text from a log or a server cannot move the cursor. */
void output_notice(const char *format, ...) PRINTF_LIKE(1, 2);
/* `about` names the run, or is NULL. */
void output_warnings(const char *about, const text_list *warnings);
/* True when nothing could be compared, and the two sides are logs of different tools. */
bool diff_mixes_formats(const struct diff *diff);
void output_diff_warnings(const struct diff *diff);

#define CLEAR_LINE "\r\033[K"
#define REDRAW_INTERVAL (SECOND / 5)

/* Whether standard error is a terminal, on which a line of progress can be drawn again. */
bool output_can_redraw(void);
