/* Takes terminal escape sequences out of a line: colours, titles, links and Jenkins's notes. */
#pragma once

#include "core/base/buffer.h"

#define ESCAPE '\033'

/* The result may point into `scratch`. */
struct str without_escapes(struct str raw, struct buffer *scratch);
