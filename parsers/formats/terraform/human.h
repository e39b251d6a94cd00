/* Reads the Terraform output that another tool quotes in its own log. */
#pragma once

#include "parsers/draft.h"

struct terraform_human;

/* For one Terraform command. Resources become spans of `draft`, under `parent` unless NULL. */
struct terraform_human *terraform_human_open(struct draft *draft, struct span *parent) NEVER_NULL;
/* True for a Terraform line. `text` is trimmed, `at` may be unknown. The draft's outcome stays. */
bool terraform_human_line(struct terraform_human *human, struct str text, msec at, uint32_t line);
/* With `failed`, work that has no end line is failed or cancelled instead of unfinished. */
void terraform_human_close(struct terraform_human *human, bool failed);
