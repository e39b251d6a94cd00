/* A rules file: changes to the keys of any format, a format of the user's own, or both. */
#pragma once

#include "parsers/format.h"

struct rules;

/* These check the file's sample too. After a success, call rules_close before the arena ends. */
int rules_read_file(struct arena *arena, const char *path, struct rules **rules, struct err *err);
int rules_read_text(struct arena *arena, const char *name, struct str text, struct rules **rules,
                    struct err *err);
/* Accepts NULL. Runs that were read with the rules stay valid. */
void rules_close(struct rules *rules);

/* The format that the file defines, or NULL. */
const struct format *rules_format(const struct rules *rules);
/* Renames and ignores steps. The run keeps its invariants. */
int rules_apply(const struct rules *rules, struct arena *arena, struct run *run, struct err *err);
