for name in $policies; do
	show policy check $name.yaml
	fold policy check $name.yaml --verbose
	fold policy check $name.yaml --format json
	fold explain $name.yaml
	fold explain $name.yaml --documents
done
show explain all.yaml
show explain all.yaml --row orders
fold explain all.yaml --format html
for layer in $layers; do fold policy check all.yaml --layer $layer.yaml --verbose; done
for name in files net fs all; do
	fold policy translate $name.yaml --to bubblewrap
	fold policy translate $name.yaml --to docker --image app
done
