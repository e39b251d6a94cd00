/* The flags with which commands page through the server's lists. */
#pragma once

#include "client/command.h"
#include "proto/lists.h"

extern const struct flag limit_flag;
extern const struct flag after_flag;

/* With neither flag, text shows the end of a list, which is what people want to see. */
int paging_from_args(const struct invocation *invocation, struct paging *page, struct err *err);
/* Writes the `count` items of this page, and then tells a person if the list has more. */
int paging_finish(struct invocation *invocation, struct paging page, size_t count, int64_t next,
                  struct err *err);
