/*
 *     < TASK [app : Unpack] >          / TASK [a name that is   \
 *                                      | too long for one line  |
 *                                      \ is wrapped]            /
 */
#include "parsers/formats/ansible/cowsay.h"

#define STARS " *"

static bool
take_frame(struct str *text, const char *left, const char *right)
{
	struct str inside = *text;

	if (!str_take(&inside, left) || !str_take_suffix(&inside, right))
		return false;
	*text = str_trim(inside);
	return true;
}

static void
append(struct bubble *bubble, struct str text)
{
	text = str_first(text, sizeof(bubble->text) - bubble->len);
	memcpy(bubble->text + bubble->len, text.data, text.len);
	bubble->len += text.len;
}

bool
cowsay_read(struct bubble *bubble, struct str text, struct str *banner)
{
	bool ends = str_starts(text, "<") || str_starts(text, "\\");

	if (take_frame(&text, "< ", " >") || take_frame(&text, "/ ", " \\")) {
		bubble->len = 0;
		bubble->open = str_starts(text, "PLAY") || str_starts(text, "TASK") ||
		               str_starts(text, "RUNNING HANDLER");
	} else if (bubble->open &&
	           (take_frame(&text, "| ", " |") || take_frame(&text, "\\ ", " /"))) {
		append(bubble, str_of(" "));
	} else {
		bubble->open = false;
	}
	if (!bubble->open)
		return false;
	append(bubble, text);
	if (ends)
		append(bubble, str_of(STARS));
	bubble->open = !ends;
	*banner = (struct str){bubble->text, ends ? bubble->len : 0};
	return true;
}
