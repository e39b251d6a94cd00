/* Resource addresses, such as module.shop["eu.web: blue"].data.aws_ami.base[0]. */
#pragma once

#include "core/base/str.h"

enum address_mode {
	MODE_MANAGED,
	MODE_DATA,
	MODE_EPHEMERAL,
	MODE_ACTION,
};

struct address {
	struct str resource; /* everything before the last index; empty when there is no address */
	struct str local;    /* its end: TYPE.NAME */
	struct str index;    /* without brackets; 0.11 also writes NAME.3 for NAME[3] */
	enum address_mode mode;
};

/* A provisioner's output comes in bursts, with the same address before each line. Zero it. */
struct address_memo {
	char text[256];
	size_t len;             /* with the blank or colon that ends the address */
	struct address address; /* within `text` */
};

/* The length of the address that begins `text`; 0 for other references, such as var.region. */
size_t address_scan(struct str text, struct address *address);
/* The same, sooner when the address is that of the call before. The slices point into `text`. */
size_t address_scan_next(struct str text, struct address_memo *memo, struct address *address);
/* For a text that holds nothing else. */
bool address_parse(struct str text, struct address *address);
/* The length of the string in double quotes that begins `s`, with them; 0 if there is none. */
size_t quoted_length(struct str s);

static inline bool
address_take(struct str *s, struct address *address)
{
	size_t len = address_scan(*s, address);

	*s = str_skip(*s, len);
	return len > 0;
}

/* Takes a string in double quotes, and gives what is between them with its escapes. */
static inline bool
quoted_take(struct str *s, struct str *inside)
{
	size_t len = quoted_length(*s);

	if (len == 0)
		return false;
	*inside = (struct str){s->data + 1, len - 2};
	*s = str_skip(*s, len);
	return true;
}
