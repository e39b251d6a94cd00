/* Takes Terragrunt's prefixes off the lines of the Terraform that it runs. */
#pragma once

#include "parsers/input/line.h"

struct wrapped {
	struct str unit; /* empty when the line names none */
	struct str level;
	struct str text; /* with its indentation */
	struct stamp stamp;
	bool from_terraform; /* the line says so */
};

/* False for most lines that are in no text preset: those begin with a time or a level. */
static inline bool
terragrunt_may_wrap(struct str text)
{
	return text.len >= 5 &&
	       (str_starts(text, "time=") || (text.data[1] >= 'A' && text.data[1] <= 'Z' &&
	                                      (text.data[0] != '[' || text.data[4] == '[')));
}

/* For a line that terragrunt_may_wrap. False when it is in none of the text presets. */
bool terragrunt_unwrap(const struct line *line, struct wrapped *wrapped);
/* The unit's directory without its parts that change from run to run. */
struct str terragrunt_unit(struct str directory);
