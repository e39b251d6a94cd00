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

/* False for other references, such as var.region or provider.aws. */
bool address_take(struct str *s, struct address *address);
/* The same for a text that holds nothing else. */
bool address_parse(struct str text, struct address *address);
/* Takes a string in double quotes, and gives what is between them with its escapes. */
bool quoted_take(struct str *s, struct str *inside);
