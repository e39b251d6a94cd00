/* The flags with which commands page through the server's lists. */
#pragma once

#include "client/command.h"
#include "proto/lists.h"

extern const struct flag limit_flag;
extern const struct flag after_flag;

/* With neither flag, text shows the end of a list, which is what people want to see. */
int paging_from_args(const struct invocation *invocation, struct page *page, struct err *err);
/* Tells a person that the list goes on, before or after the `count` items of this page. */
void paging_hint(const struct invocation *invocation, struct page page, size_t count, int64_t next);
