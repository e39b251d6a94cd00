#include "core/base/flags.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>

#include "core/base/spelling.h"

enum {
	GETOPT_WORD = 1,
	FIRST_LONG_CODE = 256,
	HELP_COLUMN = 26,
};

static const struct flag *
flag_with_code(const struct flag *const *flags, int code)
{
	for (int i = 0; flags[i]; i++) {
		if (code == FIRST_LONG_CODE + i || (code && code == flags[i]->letter))
			return flags[i];
	}
	return NULL;
}

/* The NAME of -NAME, --NAME and --NAME=VALUE. */
static struct str
name_in(const char *word)
{
	struct str name = {word, strcspn(word, "=")};

	return str_skip(name, strspn(word, "-"));
}

static int
refuse_unknown(struct arena *arena, const struct flag *const *flags, const char *word,
               struct err *err)
{
	text_list names = {0};
	const char *meant;

	for (; *flags; flags++)
		*VEC_PUSH(arena, &names) = (*flags)->name;
	meant = spelling_nearest(name_in(word), &names);
	return meant ? err_set(err, ERR_INVALID, "unknown flag '%s' (did you mean --%s?)", word,
	                       meant)
	             : err_set(err, ERR_INVALID, "unknown flag '%s'", word);
}

/* Terraform's users write -steps, which getopt would take for `-s teps`. */
static int
check_dashes(const struct flag *const *flags, const char *word, struct err *err)
{
	for (; strspn(word, "-") == 1 && *flags; flags++) {
		if (str_is(name_in(word), (*flags)->name))
			return err_set(err, ERR_INVALID, "write --%s with two dashes",
			               (*flags)->name);
	}
	return 0;
}

static int
refuse(struct arena *arena, const struct flag *const *flags, int code, const char *word,
       struct err *err)
{
	const struct flag *flag = flag_with_code(flags, optopt);

	if (flag && code == ':')
		return err_set(err, ERR_INVALID, "--%s needs a value: %s", flag->name, flag->value);
	if (flag)
		return err_set(err, ERR_INVALID, "--%s takes no value", flag->name);
	if (optopt)
		return err_set(err, ERR_INVALID, "unknown flag '-%c'", optopt);
	return refuse_unknown(arena, flags, word, err);
}

int
args_parse(struct arena *arena, const struct flag *const *flags, int argc, char **argv,
           struct args *args, struct err *err)
{
	VEC(struct option) options = {0};
	/* Return words in order, leave the messages to us, and let -#2 through. */
	const char *letters = "-:#::";

	for (int i = 0; flags[i]; i++) {
		*VEC_PUSH(arena, &options) = (struct option){
			flags[i]->name, flags[i]->value ? required_argument : no_argument, NULL,
			FIRST_LONG_CODE + i};
		if (flags[i]->letter)
			letters = arena_printf(arena, "%s%c%s", letters, flags[i]->letter,
			                       flags[i]->value ? ":" : "");
	}
	*VEC_PUSH(arena, &options) = (struct option){0};
	*args = (struct args){0};
	optind = 0;
	for (;;) {
		const struct flag *flag;
		int code;

		if (MAX(optind, 1) < argc && check_dashes(flags, argv[MAX(optind, 1)], err) < 0)
			return -1;
		code = getopt_long(argc, argv, letters, options.items, NULL);
		if (code == -1)
			break;
		flag = flag_with_code(flags, code);
		if (code == GETOPT_WORD || code == '#')
			*VEC_PUSH(arena, &args->words) = argv[optind - 1];
		else if (flag)
			*VEC_PUSH(arena, &args->flags) =
				(struct flag_use){flag, optarg ? optarg : ""};
		else
			return refuse(arena, flags, code, argv[optind - 1], err);
	}
	args->words_after_dashes = (size_t)(argc - optind);
	while (optind < argc)
		*VEC_PUSH(arena, &args->words) = argv[optind++];
	return 0;
}

const struct flag *
args_find_other(const struct args *args, const struct flag *const *allowed)
{
	VEC_EACH(use, &args->flags) {
		const struct flag *const *flag = allowed;

		while (*flag && *flag != use->flag)
			flag++;
		if (!*flag)
			return use->flag;
	}
	return NULL;
}

const char *
args_get(const struct args *args, const struct flag *flag)
{
	const char *value = NULL;

	VEC_EACH(use, &args->flags) {
		if (use->flag == flag)
			value = use->value;
	}
	return value;
}

int
args_get_integer(const struct args *args, const struct flag *flag, int64_t least, int64_t most,
                 int64_t *number, struct err *err)
{
	const char *text = args_get(args, flag);
	struct str rest = str_of(text);
	int64_t value;

	if (!text)
		return 0;
	if (!str_take_number(&rest, &value) || rest.len > 0 || value < least || value > most)
		return err_set(err, ERR_INVALID,
		               "--%s must be a whole number from %" PRId64 " to %" PRId64
		               ", not '%s'",
		               flag->name, least, most, text);
	*number = value;
	return 0;
}

int
args_get_decimal(const struct args *args, const struct flag *flag, double most, double *number,
                 struct err *err)
{
	const char *text = args_get(args, flag);
	double value;
	char *end;

	if (!text)
		return 0;
	value = strtod(text, &end);
	if (end == text || *end || !(value >= 0 && value <= most))
		return err_set(err, ERR_INVALID, "--%s must be a number from 0 to %.0f, not '%s'",
		               flag->name, most, text);
	*number = value;
	return 0;
}

void
flags_describe(struct buffer *out, const struct flag *const *flags)
{
	for (; *flags; flags++) {
		const struct flag *flag = *flags;
		size_t start = out->len;

		buffer_puts(out, "  ");
		if (flag->letter)
			buffer_printf(out, "-%c, ", flag->letter);
		buffer_printf(out, "--%s %s", flag->name, flag->value ? flag->value : "");
		buffer_printf(out, "%*s %s\n", MAX(HELP_COLUMN - (int)(out->len - start), 0), "",
		              flag->help);
	}
}
