#include "parsers/format.h"

static const struct form *const forms[] = {NULL};

const struct format terraform_format = {.name = "terraform", .key_version = 1, .forms = forms};
