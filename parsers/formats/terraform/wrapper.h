/* What Terragrunt's own messages mean for a run: its units, retries and errors. */
#pragma once

#include "parsers/formats/terraform/runs.h"
#include "parsers/formats/terraform/terragrunt.h"

/* As roster_read; a new list ends the run under way. */
bool wrapper_read_roster(struct runs *runs, struct str text);
/* For one line of `wrapped` that is not Terraform's. */
void wrapper_read_message(struct runs *runs, struct unit *unit, const struct wrapped *wrapped,
                          struct str text);
/* While runs->in_error_list. False for the first line after the list. */
bool wrapper_read_errors(struct runs *runs, const struct line *line);
