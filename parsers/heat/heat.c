#include "parsers/format.h"

static const struct form *const forms[] = {NULL};

const struct format heat_format = {.name = "heat", .key_version = 1, .forms = forms};
