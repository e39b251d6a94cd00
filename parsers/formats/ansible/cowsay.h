/* Where cowsay is installed, Ansible prints its banners in a cow's speech bubble. */
#pragma once

#include "core/model/run.h"

/* Zero it. */
struct bubble {
	char text[KEY_MAX_BYTES];
	size_t len;
	bool open;
};

/* True for a line of a banner. `banner` is empty until the last, and then has the usual form. */
bool cowsay_read(struct bubble *bubble, struct str text, struct str *banner);
