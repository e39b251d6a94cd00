# Makes the rows of the table of formats from the files in shipped/, so that no file need be loaded
# before a log asks for it. It copies the few keys that a row holds, each from one line.

function c_string(text,    result, i, letter) {
	for (i = 1; i <= length(text); i++) {
		letter = substr(text, i, 1)
		result = result (letter ~ /[\\"?]/ ? "\\" : "") letter
	}
	return "\"" result "\""
}

function setting(path, key, otherwise) {
	return (path, key) in settings ? settings[path, key] : otherwise
}

function refuse(path, reason) {
	print path ": " reason > "/dev/stderr"
	refused = 1
	exit 1
}

/^(form|summary|key_version|yields|hosts|detect_stamped|detect|hint):/ {
	key = substr($1, 1, length($1) - 1)
	value = $0
	sub(/^[a-z_]+: */, "", value)
	if (value ~ /^'.*'$/) {
		value = substr(value, 2, length(value) - 2)
		gsub(/''/, "'", value)
	} else if (value !~ /^[A-Za-z0-9\/][^#]*$/) {
		refuse(FILENAME, "write '" key "' as one value on its own line, plain or in single quotes")
	}
	settings[FILENAME, key] = value
}

END {
	if (refused)
		exit 1
	for (i = 1; i < ARGC; i++) {
		name = path = ARGV[i]
		gsub(/^.*\/|\.yaml$/, "", name)
		id = name "_format"
		gsub(/[-.]/, "_", id)
		if (!((path, "detect") in settings && (path, "summary") in settings))
			refuse(path, "a shipped format needs 'detect' and 'summary'")
		rows = rows " ROW(" id ")"
		definitions = definitions sprintf(" \\\n\tROW(%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s)",
			id, c_string(name), c_string(path), c_string(setting(path, "form", "log")),
			c_string(settings[path, "summary"]), setting(path, "key_version", 1),
			setting(path, "yields", "false"), setting(path, "hosts", "false"),
			setting(path, "detect_stamped", "false"), c_string(settings[path, "detect"]),
			c_string((path, "hint") in settings ? "|" settings[path, "hint"] : ""))
	}
	print "#define EACH_SHIPPED_FORMAT(ROW)" rows
	print "#define EACH_SHIPPED_DEFINITION(ROW)" definitions
}
