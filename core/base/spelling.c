#include "core/base/spelling.h"

enum {
	LONGEST_WORD = 32,
	LETTERS_FOR_TWO_SLIPS = 7,
};

/* A slip is a letter added, lost or changed, or two that swapped places. */
static size_t
count_slips(struct str a, struct str b)
{
	size_t slips[LONGEST_WORD + 1][LONGEST_WORD + 1];

	if (a.len > LONGEST_WORD || b.len > LONGEST_WORD)
		return SIZE_MAX;
	for (size_t i = 0; i <= a.len; i++) {
		for (size_t j = 0; j <= b.len; j++) {
			size_t best = i + j;

			if (i > 0 && j > 0)
				best = MIN(MIN(slips[i - 1][j], slips[i][j - 1]) + 1,
				           slips[i - 1][j - 1] + (a.data[i - 1] != b.data[j - 1]));
			if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] &&
			    a.data[i - 2] == b.data[j - 1])
				best = MIN(best, slips[i - 2][j - 2] + 1);
			slips[i][j] = best;
		}
	}
	return slips[a.len][b.len];
}

const char *
spelling_nearest(struct str typed, const text_list *known)
{
	size_t too_many = typed.len < LETTERS_FOR_TWO_SLIPS ? 2 : 3, begun_count = 0;
	const char *nearest = NULL, *begun = NULL;

	VEC_EACH(word, known) {
		size_t slips = count_slips(typed, str_of(*word));

		if (slips < too_many) {
			too_many = slips;
			nearest = *word;
		}
		if (str_same(str_first(str_of(*word), typed.len), typed)) {
			begun = *word;
			begun_count++;
		}
	}
	return nearest || begun_count != 1 ? nearest : begun;
}
