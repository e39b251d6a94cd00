/* Compiles a file into the program, so that SQL, styles and templates live in their own files. */
#pragma once

/*
 * Defines `name`, the file's text with a NUL after it. `path` is from the repository's root. The
 * name is global because link-time optimisation may part it from the code that uses it.
 */
#define EMBED(name, path)                                                                          \
	__asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name                \
	        ": .incbin \"" path "\"\n.byte 0\n.popsection");                                   \
	extern const char name[] __attribute__((visibility("hidden")))
