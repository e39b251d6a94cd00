# Writes a man page: the template, with its @WORDS@ filled in from the help.

function roff(text) {
	text = replace(replace(text, "\\", "\\e"), "-", "\\-")
	text = replace(replace(text, "'", "\\(aq"), "`", "\\(ga")
	text = replace(replace(text, "~", "\\(ti"), "\"", "\\(dq")
	return substr(replace("\n" text, "\n.", "\n\\&."), 2)
}

# A command leaves out the paragraphs that the program's description has already.
function print_details(name,    text, paragraphs, count, i, printed) {
	text = details[name]
	gsub(/^\n+|\n+$/, "", text)
	count = split(text, paragraphs, /\n\n+/)
	for (i = 1; i <= count; i++) {
		if (name == "" || index(details[""], paragraphs[i]) == 0)
			print (name != "" || printed++ ? ".PP\n" : "") roff(paragraphs[i])
	}
}

function print_flags(name,    i) {
	for (i = 1; i <= flag_count[name]; i++) {
		split_flag(flags[name, i])
		printf ".TP\n%s", flag_letter == "" ? "" : "\\fB\\-" flag_letter "\\fR, "
		printf "\\fB%s\\fR", roff("--" flag_name)
		print (flag_value == "" ? "" : " \\fI" roff(flag_value) "\\fR") "\n" roff(flag_help)
	}
}

function print_examples(name) {
	if (examples[name] != "")
		printf "%s.EX\n%s.EE\n", name == "" ? "" : ".PP\nFor example:\n.IP\n",
			roff(examples[name])
}

function print_commands(    c, name, text) {
	for (c = 1; c <= command_count; c++) {
		name = commands[c]
		text = usage[name]
		sub(/ +$/, "", text)
		print ".SS \"" roff(text) "\""
		text = toupper(substr(summary[name], 1, 1)) substr(summary[name], 2)
		print roff(text) (text ~ /\.$/ ? "" : ".")
		print_details(name)
		print_flags(name)
		print_examples(name)
	}
}

END {
	while ((status = (getline line <template)) > 0) {
		if (line == "@USAGE@")
			print roff(usage[""])
		else if (line == "@DESCRIPTION@")
			print_details("")
		else if (line == "@FLAGS@")
			print_flags("")
		else if (line == "@COMMANDS@")
			print_commands()
		else if (line == "@EXAMPLES@")
			print_examples("")
		else
			print replace(replace(line, "@VERSION@", version), "@DATE@", date)
	}
	if (status < 0) {
		print "cannot read " template >"/dev/stderr"
		exit 1
	}
}
