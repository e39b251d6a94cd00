#include "parsers/input/encoding.h"

#include <errno.h>

#define MOST_LEADING_NULS MIB(1024)
#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

/* Four characters in a row that each have a NUL for their other half. */
static bool
looks_like_utf16(struct str s)
{
	if (s.len < 8)
		return false;
	for (size_t i = 1; i < 8; i++) {
		if ((s.data[i] == '\0') == (s.data[i - 1] == '\0'))
			return false;
	}
	return true;
}

int
decoder_open(struct decoder *decoder, struct source source, struct str head, struct err *err)
{
	*decoder = (struct decoder){.source = source};
	if (looks_like_utf16(head))
		return err_set(err, ERR_INVALID,
		               "it looks like UTF-16 with no byte order mark; convert it with "
		               "`iconv -f UTF-16%s -t UTF-8`",
		               head.data[0] ? "LE" : "BE");
	if (!str_starts(head, "\xff\xfe") && !str_starts(head, "\xfe\xff"))
		return 0;
	decoder->conversion = iconv_open("UTF-8", "UTF-16");
	if ((intptr_t)decoder->conversion == -1)
		return err_set(err, ERR_INTERNAL, "cannot convert UTF-16: %s", strerror(errno));
	return 0;
}

void
decoder_close(struct decoder *decoder)
{
	if (decoder->conversion)
		iconv_close(decoder->conversion);
	buffer_free(&decoder->undecoded);
}

/* Returns the bytes written. Half a character stays behind, for the next call. */
static size_t
convert(struct decoder *decoder, char *into, size_t len)
{
	struct buffer *undecoded = &decoder->undecoded;
	char *from = undecoded->data;
	size_t left = undecoded->len, room = len;

	while (iconv(decoder->conversion, &from, &left, &into, &room) == (size_t)-1 &&
	       errno == EILSEQ && room >= strlen(REPLACEMENT_CHARACTER)) {
		into = mempcpy(into, REPLACEMENT_CHARACTER, strlen(REPLACEMENT_CHARACTER));
		room -= strlen(REPLACEMENT_CHARACTER);
		from += 2;
		left -= 2;
	}
	memmove(undecoded->data, from, left);
	buffer_truncate(undecoded, left);
	return len - room;
}

static ssize_t
read_utf16(void *context, char *into, size_t len, struct err *err)
{
	struct decoder *decoder = context;
	size_t wanted = len / 2, written = 0; /* two bytes become three at most */

	while (written == 0) {
		size_t kept = decoder->undecoded.len;
		ssize_t got = decoder->source.read(decoder->source.context,
		                                   buffer_extend(&decoder->undecoded, wanted),
		                                   wanted, err);

		buffer_truncate(&decoder->undecoded, kept + (size_t)MAX(got, 0));
		if (got <= 0)
			return got;
		written = convert(decoder, into, len);
	}
	return (ssize_t)written;
}

static size_t
count_leading_nuls(const char *bytes, size_t len)
{
	size_t count = 0;

	if (bytes[0] == '\0' && memcmp(bytes, bytes + 1, len - 1) == 0)
		return len;
	while (bytes[count] == '\0')
		count++;
	return count;
}

static ssize_t
read_utf8(void *context, char *into, size_t len, struct err *err)
{
	struct decoder *decoder = context;
	const char *nul;
	ssize_t got;

	do {
		size_t nuls;

		got = decoder->source.read(decoder->source.context, into, len, err);
		if (got <= 0)
			return got;
		if (decoder->in_text)
			break;
		nuls = count_leading_nuls(into, (size_t)got);
		decoder->leading_nuls += nuls;
		if (decoder->leading_nuls > MOST_LEADING_NULS)
			return err_set(
				err, ERR_INVALID,
				"it is binary, not a text log: it begins with 1 GiB of NULs");
		got -= (ssize_t)nuls;
		memmove(into, into + nuls, (size_t)got);
	} while (got == 0);
	decoder->in_text = true;
	nul = memchr(into, '\0', (size_t)got);
	if (nul && looks_like_utf16((struct str){nul, (size_t)(into + got - nul)}))
		decoder->mixed = true;
	return got;
}

struct source
decoder_source(struct decoder *decoder)
{
	return (struct source){decoder->conversion ? read_utf16 : read_utf8, decoder};
}
