#!/bin/sh
# Prints a C initialiser {name, description, text} for each preset file given.
set -eu

# Standard input as a C string. An array, because ISO C limits the length of a literal.
c_string() {
    printf '(const char[]){\n'
    od -An -v -to1 | sed "s/ \([0-7]*\)/'\\\\\1',/g"
    printf '0}'
}

for file in "$@"; do
    description=$(sed -n '1s/^# //p' "$file")
    if [ -z "$description" ]; then
        echo "$file:1:1: a preset starts with a comment that describes it" >&2
        exit 1
    fi
    printf '{"%s", %s, %s},\n' "$(basename "$file" .yaml)" \
        "$(printf %s "$description" | c_string)" "$(c_string <"$file")"
done
