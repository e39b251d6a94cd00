/* Commands that the shell starts together: pipelines, and jobs that it waits for. */
#pragma once

#include "parsers/formats/script/marks.h"

/* Takes the first mark off `marks`, with those that began together with it, as one. */
struct mark marks_take_command(struct arena *arena, mark_list *marks);
