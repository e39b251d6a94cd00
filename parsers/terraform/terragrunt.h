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

/* False when the line is in none of the text presets. */
bool terragrunt_unwrap(const struct line *line, struct wrapped *wrapped);
/* The unit's directory without its parts that change from run to run. */
struct str terragrunt_unit(struct str directory);
