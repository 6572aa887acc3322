while read -r keys; do
	printf '{pbp: 1, level: 3, id: bad,\n %s}\n' "$keys" >bad.yaml
	printf '# %s\n' "$keys"
	chain bad.yaml
done <~/bad.txt

for keys in 'database: 5' 'database: "mysql://a/b"' 'model: "a*b"' 'budget: {tokens: -1}' 'modle: a' 'reader: a' 'schema: {type: object}' \
	'profile: web-fetch, database: scratch' 'profile: hello-world, model: a' 'profile: newsroom-agent' 'secrets: [TOKEN]' 'sites: ["*"]'; do
	echo "{pbp: 1, level: 5, contain: {agent: a, workspace: ., $keys}}" >bad.yaml
	printf '# %s\n' "$keys"
	chain bad.yaml
done

while read -r flags; do
	fold contain --print $flags -- true
done <<'END'
--db mysql://a/b
--db postgres://a:made-up@b/c
--db missing.sqlite
--db scratch --profile hello-world
--tokens many
--tokens -1
--tokens 5 --model none
--model a*b
--model twin,a
--model-script missing.json
--model-script schema.json
--model a --model-script turns.json
--reader a
--schema missing.json
--sites *
--sites @gihtub
--sites a.example --profile hello-world
--resolve a.example
--resolve a.example=127.0.0.1
--publish 0
--record a --replay b
--record new.jsonl
--replay missing.jsonl
--secrets TOKEN
--secrets TOKEN=made-up
--secret-command TOKEN
--output out
--profile vault-cli --sites a.example,b.example --subcommand push
--tokns 5
END
for door in bash db fs kms llm net; do
	show $door call GET /v0/hello
	show $door serve --target nowhere
done
show bash run -- true
show kms seal TOKEN
show kms put
show kms public
show kms status
show policy edit db.yaml --set database.tabels=1
show policy edit llm.yaml --set model.tokens.max=5 --add names=other
show policy edit net.yaml --add sites=g.example --remove publish
show policy edit bash.yaml --add never=rm --set commands.max_seconds=x
cat llm.yaml net.yaml
