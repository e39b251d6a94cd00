#include "parsers/format.h"

static const struct form *const forms[] = {NULL};

const struct format openshift_format = {.name = "openshift", .key_version = 1, .forms = forms};
