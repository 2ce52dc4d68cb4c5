# shellcheck shell=sh
# For scripts that fetch from Debian what the system's apt does not list. apt then works in the
# current folder alone, with the mirror of the system's own settings. It needs no root and installs
# nothing.

# private_apt_update FORMAT: fetches the lists of the sources that FORMAT makes of the system's.
# The archive of security updates is not among them, since it has another label.
private_apt_update() {
    mkdir -p lists/partial archives/partial
    touch status
    apt-get indextargets --format "$1" 'Label: Debian' 'Identifier: Packages' | sort -u >sources.list
    [ -s sources.list ] || {
        echo "apt knows no Debian mirror. Run 'apt-get update' as root, then try again." >&2
        return 1
    }
    private_apt update
}

private_apt() {
    apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null \
        -o "Dir::State::Lists=$PWD/lists" -o "Dir::State::Status=$PWD/status" \
        -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)" "$@"
}
