for name in $policies; do
	chain $name.yaml
	fold policy show $name.yaml
	fold manifest show $name.yaml
done
show manifest show all.yaml
show components
for door in bash db fs kms llm net; do show $door hello; done
