#include "parsers/format.h"

static const struct form *const forms[] = {NULL};

const struct format juju_format = {.name = "juju", .key_version = 1, .forms = forms};
