hosts='a.example a.example:80 x.b.example b.example c.example:8443 http://d.example https://e.example/api/x https://e.example/other f.example:22
	localhost:5432 https://a.example/issues github.com gateway.example db.example:5432 proxy.example:3128 other.example'
paths='./.env ./notes ./books/ledger ./books/a.key ./out ./shop.sqlite ../tape.jsonl /usr/bin/true /etc/passwd'
for name in files fs fs-twin db bash all; do show why --policy $name.yaml $paths; done
for name in ports net net-any net-requests net-proxy net-replay kms db-postgres llm bash-exclusive; do show why --policy $name.yaml $hosts; done
for name in s3 all net-record; do fold why --policy $name.yaml --format json $hosts $paths; done
show why --policy all.yaml --layer l-sites.yaml --layer l-guard.yaml github.com x.b.example ./books ./out
while read -r flags; do show why $flags a.example api.anthropic.com ./shop.sqlite; done <~/flags.txt
