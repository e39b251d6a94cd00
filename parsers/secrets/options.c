/* Passwords that only the program before them gives away, as its options have no telling name. */
#include "parsers/secrets/find.h"

#define NOTHING ((struct str){0})

enum {
	/* How far back a program's name is looked for. */
	COMMAND_MAX_BYTES = 160,
};

enum option_form {
	OPTION_APART,  /* -p VALUE, -p=VALUE or -pVALUE */
	OPTION_JOINED, /* only -pVALUE */
	OPTION_PAIR,   /* the value is USER:PASSWORD, or has a % for the colon */
};

static const struct {
	const char *program;
	const char *option;
	enum option_form form;
} options[] = {
	{"curl", "-u", OPTION_PAIR},        {"curl", "--user", OPTION_PAIR},
	{"curl", "-U", OPTION_PAIR},        {"curl", "--proxy-user", OPTION_PAIR},
	{"smbclient", "-U", OPTION_PAIR},   {"mysql", "-p", OPTION_JOINED},
	{"mariadb", "-p", OPTION_JOINED},   {"7z", "-p", OPTION_JOINED},
	{"login", "-p", OPTION_APART},      {"sshpass", "-p", OPTION_APART},
	{"mongo", "-p", OPTION_APART},      {"cqlsh", "-p", OPTION_APART},
	{"twine", "-p", OPTION_APART},      {"redis-cli", "-a", OPTION_APART},
	{"valkey-cli", "-a", OPTION_APART}, {"ldap", "-w", OPTION_APART},
	{"sqlcmd", "-P", OPTION_APART},     {"ipmitool", "-P", OPTION_APART},
	{"zip", "-P", OPTION_APART},        {"openssl", "-k", OPTION_APART},
	{"nuget", "-k", OPTION_APART},      {"nuget", "-p", OPTION_APART},
};

/* The words of the command that `before` ends in. */
static struct str
command_before(struct str before)
{
	static const char *const separators[] = {"&& ", "; ", "| "};
	struct str command = str_skip(before, before.len - MIN(before.len, COMMAND_MAX_BYTES)),
		   last;

	for (size_t i = 0; i < COUNT_OF(separators); i++) {
		if (str_take_last(&(struct str){command.data, command.len}, separators[i], &last))
			command = last;
	}
	return command;
}

static struct str
value_of_option(struct str rest, enum option_form form)
{
	struct str value, user;

	/* The words may be the items of a list: '-a', 'VALUE'. */
	if (form != OPTION_JOINED && !str_take(&rest, "', ") && !str_take(&rest, "\", ") &&
	    !str_take(&rest, " "))
		str_take(&rest, "=");
	value = str_starts(rest, "-") ? NOTHING : value_at(rest);
	if (form != OPTION_PAIR)
		return value;
	return str_take_until(&value, ":", &user) || str_take_until(&value, "%", &user)
	               ? (str_starts(value, "[redacted") || str_only(value, "*") ? NOTHING : value)
	               : NOTHING;
}

/* `echo VALUE | docker login --password-stdin`, and `echo USER:VALUE | chpasswd`. */
static struct str
piped_password(struct place at)
{
	struct str rest = at.rest, value, next, user;

	if (!str_take(&rest, "echo "))
		return NOTHING;
	str_take(&rest, "-n ");
	value = value_at(rest);
	next = str_first(str_skip(rest, value.len), COMMAND_MAX_BYTES);
	if (value.len == 0 || !str_take_until(&next, "|", &user) || user.len > strlen("\"\" "))
		return NOTHING;
	if (str_has(next, "chpasswd"))
		return str_take_until(&value, ":", &user) ? value : NOTHING;
	return str_has(next, "-stdin") || str_has(next, "--with-token") || str_has(next, "sudo -S")
	               ? value
	               : NOTHING;
}

struct str
find_option_value(struct place at)
{
	struct str dashes = without_trailing(at.before, "-"), word, command;

	if (dashes.len == at.before.len || dashes.len == 0 ||
	    !is_one_of(dashes.data[dashes.len - 1], " '\""))
		return piped_password(at);
	word = (struct str){at.before.data + dashes.len, at.before.len - dashes.len + at.rest.len};
	command = command_before(dashes);
	for (size_t i = 0; i < COUNT_OF(options); i++) {
		struct str rest = word;

		if (str_take(&rest, options[i].option) && !str_starts(rest, "assword") &&
		    str_has(command, options[i].program))
			return value_of_option(rest, options[i].form);
	}
	return NOTHING;
}
