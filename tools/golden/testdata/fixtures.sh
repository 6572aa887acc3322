# The files that the lists and the scripts name.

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

