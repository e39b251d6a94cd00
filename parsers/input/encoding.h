/* Turns the bytes of one text file into UTF-8. Only a byte order mark selects a conversion. */
#pragma once

#include <iconv.h>

#include "core/base/buffer.h"
#include "parsers/input/source.h"

struct decoder {
	struct source source;
	iconv_t conversion; /* NULL for UTF-8 */
	struct buffer undecoded;
	uint64_t leading_nuls;
	bool in_text;
	bool mixed; /* UTF-16 was seen in a file that does not begin with its mark */
};

/* `head` is how `source` begins. Close the decoder only if this succeeds. */
int decoder_open(struct decoder *decoder, struct source source, struct str head, struct err *err);
/* Drops leading NULs, which a log has after it was truncated under its writer. */
struct source decoder_source(struct decoder *decoder);
void decoder_close(struct decoder *decoder);
