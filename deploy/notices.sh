#!/bin/sh
# notices.sh PACKAGE...: prints the copyright files of those of the packages that are installed.
set -eu
cat <<'END'
Karst's self-contained libraries hold code from the projects below. Each part is the copyright file
of the Debian package, which also covers files that are not in the libraries, such as tests and
Debian's own packaging. Where a project offers a choice, the permissive licence is taken. MinGW-w64
is only in the libraries for Windows.
END
for package in "$@"; do
    notice=/usr/share/doc/$package/copyright
    dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null | grep -qx installed || continue
    [ -f "$notice" ] || {
        echo "$0: $notice is missing. Let dpkg install copyright files, and reinstall $package." >&2
        exit 1
    }
    dpkg-query -W -f '\n\n======== ${source:Package} ${source:Upstream-Version} ========\n\n' "$package"
    cat "$notice"
done
