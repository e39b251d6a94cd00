# Reads a program's --help, and that of each of its commands, for the writers beside this file.
#   commands[1..command_count]          their names; "" stands for the program itself
#   usage, summary, details, examples   by command
#   flags[command, 1..flag_count[command]]   lines of the help, for split_flag

BEGIN { command = "" }

function add_command(name, text) {
	commands[++command_count] = name
	summary[name] = text
}

# Sets flag_letter, flag_name, flag_value and flag_help.
function split_flag(line) {
	sub(/^ +/, "", line)
	flag_letter = ""
	if (line ~ /^-[^-], /) {
		flag_letter = substr(line, 2, 1)
		line = substr(line, 5)
	}
	match(line, /^[^ ]+ /)
	flag_name = substr(line, 3, RLENGTH - 3)
	line = substr(line, RLENGTH + 1)
	match(line, /^[^ ]*/)
	flag_value = substr(line, 1, RLENGTH)
	flag_help = substr(line, RLENGTH + 1)
	sub(/^ +/, "", flag_help)
}

function takes_path() {
	return flag_value ~ /FILE|PATH|FOLDER/
}

# The words of a command's usage that are typed as they stand, such as "pin unpin".
function verbs(name,    words, count, i, found) {
	count = split(usage[name], words, /[][ |]+/)
	for (i = 1; i <= count; i++) {
		if (words[i] ~ /^[a-z][a-z-]*$/ && words[i] != program && words[i] != name)
			found = found (found == "" ? "" : " ") words[i]
	}
	return found
}

# Unlike gsub, gives no character a special meaning.
function replace(text, old, new,    at, done) {
	while ((at = index(text, old)) > 0) {
		done = done substr(text, 1, at - 1) new
		text = substr(text, at + length(old))
	}
	return done text
}

function shell_quote(text) {
	return "'" replace(text, "'", "'\\''") "'"
}

# A flag that every command has is the program's.
function gather_common_flags(    c, i, name, line, kept) {
	for (c = 1; c <= command_count; c++) {
		name = commands[c]
		kept = 0
		for (i = 1; i <= flag_count[name]; i++) {
			line = flags[name, i]
			if (uses[line] < command_count || command_count == 1)
				flags[name, ++kept] = line
			else if (c == 1)
				flags["", ++flag_count[""]] = line
		}
		flag_count[name] = kept
	}
}

/^Usage: / {
	command = ($3 in summary) ? $3 : ""
	usage[command] = substr($0, 8)
	part = "details"
	next
}
/^(Commands|Flags|Examples?):$/ { part = $0; next }
/^$/ && part != "details" { part = "details"; next }

# lapwingd describes its commands in its one help: a usage line, a summary, then flags.
index($0, program " ") == 1 && flag_count[""] > 0 {
	command = $2
	usage[command] = $0
	part = "summary"
	next
}
part == "summary" { sub(/^ +/, ""); add_command(command, $0); part = "Flags:"; next }

part == "Commands:" { name = $1; sub(/^ +[^ ]+ +/, ""); add_command(name, $0); next }
part == "Flags:" && /^  -/ { flags[command, ++flag_count[command]] = $0; uses[$0]++; next }
part ~ /^Example/ {
	owner = (flag_count[""] > 0) ? "" : command
	examples[owner] = examples[owner] substr($0, 3) "\n"
	next
}
!/--help` tells more/ { details[command] = details[command] $0 "\n" }

END {
	gather_common_flags()
	if (command_count == 0 || flag_count[""] == 0) {
		print "found no commands or no flags in the help of " program >"/dev/stderr"
		exit 1
	}
	commands[0] = ""
}
