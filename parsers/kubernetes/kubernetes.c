#include "parsers/format.h"

static const struct form *const forms[] = {NULL};

const struct format kubernetes_format = {.name = "kubernetes", .key_version = 1, .forms = forms};
