/* Finds the tools that wrote a stretch of a log, and has their parsers read it. */
#pragma once

#include "parsers/nest/guest.h"

enum {
	NEST_MAX_PROGRAMS = 2000
};

struct nest;

/* Unless it `searches`, it has only the tools that are admitted by name. */
struct nest *nest_open(struct parse *host, bool searches) NEVER_NULL;
void nest_admit(struct nest *nest, struct tool_form tool);
void nest_feed(struct nest *nest, const struct line *line);
/* For a line that no other tool is to see. */
void nest_feed_one(struct nest *nest, struct tool_form tool, const struct line *line);
/* The program of a system log that wrote the line, as in struct guest. */
const char *nest_program(struct nest *nest, const struct line *line);
/* That of a line that was fed lately; else empty. It lasts until the next is fed. */
struct str nest_held_text(const struct nest *nest, uint32_t number);
/* A new command begins, so no document goes on past here. */
void nest_end_documents(struct nest *nest);
/* Ends the stretch, and returns the parsers that read it, finished; those admitted first lead. */
guest_list nest_finish(struct nest *nest);
