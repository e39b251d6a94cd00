# Writes the completion for zsh.

function print_flags(name, indent,    i, rest) {
	for (i = 1; i <= flag_count[name]; i++) {
		split_flag(flags[name, i])
		rest = "[" replace(flag_help, "]", "\\]") "]"
		if (flag_value != "")
			rest = rest ":" replace(flag_value, ":", "\\:") ":" (takes_path() ? "_files" : " ")
		print indent shell_quote("*--" flag_name (flag_value == "" ? "" : "=") rest)
		if (flag_letter != "")
			print indent shell_quote("*-" flag_letter rest)
	}
}

END {
	print "#compdef " program "\n# Made from `" program " --help`."
	print "local context state state_descr line\nlocal -A opt_args\nlocal -a common own names"
	print "common=("
	print_flags("", "\t")
	print ")\nnames=("
	for (c = 1; c <= command_count; c++)
		print "\t" shell_quote(commands[c] ":" summary[commands[c]])
	print ")"
	print "_arguments $common '1:command:{_describe command names}' '*::argument:->rest' && return"
	print "[[ $state == rest ]] || return\ncase $words[1] in"
	for (c = 1; c <= command_count; c++) {
		print commands[c] ")\n\town=("
		print_flags(commands[c], "\t\t")
		if (verbs(commands[c]) != "")
			print "\t\t'1:action:(" verbs(commands[c]) ")'"
		print "\t) ;;"
	}
	print "esac\n_arguments -S $common $own '*:file:_files'"
}
