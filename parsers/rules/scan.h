/* The parser behind every format that a rules file defines. */
#pragma once

#include "parsers/format.h"
#include "parsers/rules/grammar.h"

/* `grammar` must outlive the form. */
struct form scan_form(const struct grammar *grammar);
