/* Turns the YAML of a rules file into rules, and finds its mistakes. */
#pragma once

#include "parsers/rules/grammar.h"

/* A file that defines no format leaves `grammar` without step rules. */
int rules_compile(struct arena *arena, struct patterns *patterns, const struct config_node *root,
                  struct key_rules *keys, struct grammar *grammar, struct err *err);
