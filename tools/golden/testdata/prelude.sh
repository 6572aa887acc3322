# What every script starts with: its helpers, and the files that the lists name.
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

# documents LIST writes NAME.yaml for each line of NAME and keys of level 3, and sets $names.
documents() {
	names=
	while read -r name keys; do
		printf '{pbp: 1, level: 3, id: %s,\n %s}\n' "$name" "$keys" >"$name.yaml"
		names="$names $name"
	done <~/"$1"
}

documents layers.txt
layers=$names
documents policies.txt
policies=$names

mkdir books out notes
sqlite3 shop.sqlite "create table orders (id integer primary key, shop, card, email); create table refunds (order_id, amount integer); create table notes (id integer primary key, text)"
touch .env books/ledger books/page.md books/lines.md books/n.json
echo '[{"when": "tests", "text": "Running.", "tool": "Bash", "arguments": {"command": "make"}}, {"text": "Done."}]' >turns.json
echo '{"type": "object", "properties": {"stars": {"type": "integer"}}, "additionalProperties": false}' >schema.json
echo '{"format":"sharness.net.recording","version":1}' >~/tape.jsonl

