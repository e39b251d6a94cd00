/* Takes terminal escape sequences out of a line: colours, titles, links and Jenkins's notes. */
#pragma once

#include "core/base/buffer.h"

#define ESCAPE '\033'
/* Text that was copied from a web page has these for spaces. */
#define NO_BREAK_SPACE "\xc2\xa0"

/* Also makes no-break spaces plain. The result may point into `scratch`. */
struct str without_escapes(struct str raw, struct buffer *scratch);
