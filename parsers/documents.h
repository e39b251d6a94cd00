/* Hands the nodes of JSON or YAML documents to a form. */
#pragma once

#include "parsers/format.h"

/* Damage is a warning, which begins with `about`. Fails only if the lines cannot be read. */
int documents_feed(struct parse *parse, const struct form *form, void *state, struct lines *lines,
                   const char *about, struct err *err);
