# What every script starts with.
set -f
exec </dev/null 2>&1

# show ARG... records a command with its standard output, standard error and status.
show() {
	printf '$ %s\n' "$*"
	status=0
	sharness-ai "$@" </dev/null 2>~/stderr || status=$?
	[ ! -s ~/stderr ] || sed 's/^/! /' ~/stderr
	[ $status = 0 ] || echo "exit $status"
}

# fold ARG... is show, but only a digest of the standard output is kept.
fold() {
	printf '$ %s\n<<<\n' "$*"
	status=0
	sharness-ai "$@" </dev/null 2>~/stderr || status=$?
	echo '>>>'
	[ ! -s ~/stderr ] || sed 's/^/! /' ~/stderr
	[ $status = 0 ] || echo "exit $status"
}

# chain FILE [FLAG...] records every level's document and hash.
chain() { fold explain --format json "$@"; }

