package s3

import (
	"cmp"
	"errors"
	"io/fs"
	"iter"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	fsdoor "github.com/sharness-ai/sharness-go/packages/fs"
)

// lookAhead is how many of a folder's subfolders are listed at once.
const lookAhead = 8

// page is one answer to a listing. The key of a folder ends in "/".
type page struct {
	entries []entry
	next    *string
}

type entry struct {
	key  string
	size int64
}

func (t *target) listOnce(in *sdk.ListObjectsV2Input) (p page, _ error) {
	in.Bucket, in.EncodingType = t.name, types.EncodingTypeUrl // XML cannot carry every key
	out, err := t.client.ListObjectsV2(t.ctx, in)
	if err != nil {
		return p, failure(err)
	}
	for _, o := range out.Contents {
		p.entries = append(p.entries, entry{aws.ToString(o.Key), aws.ToInt64(o.Size)})
	}
	for _, folder := range out.CommonPrefixes {
		p.entries = append(p.entries, entry{key: aws.ToString(folder.Prefix)})
	}
	for i, e := range p.entries {
		if key, err := url.QueryUnescape(e.key); err == nil && out.EncodingType == types.EncodingTypeUrl {
			p.entries[i].key = key
		}
	}
	p.entries = slices.DeleteFunc(p.entries, func(e entry) bool { return !strings.HasPrefix(e.key, *in.Prefix) })
	if aws.ToBool(out.IsTruncated) {
		p.next = out.NextContinuationToken
		if aws.ToString(p.next) == "" || *p.next == aws.ToString(in.ContinuationToken) {
			return page{}, errors.New("the server cut a listing short, and gave no way to go on")
		}
	}
	return p, nil
}

func (t *target) List(folder string) (infos []fsdoor.Info, _ error) {
	for info, err := range t.ListFrom(folder, "") {
		if err != nil {
			return nil, err
		}
		infos = append(infos, info)
	}
	return infos, nil
}

func (t *target) ListFrom(folder, from string) iter.Seq2[fsdoor.Info, error] {
	return func(yield func(fsdoor.Info, error) bool) {
		if err := t.walk(folder, from, func(info fsdoor.Info) bool { return yield(info, nil) }); err != nil {
			yield(fsdoor.Info{}, err)
		}
	}
}

func (t *target) walk(folder, from string, yield func(fsdoor.Info) bool) error {
	prefix, err := t.prefix.Folder(folder)
	if err != nil {
		return err
	}
	last := fsdoor.Info{Name: from}
	for token := (*string)(nil); ; {
		p, err := t.pageOf(prefix, from, token)
		if err != nil {
			return err
		} else if token == nil && p.next == nil && len(p.entries) == 0 && from == "" && folder != "." {
			return fs.ErrNotExist
		}
		infos, err := t.ordered(prefix, p, last, token == nil)
		if err != nil {
			return err
		}
		for i, info := range infos {
			t.prefetch(prefix, from, infos[i:min(i+lookAhead, len(infos))])
			last = info
			if !yield(info) {
				return nil
			}
		}
		token = p.next
		if token == nil {
			return nil
		}
	}
}

func (t *target) pageOf(prefix, from string, token *string) (page, error) {
	early := t.ahead[prefix]
	delete(t.ahead, prefix)
	if early != nil && from == "" && token == nil {
		return early()
	}
	in := sdk.ListObjectsV2Input{Prefix: &prefix, Delimiter: new("/"), ContinuationToken: token}
	if from != "" && token == nil {
		in.StartAfter = new(prefix + from)
	}
	return t.listOnce(&in)
}

// prefetch starts listing folders that the door is about to enter, so that it does
// not wait for the server once for each.
func (t *target) prefetch(prefix, from string, infos []fsdoor.Info) {
	for _, info := range infos {
		if folder := prefix + info.Name + "/"; info.Folder && info.Name != from && t.ahead[folder] == nil {
			ask := sync.OnceValues(func() (page, error) {
				return t.listOnce(&sdk.ListObjectsV2Input{Prefix: &folder, Delimiter: new("/")})
			})
			t.ahead[folder] = ask
			go func() { _, _ = ask() }()
		}
	}
}

// ordered returns a page's entries that come after last, in the order of names.
//
// S3 orders by key, in which the folder "a/" follows the file "a.txt" and can be on
// a later page. Such a folder's name starts the page's last key, so it is looked for.
// So is the folder that a listing resumes in, which some servers leave out.
func (t *target) ordered(prefix string, p page, last fsdoor.Info, first bool) (infos []fsdoor.Info, _ error) {
	var sought []string
	greatest := ""
	for _, e := range p.entries {
		name, isFolder := strings.CutSuffix(e.key[len(prefix):], "/")
		infos, greatest = append(infos, fsdoor.Info{Name: name, Size: e.size, Folder: isFolder}), max(greatest, name)
	}
	for i := 1; p.next != nil && i <= min(len(greatest), maxName); i++ {
		if i == len(greatest) || greatest[i] < '/' {
			sought = append(sought, greatest[:i])
		}
	}
	if first {
		sought = append(sought, last.Name)
	}
	for _, name := range sought {
		if folder := (fsdoor.Info{Name: name, Folder: true}); t.nameable(prefix, name) && !slices.Contains(infos, folder) {
			keys, err := t.firstKeys(prefix + name + "/")
			if err != nil {
				return nil, err
			} else if keys != nil {
				infos = append(infos, folder)
			}
		}
	}
	infos = slices.DeleteFunc(infos, func(info fsdoor.Info) bool { return compare(info, last) <= 0 || !t.nameable(prefix, info.Name) })
	slices.SortFunc(infos, compare)
	return slices.Compact(infos), nil
}

// maxName is the longest name in a path of the door's.
const maxName = 255

func (t *target) nameable(prefix, name string) bool {
	_, err := t.prefix.Key(prefix[len(t.prefix):] + name)
	return err == nil && name != "" && name != "." && name != ".." && !strings.Contains(name, "/")
}

// compare puts a file before a folder of the same name, which a bucket can have.
func compare(a, b fsdoor.Info) int {
	rank := map[bool]int{true: 1}
	return cmp.Or(strings.Compare(a.Name, b.Name), rank[a.Folder]-rank[b.Folder])
}
