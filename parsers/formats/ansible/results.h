/* What the hosts report: results, failures and retries, and their rows in the recap. */
#pragma once

#include "parsers/formats/ansible/message.h"
#include "parsers/formats/ansible/playbook.h"

/* Returns the failure if the lines that follow may hold its text, and otherwise NULL. */
struct failure *results_add(struct playbook *playbook, struct task *task,
                            const struct ansible_message *message, const struct line *line);
void results_ignore(struct playbook *playbook, const struct task *task);
void results_retry(struct playbook *playbook, struct task *task, struct str name);
void results_tally(struct playbook *playbook, struct str name, struct recap_counts counts);
