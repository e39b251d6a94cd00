# Writes the completion for fish.

function print_flags(name, start,    i) {
	for (i = 1; i <= flag_count[name]; i++) {
		split_flag(flags[name, i])
		printf "%s -l %s%s", start, flag_name, flag_letter == "" ? "" : " -s " flag_letter
		print (flag_value == "" ? "" : takes_path() ? " -rF" : " -x") " -d " shell_quote(flag_help)
	}
}

END {
	print "# Made from `" program " --help`."
	start = "complete -c " program
	print_flags("", start)
	for (c = 1; c <= command_count; c++)
		names = names " " commands[c]
	for (c = 1; c <= command_count; c++) {
		name = commands[c]
		print start " -n 'not __fish_seen_subcommand_from" names "' -f -a " name " -d " \
			shell_quote(summary[name])
		within = start " -n '__fish_seen_subcommand_from " name "'"
		print_flags(name, within)
		if (verbs(name) != "")
			print within " -f -a '" verbs(name) "'"
	}
}
