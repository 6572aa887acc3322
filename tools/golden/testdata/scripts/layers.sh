# under LAYER POLICY... records each policy under the layer, and how the two compare.
under() {
	layer=l-$1.yaml
	shift
	for name in "$@" all; do chain $name.yaml --layer $layer; done
	show policy diff $1.yaml $layer
}
under offline net ports kms s3 db-postgres llm llm-twin bash net-replay
under sites net net-any net-requests net-proxy net-record kms llm bash-exclusive db-postgres
under requests net-requests net net-any ports
under pins net net-proxy
under proxy net-proxy net-any
under secrets kms llm net-replay bash-exclusive
under nosecrets kms s3 db-postgres llm net-proxy
under files files review fs db bash net-record
under guard fs fs-twin files bash
under target fs fs-twin s3
under bucket s3 s3-endpoint s3-twin fs
under tables db db-postgres db-twin
under database db db-postgres db-twin
under model llm llm-quarantine llm-twin
under upstreams llm llm-quarantine
under twin llm llm-twin
under commands bash bash-exclusive

# A level-2 document bounds everything.
for whole in net db llm bash fs; do
	sharness-ai manifest show --format json $whole.yaml >whole-$whole.json
	chain all.yaml --layer whole-$whole.json
	chain $whole.yaml --layer whole-$whole.json
	show policy diff $whole.yaml all.yaml
done
