# Writes the completion for bash.

# Also notes, in `valued` and `pathed`, the flags that take a value and a path.
function flag_words(name,    i, words, forms) {
	for (i = 1; i <= flag_count[name]; i++) {
		split_flag(flags[name, i])
		words = words " --" flag_name
		forms = " --" flag_name (flag_letter == "" ? "" : " -" flag_letter)
		if (flag_value != "" && !noted[flag_name]++) {
			valued = valued forms
			pathed = pathed (takes_path() ? forms : "")
		}
	}
	return words
}

END {
	common = flag_words("")
	for (c = 1; c <= command_count; c++) {
		name = commands[c]
		names = names " " name
		cases = cases sprintf("\t%s) flags+='%s' words='%s' ;;\n", name, flag_words(name),
			verbs(name))
	}
	print "# Made from `" program " --help`."
	print "_" program "() {"
	print "\tlocal valued='" valued " ' pathed='" pathed " '"
	print "\tlocal flags='" common "' words='" names "'"
	print "\tlocal current=${COMP_WORDS[COMP_CWORD]} flag='' word plain=()"
	print "\tCOMPREPLY=()"
	print "\tfor word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do"
	print "\t\tif [[ $word == -- ]]; then return"
	# bash splits words at = and :, so tcp://host:7420 comes in pieces.
	print "\t\telif [[ $word == [=:] ]]; then flag=${flag:-$word}"
	print "\t\telif [[ $flag ]]; then flag="
	print "\t\telif [[ $valued == *\" $word \"* ]]; then flag=$word"
	print "\t\telif [[ $word != -* ]]; then plain+=(\"$word\")"
	print "\t\tfi"
	print "\tdone"
	printf "\tcase ${plain[0]-} in\n%s\tesac\n", cases
	print "\tif [[ $flag ]]; then"
	print "\t\t[[ $pathed == *\" $flag \"* ]] || compopt +o default 2>/dev/null"
	print "\telif [[ $current == -* ]]; then"
	print "\t\tmapfile -t COMPREPLY < <(compgen -W \"$flags\" -- \"$current\")"
	print "\telif ((${#plain[@]} < 2)); then"
	print "\t\tmapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")"
	print "\tfi"
	print "}"
	print "complete -o default -F _" program " " program
}
