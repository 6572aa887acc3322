package s3

import (
	"bytes"
	"cmp"
	"crypto/md5"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	fsrules "github.com/sharness-ai/sharness-go/packages/fs/rules"
)

// mock is one bucket in Amazon's manner, which SeaweedFS does not have: any key,
// in the order of bytes. A test can put a fault in front of it.
type mock struct {
	mu      sync.Mutex
	objects map[string]stored
	uploads map[string]*stored
	fault   func(w http.ResponseWriter, r *http.Request) (answered bool)
}

type stored struct {
	data   []byte
	etag   string
	header http.Header
}

func newMock(t *testing.T) (*mock, fsrules.Bucket) {
	m := &mock{objects: map[string]stored{}, uploads: map[string]*stored{}}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	return m, fsrules.Bucket{Name: "books", Endpoint: server.URL}
}

func (m *mock) locked(do func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	do()
}

func (m *mock) setFault(fault func(http.ResponseWriter, *http.Request) bool) {
	m.locked(func() { m.fault = fault })
}

func (m *mock) keep(key string, data []byte, header http.Header) {
	m.objects[key] = stored{data, fmt.Sprintf(`"%x"`, md5.Sum(data)), header}
}

func refuse(w http.ResponseWriter, status int, code, message string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s</Message></Error>", code, message)
}

func (m *mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.locked(func() {
		if m.fault == nil || !m.fault(w, r) {
			m.serve(w, r)
		}
	})
}

func (m *mock) serve(w http.ResponseWriter, r *http.Request) {
	key, query := strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/books"), "/"), r.URL.Query()
	body, _ := io.ReadAll(r.Body)
	old, exists := m.objects[key]
	upload, match := m.uploads[query.Get("uploadId")], r.Header.Get("If-Match")
	switch reads := r.Method == http.MethodGet || r.Method == http.MethodHead; {
	case key == "":
		m.list(w, query)
	case !exists && (reads || match != ""):
		refuse(w, 404, "NoSuchKey", "")
	case match != "" && match != old.etag, exists && r.Header.Get("If-None-Match") == "*":
		refuse(w, 412, "PreconditionFailed", "")
	case reads:
		for name, values := range old.header {
			if name == "Content-Type" || strings.HasPrefix(name, "X-Amz-Meta-") {
				w.Header()[name] = values
			}
		}
		w.Header().Set("ETag", old.etag)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(old.data))
	case query.Has("uploads"):
		id := rand.Text()
		m.uploads[id] = &stored{header: r.Header}
		fmt.Fprintf(w, "<InitiateMultipartUploadResult><UploadId>%s</UploadId></InitiateMultipartUploadResult>", id)
	case r.Method == http.MethodDelete && upload != nil:
		delete(m.uploads, query.Get("uploadId"))
	case r.Method == http.MethodDelete:
		delete(m.objects, key)
	case r.Method == http.MethodPost:
		m.keep(key, upload.data, upload.header)
		delete(m.uploads, query.Get("uploadId"))
		fmt.Fprint(w, "<CompleteMultipartUploadResult/>")
	case r.Header.Get("X-Amz-Copy-Source") != "":
		source, _ := url.PathUnescape(r.Header.Get("X-Amz-Copy-Source"))
		if source != "books/"+key || r.Header.Get("X-Amz-Copy-Source-If-Match") != old.etag {
			refuse(w, 412, "PreconditionFailed", "")
			return
		}
		upload.data = append(upload.data, old.data...)
		fmt.Fprint(w, "<CopyPartResult><ETag>part</ETag></CopyPartResult>")
	case upload != nil:
		upload.data = append(upload.data, body...)
		w.Header().Set("ETag", "part")
	default:
		m.keep(key, body, r.Header)
	}
}

func (m *mock) list(w io.Writer, query url.Values) {
	prefix, token, truncated := query.Get("prefix"), query.Get("continuation-token"), false
	last, _ := url.QueryUnescape(token)
	left, _ := strconv.Atoi(cmp.Or(query.Get("max-keys"), "1000"))
	fmt.Fprint(w, "<ListBucketResult><EncodingType>url</EncodingType>")
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(m.objects)), func(key string) bool { return !strings.HasPrefix(key, prefix) })
	slices.Sort(keys)
	for _, key := range keys {
		name, _, isFolder := strings.Cut(key[len(prefix):], "/")
		shown, text := key, fmt.Sprintf("<Contents><Key>%%s</Key><Size>%d</Size></Contents>", len(m.objects[key].data))
		if isFolder && query.Has("delimiter") {
			shown, text = prefix+name+"/", "<CommonPrefixes><Prefix>%s</Prefix></CommonPrefixes>"
		}
		if shown <= last || key <= query.Get("start-after") {
			continue
		}
		truncated = left == 0
		if truncated {
			break
		}
		last, left = shown, left-1
		fmt.Fprintf(w, text, url.QueryEscape(shown))
	}
	fmt.Fprintf(w, "<IsTruncated>%v</IsTruncated><NextContinuationToken>%s</NextContinuationToken></ListBucketResult>", truncated, url.QueryEscape(last))
}
