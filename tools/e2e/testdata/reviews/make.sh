#!/bin/sh -e
# Makes the samples of one format: sh -e make.sh RELEASED-PROGRAM FORMAT, as root, in this folder.
# Each is a home with a pending review. The files that exist never change.
for sample in pending killed; do
	mkdir -m 755 /tmp/sample && mkdir /tmp/sample/work && cp "$1" /tmp/sample/sharness-ai && chown -R 4321:4321 /tmp/sample
	setpriv --reuid 4321 --regid 4321 --clear-groups env -i HOME=/tmp/sample PATH=/usr/bin:/bin S=/tmp/sample/sharness-ai sample=$sample sh -e <<'END'
cd ~/work
git config --global user.name Ada; git config --global user.email ada@example.com
mkdir -p gone/deep tofile; for f in gone/deep/f tofile/f todir edited moved; do echo $f >$f; done
git init -q -b main --template=; git add -A; git commit -qm first
"$S" contain --review -- sh -ec 'echo new >>edited; git commit -qam inside; rm -r gone tofile todir; echo new >tofile
	mkdir todir; echo new >todir/f; mv moved todir; ln -s edited link; echo x >.envrc; mkdir -p shut/in; echo new >shut/in/f; chmod 0 shut/in/f shut/in shut' </dev/null
if [ $sample = killed ]; then
	! strace -f -o /dev/null -P "$PWD/todir" -e trace=renameat -e inject=renameat:signal=KILL "$S" review apply --yes
fi
END
	(cd /tmp/sample; tar -cz --format=pax --xattrs --numeric-owner work .local/state/sharness-ai/v1/reviews) >"$2-$sample.tar.gz"
	rm -rf /tmp/sample
done
