/* Lays out a page for a terminal: headlines, paragraphs and tables that fit its width. */
#pragma once

#include "core/report/page.h"

extern const struct layout terminal_layout;

/* With no colour, and nothing cut to fit. Close its arena when it is written. */
struct page terminal_plain_page(struct buffer *out);
