/* The `rename` and `ignore` rules, which change the steps of a finished run. */
#pragma once

#include "core/model/run.h"
#include "parsers/rules/pattern.h"

struct rename {
	struct compiled_pattern *from;
	const char *to;
};

typedef VEC(struct rename) rename_list;

struct key_rules {
	rename_list renames;
	VEC(struct compiled_pattern *) ignores;
};

/* Applies each rule to the result of the one before. */
int renames_apply(const rename_list *renames, struct arena *arena, struct str *key,
                  struct err *err);
int key_rules_apply(const struct key_rules *rules, struct arena *arena, struct run *run,
                    struct err *err);
