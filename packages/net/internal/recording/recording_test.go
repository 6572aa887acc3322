package recording

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
)

func post(target, body string) *http.Request {
	return httptest.NewRequest(http.MethodPost, "https://a.test:443"+target, strings.NewReader(body))
}

func start(t *testing.T, r *Recorder, request *http.Request, reply io.Reader) io.Reader {
	t.Helper()
	response, err := r.Do(request, func(request *http.Request) (*http.Response, error) {
		_, err := io.Copy(io.Discard, request.Body)
		header := http.Header{"Set-Cookie": {"session=cookie-value"}, "Etag": {"kept"}}
		return &http.Response{StatusCode: http.StatusOK, Header: header, ContentLength: -1, Body: io.NopCloser(reply)}, err
	})
	if err != nil {
		t.Fatal(err)
	}
	return response.Body
}

func record(t *testing.T) []byte {
	var file bytes.Buffer
	r, _ := NewRecorder(&file)
	signed := post("/q?signature=query-value", "body-value")
	signed.Header.Set("Authorization", "header-value")
	var replies []io.Reader
	for _, exchange := range []struct {
		request *http.Request
		reply   io.Reader
	}{
		{signed, strings.NewReader("signed")},
		{post("/a", "x"), strings.NewReader("x1")}, {post("/a", "y"), strings.NewReader("y1")},
		{post("/a", "x"), strings.NewReader("x2")}, {post("/a", "z"), strings.NewReader("z1")},
		{post("/cut", ""), io.MultiReader(strings.NewReader("cu"), iotest.ErrReader(io.ErrUnexpectedEOF))},
	} {
		replies = append(replies, start(t, r, exchange.request, exchange.reply))
	}
	for range 7 { // a byte of each in turn
		for _, reply := range replies {
			_, _ = reply.Read(make([]byte, 1))
		}
	}
	return file.Bytes()
}

func TestReplay(t *testing.T) {
	file := record(t)
	if bytes.Contains(file, []byte("-value")) || !bytes.Contains(file, []byte("kept")) {
		t.Errorf("the recording is\n%s", file)
	}
	p, err := NewPlayer(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct{ target, body, want string }{
		{"/q?signature=other", "body-value", "the recording has no reply"}, {"/q?signature=query-value", "body-value", "signed"},
		{"/a", "y", "y1"}, {"/a", "x", "x1"}, {"/a", "x", "x2"}, {"/a", "x", "x2"},
		{"/a", "new", "z1"}, {"/a", "new", "the recording has no reply"},
		{"/cut", "", "cuunexpected EOF"},
	} {
		var got []byte
		response, err := p.RoundTrip(post(step.target, step.body))
		if err == nil {
			got, err = io.ReadAll(response.Body)
		}
		if err != nil {
			got = append(got, err.Error()...)
		}
		if !bytes.HasPrefix(got, []byte(step.want)) {
			t.Errorf("%s with %q: got %q, want %q", step.target, step.body, got, step.want)
		}
	}
}

func TestFilesThatAreNotReplayed(t *testing.T) {
	file := string(record(t))
	for text, want := range map[string]string{
		"": "not a recording", "{}\n": "not a recording",
		strings.Replace(file, `"version":1`, `"version":2`, 1): "version 2",
		strings.Replace(file, `"status":200`, `"status":7`, 1): "line 2",
		file[:len(file)-5]:               "damaged",
		file + `{"id":99,"data":"eA=="}`: "damaged",
	} {
		if _, err := NewPlayer(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

type full struct{ room int }

var errFull = errors.New("the disk is full")

func (f *full) Write(p []byte) (int, error) {
	f.room--
	if f.room < 0 {
		return 0, errFull
	}
	return len(p), nil
}

func TestWhatCannotBeRecordedDoesNotReachTheApp(t *testing.T) {
	for room, want := range map[int]error{2: errFull, 4: nil} {
		r, _ := NewRecorder(&full{room})
		if got, err := io.ReadAll(start(t, r, post("/", ""), strings.NewReader("reply"))); !errors.Is(err, want) || (len(got) == 0) != (want != nil) {
			t.Errorf("with room for %d lines: %q, %v", room, got, err)
		}
	}
}
