#include "core/export/csv_cells.h"

#include <csv.h>
#include <inttypes.h>

#include "core/base/formula.h"

/* A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first. */
void
csv_put_text(struct buffer *out, const char *text)
{
	struct buffer cell = {0};
	size_t len;

	if (text) {
		if (looks_like_formula(str_of(text)))
			buffer_putc(&cell, '\'');
		buffer_puts(&cell, text);
		len = csv_write(NULL, 0, buffer_str(&cell).data, cell.len);
		csv_write(buffer_extend(out, len), len, buffer_str(&cell).data, cell.len);
		buffer_free(&cell);
	}
	buffer_putc(out, ',');
}

void
csv_put_seconds(struct buffer *out, msec time)
{
	buffer_printf(out, "%s,", msec_known(time) ? msec_format_seconds(time).text : "");
}

void
csv_put_ordinal(struct buffer *out, uint32_t number)
{
	if (number > 0)
		buffer_printf(out, "%u", number);
	buffer_putc(out, ',');
}

void
csv_put_flag(struct buffer *out, bool flag)
{
	buffer_puts(out, flag ? "true," : "false,");
}

void
csv_end_row(struct buffer *out)
{
	out->data[out->len - 1] = '\n';
}

void
csv_put_number(struct buffer *out, int64_t number)
{
	buffer_printf(out, "%" PRId64 ",", number);
}
